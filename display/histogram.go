package display

import (
	"fmt"
	"math"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/english"
)

// Histogram counts a field's values in bins of a round width. See [Line] for
// data and field names.
//
//	display.Histogram(penguins, "Mass")
func Histogram(data any, field string) *Chart {
	r := newRecipe("Histogram", data, sketch.Bins, drawBins)
	r.numbers = []string{field}
	return r.chart()
}

func drawBins(r *reading) chart.Plot {
	if len(r.Groups) > chart.Colours {
		refuse(r.function, fmt.Errorf("%s has more than %d values, too many for histograms",
			r.groups[0], chart.Colours))
	}
	p := chart.Plot{Kind: chart.Histogram, X: r.axis(0), Y: chart.Axis{Name: "Count", Unit: sketch.Integer}}
	switch {
	case r.edges == nil:
		r.countInRoundBins(&p)
	case p.X.Unit == sketch.Integer: // the edges are not whole
		p.X.Unit = sketch.Real
	}
	p.Edges = r.edges
	if p.Edges == nil {
		return p
	}
	for _, g := range r.Groups {
		s := chart.Series{Mark: chart.Block, Group: r.group(g.Labels)}
		s.Name = s.Group.Label
		for i, count := range g.Counts {
			s.Points = append(s.Points, sketch.Point{X: float64(i), Y: float64(count)})
		}
		p.Series = append(p.Series, s)
	}
	p.Series = chart.WithOthers(p.Series, nil)
	switch {
	case r.Outside > 0 && r.logBins:
		p.Notes = []string{english.Plural(r.Outside, "value") + " left out: " + chart.LogNote}
	case r.Outside > 0:
		const reason = "the data has changed since its range was found"
		p.Notes = []string{english.Plural(r.Outside, "value") + " left out: " + reason}
	}
	return p
}

// countInRoundBins chooses the edges for all the groups together, and fills in each one's counts.
func (r *reading) countInRoundBins(p *chart.Plot) {
	r.values = &sketch.Histogram{}
	for _, g := range r.Groups {
		r.values.Merge(&g.Histogram)
	}
	if p.X.Unit == sketch.Real && !r.values.Fractional { // narrower bins would stay empty
		p.X.Unit = sketch.Integer
	}
	for _, g := range r.Groups {
		r.edges = nil
		for i, bin := range r.values.Bins(&g.Histogram, p.X.Unit == sketch.Integer) {
			r.edges, g.Counts = append(r.edges[:i], bin.Low, bin.High), append(g.Counts, bin.Count)
		}
	}
}

// binEdges returns the edges that the options call for, over the values that an earlier reading has found.
func (r *recipe) binEdges() []float64 {
	if r.bins == 0 && !r.logBins || r.values.Count == 0 {
		return nil
	}
	span, n := r.values.Span, r.bins
	if r.logBins {
		span = r.values.Positive
	}
	switch {
	case !span.Any:
		span = sketch.Span{Low: 1, High: 10}
	case span.Low == span.High && r.logBins:
		span.Low, span.High = max(span.Low/2, math.SmallestNonzeroFloat64), min(span.High*2, math.MaxFloat64)
	case span.Low == span.High:
		span.Low, span.High = span.Low-0.5, span.High+0.5
	}
	if n == 0 {
		return decadeEdges(span)
	}
	edges := make([]float64, n+1)
	for i := range edges {
		edges[i] = sketch.Between(span.Low, span.High, float64(i)/float64(n))
		if r.logBins {
			edges[i] = math.Exp(sketch.Between(math.Log(span.Low), math.Log(span.High), float64(i)/float64(n)))
		}
		// An edge that is 0.3 but for rounding must be the 0.3 of the data.
		edges[i] = min(max(value.Rounded(edges[i], 15), span.Low), span.High)
	}
	edges[0], edges[n] = span.Low, span.High
	return edges
}

// decadeEdges covers positive values with round edges that grow by about one factor.
func decadeEdges(span sketch.Span) []float64 {
	const most = 40
	low, high := math.Log10(span.Low), math.Log10(span.High)
	step := math.Ceil((high - low) / most) // in decades
	for _, perDecade := range []float64{2, 5, 10} {
		if (high-low)*perDecade <= most {
			step = 1 / perDecade
		}
	}
	var edges []float64
	for i := math.Floor(low/step) - 1; len(edges) < 2 || edges[len(edges)-1] <= span.High; i++ {
		edge := max(value.Rounded(math.Pow(10, i*step), 2), math.SmallestNonzeroFloat64)
		switch {
		case edge > math.MaxFloat64:
			return append(edges, math.MaxFloat64)
		case edge <= span.Low:
			edges = []float64{edge}
		default:
			edges = append(edges, edge)
		}
	}
	return edges
}
