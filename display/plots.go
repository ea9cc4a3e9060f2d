package display

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/english"
)

// Line draws a line through the values of each field in ys, in the order of field x.
// It breaks where a value is nil or NaN.
//
// Data is a stream, a keyed stream, a slice, a map or a *renoir.Loop. Besides its elements'
// fields, such as "Loss", "Pos.X" or "W[0]", there are "Value" for the element
// itself, "Key" for a key, "Round" for a loop's states and "Index" for a position.
//
//	display.Line(states, "Round", "Loss", "TestLoss")
func Line(data any, x string, ys ...string) *Chart {
	r := newRecipe("Line", data, sketch.Lines, drawLines)
	if len(ys) == 0 {
		refuse("Line", errors.New(`it needs a field for y too, as in display.Line(data, "Index", "Value")`))
	}
	r.numbers = append([]string{x}, ys...)
	return r.chart()
}

func newRecipe(function string, data any, kind sketch.Kind, draw func(*reading) chart.Plot) recipe {
	return recipe{function: function, source: open(function, data), kind: kind, draw: draw}
}

func drawLines(r *reading) chart.Plot {
	p := chart.Plot{X: r.axis(0), Y: r.axis(1)}
	ys := r.numbers[1:]
	for i := 1; i < len(ys); i++ {
		p.Y.Name, p.Y.Unit = "", p.Y.Unit.Join(r.Numbers[1+i].Unit)
	}
	var count, drawn int64
	weights := map[*chart.Group]int64{}
	for _, g := range r.Groups {
		for i, curve := range g.Curves {
			group := r.group(g.Labels)
			switch {
			case !group.InData:
				group.Label, group.Number = ys[i], float64(i)
			case len(ys) > 1:
				group.Label += ", " + ys[i]
			}
			points := curve.Points()
			p.Series = append(p.Series, chart.Series{Name: group.Label, Group: group, Points: points})
			weights[group] = curve.Count
			count += curve.Count
			drawn += int64(len(slices.DeleteFunc(slices.Clone(points), sketch.Point.IsGap)))
		}
	}
	p.Series = chart.WithOthers(p.Series, func(s chart.Series) int64 { return weights[s.Group] })
	if drawn < count {
		p.Notes = []string{fmt.Sprintf("%s of %s drawn: the highest and the lowest of each stretch",
			english.Count(drawn), english.Plural(count, "point"))}
	}
	return p
}

// Scatter draws a point for each element at its fields x and y, in a colour for
// each value of the colour fields. Of very many points it draws a sample. See
// [Line] for data and field names.
//
//	display.Scatter(penguins, "Flipper", "Mass", "Species")
func Scatter(data any, x, y string, colour ...string) *Chart {
	r := newRecipe("Scatter", data, sketch.Points, drawPoints)
	r.numbers, r.groups = []string{x, y}, slices.Clone(colour)
	return r.chart()
}

func drawPoints(r *reading) chart.Plot {
	var members []chart.Member
	for _, dot := range r.Cloud.Dots() {
		members = append(members, chart.Member{Point: dot.Point, Group: *r.group(dot.Labels)})
	}
	p := chart.Plot{X: r.axis(0), Y: r.axis(1), Series: chart.Scattered(members)}
	if r.Cloud.Count > sketch.CloudSize {
		all := english.Plural(r.Cloud.Count, "point")
		p.Notes = []string{"a sample of " + english.Count(sketch.CloudSize) + " of " + all}
	}
	return p
}

// Bar draws a bar for each element, named by one field and as long as another.
// Of more than 40 it draws the longest. See [Line] for data and field names.
//
//	display.Bar(words.GroupByCount(func(w string) string { return w }), "Key", "Value")
func Bar(data any, label, length string) *Chart {
	r := newRecipe("Bar", data, sketch.Bars, drawBars)
	r.numbers, r.labels = []string{length}, []string{label}
	return r.chart()
}

func drawBars(r *reading) chart.Plot {
	most := 40
	if len(r.groups) > 0 {
		most = sketch.MostBars
	}
	p := chart.Plot{Kind: chart.Bars, X: chart.Axis{Name: axisName(r.labels[0])}, Y: r.axis(0)}
	bars := r.Longest.Bars(most)
	if r.Longest.Count > int64(most) {
		p.Notes = append(p.Notes, fmt.Sprintf("the longest %d of %s", most, english.Plural(r.Longest.Count, "bar")))
	} else if r.source.KeyName == value.Key { // keys come in no order of their own
		slices.SortStableFunc(bars, func(a, b sketch.Bar) int { return compareLabels(a.Labels[0], b.Labels[0]) })
	}
	for _, b := range bars {
		group := r.group(b.Labels)
		i := slices.IndexFunc(p.Series, func(s chart.Series) bool { return s.Name == group.Label })
		if i < 0 {
			i = len(p.Series)
			p.Series = append(p.Series, chart.Series{Name: group.Label, Mark: chart.Block, Group: group})
		}
		row := rowFor(labelOf(b.Labels[0]), p.Labels, p.Series[i])
		if row == len(p.Labels) {
			p.Labels = append(p.Labels, labelOf(b.Labels[0]))
		}
		p.Series[i].Points = append(p.Series[i].Points, sketch.Point{X: float64(row), Y: b.Length})
	}
	if len(p.Series) > chart.Colours {
		refuse(r.function, fmt.Errorf("%s has more than %d values, too many for bars; Heatmap can draw them",
			strings.Join(r.groups, " with "), chart.Colours))
	}
	slices.SortFunc(p.Series, func(a, b chart.Series) int { return a.Group.Compare(*b.Group) })
	if distinct := slices.Compact(slices.Sorted(slices.Values(p.Labels))); len(distinct) < len(p.Labels) {
		per := strings.Join(slices.Concat(r.labels, r.groups), " and ")
		p.Notes = append(p.Notes, "each bar is one element; for one per "+per+", group first, as with GroupBySum")
	}
	return p
}

// rowFor returns the first row with a label in which a series has no bar yet, or else the next new one.
func rowFor(label string, labels []string, s chart.Series) int {
	for row := range labels {
		taken := slices.ContainsFunc(s.Points, func(p sketch.Point) bool { return int(p.X) == row })
		if labels[row] == label && !taken {
			return row
		}
	}
	return len(labels)
}
