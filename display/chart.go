package display

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/rounds"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/replace"
	"github.com/renoir-go/renoir/internal/view"
)

// A Chart is a picture of data that has already been read. It appears when it
// is a cell's last expression, or is passed to [Show]. Each option returns a
// new chart and leaves the old one as it was, so they chain.
//
//	display.Line(states, "Round", "Loss").Title("Training").LogY()
type Chart struct {
	plots []chart.Plot
	below view.Item // may be nil
	look
	// What the plots were made from, for the options that make them anew. At most one is set.
	recipe     *recipe
	comparison *rounds.Comparison
	// savedIn is the cell in which Save has returned the chart.
	savedIn context.Context
}

// A look holds the options that need no data.
type look struct {
	title          string
	xLabel, yLabel *string
	logX, logY     bool
	width, height  int
	rules          []chart.Rule
}

// with returns a changed copy of the chart.
func (c *Chart) with(change func(*Chart)) *Chart {
	changed := *c
	changed.savedIn = nil
	change(&changed)
	return &changed
}

// first returns the first plot, before any option.
func (c *Chart) first() chart.Plot {
	if len(c.plots) == 0 {
		return chart.Plot{}
	}
	return c.plots[0]
}

// figure returns the plots with the options applied.
func (c *Chart) figure() chart.Figure {
	f := chart.Figure{Title: c.title, Width: c.width, Height: c.height, Plots: slices.Clone(c.plots)}
	if len(f.Plots) == 0 {
		f.Plots = []chart.Plot{{}}
	}
	for i := range f.Plots {
		p := &f.Plots[i]
		p.X.Log, p.Y.Log, p.Rules = p.X.Log || c.logX, p.Y.Log || c.logY, c.rules
		if c.xLabel != nil {
			p.X.Name = *c.xLabel
		}
		switch {
		case c.yLabel == nil:
		case p.Kind == chart.Heatmap:
			p.Grid.RowName = *c.yLabel
		case len(f.Plots) > 1: // each keeps its name
			p.Y.Name += " (" + *c.yLabel + ")"
		default:
			p.Y.Name = *c.yLabel
		}
	}
	return f
}

func (c *Chart) item() view.Item {
	if c.below == nil {
		return c.figure()
	}
	return item.Stack{c.figure(), item.Space{}, c.below}
}

// String returns the chart drawn in plain text.
//
//	fmt.Println(display.Bar(counts, "Key", "Value"))
func (c *Chart) String() string { return c.item().Text(view.Style{}) }

// Title gives the chart a title.
//
//	display.Histogram(rows, "Mass").Title("Body mass in grams")
func (c *Chart) Title(s string) *Chart { return c.with(func(c *Chart) { c.title = s }) }

// XLabel names the axis of the first field: x, or the labels of bars.
//
//	display.Line(days, "Date", "Flow").XLabel("Day of reading")
func (c *Chart) XLabel(s string) *Chart {
	c.needs("XLabel", "a chart with axes", chart.Curves, chart.Bars, chart.Histogram, chart.Heatmap)
	return c.with(func(c *Chart) { c.xLabel = &s })
}

// YLabel names the axis of the values, also where they are bars that lie down, or the rows of a heat map.
//
//	display.Line(days, "Date", "Flow").YLabel("m³/s")
func (c *Chart) YLabel(s string) *Chart {
	c.needs("YLabel", "a chart with axes", chart.Curves, chart.Bars, chart.Histogram, chart.Heatmap)
	return c.with(func(c *Chart) { c.yLabel = &s })
}

// needs refuses an option that makes no sense for the chart's kind.
func (c *Chart) needs(option, what string, kinds ...chart.Kind) {
	if !slices.Contains(kinds, c.first().Kind) {
		refuse("Chart."+option, errors.New("it is for "+what))
	}
}

// LogY puts the values on a logarithmic scale. Those of zero or less are left out, with a remark.
//
//	display.Line(states, "Round", "Loss").LogY()
func (c *Chart) LogY() *Chart {
	c.needs("LogY", "a chart with a scale", chart.Curves, chart.Bars, chart.Histogram, chart.Heatmap)
	return c.with(func(c *Chart) { c.logY = true })
}

// LogX is LogY for x. A histogram reads its data again, into bins that grow by one factor.
//
//	display.Histogram(requests, "Millis").LogX()
func (c *Chart) LogX() *Chart {
	c.needs("LogX", "Line, Scatter and Histogram; LogY is for the values of any chart",
		chart.Curves, chart.Bars, chart.Histogram)
	switch p := c.first(); {
	case p.Kind == chart.Bars: // they lie along x
		return c.LogY()
	case p.X.Unit == sketch.Time:
		refuse("Chart.LogX", errors.New("x is a time, which has no logarithm"))
	case p.Kind == chart.Histogram:
		c = c.redrawn("LogX", func(r *recipe) { r.logBins = true })
	}
	return c.with(func(c *Chart) { c.logX = true })
}

// Size sets the chart's size in a page's pixels, which is usually 640 by 360. In a terminal,
// a column stands for 8 pixels and a row for 30.
//
//	display.Line(days, "Date", "Flow").Size(900, 240)
func (c *Chart) Size(width, height int) *Chart {
	const least, most = 100, 4000
	if min(width, height) < least || max(width, height) > most {
		refuse("Chart.Size", fmt.Errorf("it takes pixels, from %d to %d, not %d by %d", least, most, width, height))
	}
	return c.with(func(c *Chart) { c.width, c.height = width, height })
}

// Mark draws a labelled vertical line at x: a number, a time or a duration, like the values along that axis.
//
//	display.Line(requests, "At", "Millis").Mark(deployedAt, "deploy")
func (c *Chart) Mark(x any, label string) *Chart {
	c.needs("Mark", "Line, Scatter, Bar, Histogram and Compare", chart.Curves, chart.Bars, chart.Histogram)
	along := c.first().X.Unit
	if c.first().Kind == chart.Bars {
		along = c.first().Y.Unit
	}
	at, unit := value.Number(reflect.ValueOf(x))
	if !unit.IsNumber() || along.Join(unit) == sketch.Other || !sketch.Finite(at) {
		unitNames := map[sketch.Unit]string{sketch.Time: "time", sketch.Duration: "duration"}
		wanted := cmp.Or(unitNames[along], "finite number")
		given := value.Cell.String(reflect.ValueOf(x))
		refuse("Chart.Mark", fmt.Errorf("x must be a %s, as on the chart's axis; this is %s", wanted, given))
	}
	return c.with(func(c *Chart) { c.rules = sortedRules(c.rules, []chart.Rule{{X: at, Label: label}}) })
}

func sortedRules(a, b []chart.Rule) []chart.Rule {
	rules := slices.Concat(a, b)
	slices.SortStableFunc(rules, func(a, b chart.Rule) int { return cmp.Compare(a.X, b.X) })
	return slices.Compact(rules)
}

// By draws a line, a bar, a histogram or points for each value of a field, in a colour
// of its own, which it keeps from frame to frame. It reads the data again.
//
//	display.Line(readings, "Day", "Celsius").By("City")
func (c *Chart) By(field string) *Chart {
	if c.recipe == nil || c.recipe.kind == sketch.Cells {
		refuse("Chart.By", errors.New("it is for Line, Scatter, Bar and Histogram, before any Overlay"))
	}
	return c.redrawn("By", func(r *recipe) { r.groups = append(slices.Clip(r.groups), field) })
}

// Bins gives a histogram n bins of one width, from the least value to the greatest, which
// counts in the last. It reads the data again.
//
//	display.Histogram(penguins, "Mass").Bins(12)
func (c *Chart) Bins(n int) *Chart {
	const most = 1000
	c.needs("Bins", "Histogram", chart.Histogram)
	if n < 1 || n > most {
		refuse("Chart.Bins", fmt.Errorf("it takes a count from 1 to %d, not %d", most, n))
	}
	return c.redrawn("Bins", func(r *recipe) { r.bins = n })
}

func (c *Chart) redrawn(option string, change func(*recipe)) *Chart {
	r := *c.recipe
	r.function = "Chart." + option
	change(&r)
	drawn := r.chart()
	drawn.look = c.look
	return drawn
}

// Only chooses the curves that Compare draws, by the names of the states' fields or of their parts.
//
//	display.Compare(loops...).Only("Loss", "W[0]")
func (c *Chart) Only(fields ...string) *Chart {
	if c.comparison == nil {
		refuse("Chart.Only", errors.New("it is for Compare; the other charts take their fields as arguments"))
	}
	if len(fields) == 0 {
		refuse("Chart.Only", errors.New("it needs at least one field"))
	}
	plots, err := c.comparison.Only(fields)
	if err != nil {
		refuse("Chart.Only", err)
	}
	return c.with(func(c *Chart) { c.plots = plots })
}

// Save writes the chart to a file, as SVG or PNG according to its extension. It makes missing folders.
// A cell that ends in it does not show the chart as well.
//
//	display.Scatter(rows, "Flipper", "Mass", "Species").Save("penguins.png")
func (c *Chart) Save(path string) *Chart {
	var data []byte
	switch strings.ToLower(filepath.Ext(path)) {
	case ".svg":
		data = c.figure().InFile().SVG()
	case ".png":
		data = c.figure().InFile().PNG()
	default:
		refuse("Chart.Save", fmt.Errorf("the file's name must end in .svg or .png; this is %q", path))
	}
	file := engine.ExpandHome(path)
	err := replace.MakeFolder(file)
	if err == nil {
		err = replace.File(file, data)
	}
	if err != nil {
		refuse("Chart.Save", fmt.Errorf("cannot write %s: %w", path, err))
	}
	return c.with(func(c *Chart) { c.savedIn = engine.Context() })
}

// isJustSaved reports whether v is what Save has returned in this cell.
func isJustSaved(v any) bool {
	c, ok := v.(*Chart)
	return ok && c != nil && c.savedIn == engine.Context()
}
