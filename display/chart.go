package display

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/internal/replace"
	"github.com/renoir-go/renoir/internal/view"
)

// A Chart is a picture of data that has already been read. It appears when it
// is a cell's last expression, or is passed to [Show]. Its options change it
// and return it, so they chain.
//
//	display.Line(states, "Round", "Loss").Title("Training").LogY()
type Chart struct {
	figure chart.Figure
	below  view.Item // may be nil
}

func chartOf(p chart.Plot) *Chart { return &Chart{figure: chart.Figure{Plots: []chart.Plot{p}}} }

// snapshot returns the figure as it is now, unaffected by later options.
func (c *Chart) snapshot() chart.Figure {
	f := c.figure
	if f.Plots = slices.Clone(f.Plots); len(f.Plots) == 0 {
		f.Plots = []chart.Plot{{}}
	}
	return f
}

func (c *Chart) item() view.Item {
	if c.below == nil {
		return c.snapshot()
	}
	return item.Stack{c.snapshot(), item.Space{}, c.below}
}

// String returns the chart drawn in plain text.
//
//	fmt.Println(display.Bar(counts, "Key", "Value"))
func (c *Chart) String() string { return c.item().Text(view.Style{}) }

// Title sets the chart's title.
//
//	display.Histogram(rows, "Mass").Title("Body mass in grams")
func (c *Chart) Title(s string) *Chart {
	c.figure.Title = s
	return c
}

// LogY puts the values on a logarithmic scale. Those of zero or less are left out, with a remark.
//
//	display.Line(states, "Round", "Loss").LogY()
func (c *Chart) LogY() *Chart {
	for i := range c.figure.Plots {
		c.figure.Plots[i].Y.Log = true
	}
	return c
}

// Overlay draws another line or scatter chart on top of this one, on the same
// axes. A few scattered points are drawn as crosses, so that they stand out.
//
//	display.Scatter(points, "X", "Y").Overlay(display.Scatter(centroids, "X", "Y"))
func (c *Chart) Overlay(other *Chart) *Chart {
	const few = 50
	for _, operand := range []*Chart{c, other} {
		if operand == nil || len(operand.figure.Plots) != 1 || len(operand.figure.Plots[0].Bins)+len(operand.figure.Plots[0].Bars) > 0 {
			refuse("Chart.Overlay", errors.New("both charts must come from Line or Scatter"))
		}
	}
	under, over := c.figure.Plots[0], other.figure.Plots[0]
	under.X.Unit, under.Y.Unit = under.X.Unit.Join(over.X.Unit), under.Y.Unit.Join(over.Y.Unit)
	if under.X.Unit == value.Other || under.Y.Unit == value.Other {
		refuse("Chart.Overlay", errors.New("the charts' axes differ: numbers, times and durations do not mix"))
	}
	under.Series, under.Notes = slices.Clone(under.Series), slices.Concat(under.Notes, over.Notes)
	for _, s := range over.Series {
		if s.Mark == chart.Dots && len(over.Series) == 1 && len(s.Points) <= few {
			s.Mark = chart.Crosses
		}
		if s.Mark == chart.Line && len(over.Series) == 1 && other.figure.Title != "" {
			s.Name = other.figure.Title
		}
		s.Colour = len(under.Series)
		under.Series = append(under.Series, s)
	}
	c.figure.Plots = []chart.Plot{under}
	return c
}

// Save writes the chart to a file, as SVG or PNG according to its extension.
//
//	display.Scatter(rows, "Flipper", "Mass", "Species").Save("penguins.png")
func (c *Chart) Save(path string) *Chart {
	var render func() ([]byte, error)
	switch strings.ToLower(filepath.Ext(path)) {
	case ".svg":
		render = c.snapshot().SVG
	case ".png":
		render = c.snapshot().PNG
	default:
		refuse("Chart.Save", fmt.Errorf("the file's name must end in .svg or .png; this is %q", path))
	}
	data, err := render()
	if err == nil {
		err = replace.File(path, data)
	}
	if err != nil {
		refuse("Chart.Save", fmt.Errorf("cannot write %s: %w", path, err))
	}
	return c
}
