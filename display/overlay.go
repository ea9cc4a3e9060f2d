package display

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/engine/sketch"
)

// Overlay draws another line or scatter chart on top of this one, on the same axes. A scale that is
// logarithmic in either is so in both. If the other has a title, both titles name their charts in the legend.
// A few scattered points are drawn as crosses, so that they stand out.
//
//	display.Scatter(points, "X", "Y").Overlay(display.Scatter(centroids, "X", "Y"))
func (c *Chart) Overlay(other *Chart) *Chart {
	const few = 50
	for _, operand := range []*Chart{c, other} {
		if operand == nil || len(operand.plots) != 1 || operand.plots[0].Kind != chart.Curves {
			refuse("Chart.Overlay", errors.New("both charts must come from Line or Scatter"))
		}
	}
	both := &Chart{look: c.look, below: c.below}
	both.xLabel, both.yLabel = cmp.Or(c.xLabel, other.xLabel), cmp.Or(c.yLabel, other.yLabel)
	both.logX, both.logY = c.logX || other.logX, c.logY || other.logY
	both.rules = sortedRules(c.rules, other.rules)

	under, over := c.plots[0], other.plots[0]
	under.Series, over.Series = slices.Clone(under.Series), slices.Clone(over.Series)
	if isLone(over) && over.Series[0].Mark == chart.Dots && len(over.Series[0].Points) <= few {
		over.Series[0].Mark = chart.Crosses
	}
	if nameLone(under, c.title, other.title != "") {
		both.title = ""
	}
	nameLone(over, other.title, true)
	under.Series = append(under.Series, layered(over.Series, under.Series)...)
	under.X, under.Y = sharedAxis(under.X, over.X), sharedAxis(under.Y, over.Y)
	if c.plots[0].Y.Name != over.Y.Name && !slices.ContainsFunc(under.Series, isScattered) {
		under.Y.Name = "" // the legend says what each line is
	}
	under.Notes = slices.Concat(under.Notes, over.Notes)
	chart.Paint(&under)
	both.plots = []chart.Plot{under}
	return both
}

func isScattered(s chart.Series) bool { return s.Mark != chart.Line }

// isLone reports whether a plot has one series, which is not one of the data's groups.
func isLone(p chart.Plot) bool {
	return len(p.Series) == 1 && p.Series[0].Group != nil && !p.Series[0].Group.InData
}

// nameLone names a plot's only series by the chart's title, and reports whether it did.
func nameLone(p chart.Plot, title string, wanted bool) bool {
	named := wanted && title != "" && isLone(p)
	if named {
		p.Series[0].Name = title
	}
	return named
}

// layered puts series in a layer above others, under names that those do not have.
func layered(over, under []chart.Series) []chart.Series {
	layers := 1
	for _, s := range under {
		if s.Group != nil {
			layers = max(layers, s.Group.Layer+1)
		}
	}
	for i := range over {
		s := &over[i]
		if s.Group == nil {
			continue
		}
		group := *s.Group
		group.Layer += layers
		taken := slices.ContainsFunc(under, func(u chart.Series) bool { return u.Name == s.Name })
		// A group keeps its colour only where its mark tells the layers apart.
		alike := slices.ContainsFunc(under, func(u chart.Series) bool { return u.Name == s.Name && u.Mark == s.Mark })
		if s.Name != "" && (alike || taken && !group.InData) {
			s.Name += " (" + strconv.Itoa(group.Layer+1) + ")"
			group.Label = s.Name
		}
		s.Group = &group
	}
	return over
}

func sharedAxis(a, b chart.Axis) chart.Axis {
	a.Unit, a.Log, a.Zone = a.Unit.Join(b.Unit), a.Log || b.Log, cmp.Or(a.Zone, b.Zone)
	if a.Unit == sketch.Other {
		refuse("Chart.Overlay", errors.New("the charts' axes differ: numbers, times and durations do not mix"))
	}
	return a
}
