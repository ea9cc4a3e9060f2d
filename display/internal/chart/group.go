package chart

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/english"
)

// palette holds colours that stand out on white and on black alike.
var palette = []struct {
	rgb    uint32
	ink    text.Ink
	marker rune // tells series apart where there is no colour
}{
	{0x3b8ede, "94", 'o'}, {0xe8821e, "33", '+'}, {0x2fa35c, "32", '*'}, {0xe0504f, "31", '#'}, {0x9a6fd6, "35", '@'},
	{0x17a5ae, "36", '%'}, {0xd65db1, "95", '&'}, {0xa3872a, "93", '='}, {0x7aa82d, "92", '~'}, {0x8a8a8a, "90", '^'},
}

// Colours is the number of series that can be told apart. The last is grey.
const (
	Colours = 10
	grey    = Colours - 1
)

// A Group is what a series stands for. It has one colour in all the plots that are painted together.
type Group struct {
	Label string
	// Number is set, with its unit, if the label is one.
	Number float64
	Unit   sketch.Unit
	// InData says that the label is a value in the data, and so means the same in every layer.
	InData bool
	// Layer counts the charts that the series is overlaid on.
	Layer int
}

// Compare orders groups as a legend does.
func (g Group) Compare(other Group) int {
	return cmp.Or(g.Layer-other.Layer, cmp.Compare(g.Number, other.Number), strings.Compare(g.Label, other.Label))
}

// Paint gives the series of several plots their colours, so that a group keeps its own from plot to plot.
func Paint(plots ...*Plot) {
	type use struct {
		Group
		series []*Series
		plots  []int
	}
	uses := map[string]*use{}
	taken := make([][Colours]bool, len(plots))
	for i, p := range plots {
		p.Series = slices.Clone(p.Series)
		for j := range p.Series {
			s := &p.Series[j]
			if s.Group == nil {
				taken[i][s.Colour%Colours] = true
				continue
			}
			key := " " + s.Group.Label
			if !s.Group.InData {
				key = strconv.Itoa(s.Group.Layer) + key
			}
			u := cmp.Or(uses[key], &use{Group: *s.Group})
			u.series, u.plots = append(u.series, s), append(u.plots, i)
			uses[key] = u
		}
	}
	for n, u := range slices.SortedFunc(maps.Values(uses), func(a, b *use) int { return a.Compare(b.Group) }) {
		// With more groups than colours, those that never meet share one.
		colour := grey
		for step := range Colours {
			next := (n + step) % Colours
			if !slices.ContainsFunc(u.plots, func(i int) bool { return taken[i][next] }) {
				colour = next
				break
			}
		}
		for i, s := range u.series {
			s.Colour, taken[u.plots[i]][colour] = colour, true
		}
	}
}

// WithOthers sorts series by their groups. If there are too many to tell apart,
// those with the least weight turn grey, and go first, so that they lie behind the rest.
func WithOthers(series []Series, weight func(Series) int64) []Series {
	slices.SortFunc(series, func(a, b Series) int { return a.Group.Compare(*b.Group) })
	if len(series) <= Colours {
		return series
	}
	slices.SortStableFunc(series, func(a, b Series) int { return cmp.Compare(weight(b), weight(a)) })
	named, others := WithOthers(series[:grey], weight), series[grey:]
	for i := range others {
		others[i].Name, others[i].Group, others[i].Colour = english.Plural(len(others), "other"), nil, grey
	}
	return slices.Concat(others, named)
}

// A Member is a point of a scatter plot.
type Member struct {
	sketch.Point
	Group Group
}

// Scattered returns a series for each group. Groups beyond the palette are merged:
// into ranges if they are numbers, and otherwise into "others".
func Scattered(members []Member) []Series {
	var series []Series
	places, unit := map[string]int{}, sketch.Missing
	for _, m := range members {
		place, known := places[m.Group.Label]
		if !known {
			place, places[m.Group.Label] = len(series), len(series)
			series = append(series, Series{Name: m.Group.Label, Mark: Dots, Group: &m.Group})
		}
		series[place].Points = append(series[place].Points, m.Point)
		unit = unit.Join(m.Group.Unit)
	}
	if len(series) > Colours && unit.IsNumber() {
		return ranges(members, unit)
	}
	series = WithOthers(series, func(s Series) int64 { return int64(len(s.Points)) })
	for len(series) > Colours {
		series[1].Points = append(series[0].Points, series[1].Points...)
		series = series[1:]
	}
	return series
}

// ranges splits points by their groups' numbers into about equal shares, from cold to warm.
func ranges(members []Member, unit sketch.Unit) []Series {
	unknown := Series{Name: "missing", Mark: Dots, Colour: grey}
	members = slices.DeleteFunc(members, func(m Member) bool {
		if m.Group.Unit.IsNumber() && sketch.Finite(m.Group.Number) {
			return false
		}
		unknown.Points = append(unknown.Points, m.Point)
		return true
	})
	slices.SortStableFunc(members, func(a, b Member) int { return cmp.Compare(a.Group.Number, b.Group.Number) })
	name := func(m Member) string {
		x := m.Group.Number
		spread := members[len(members)-1].Group.Number - members[0].Group.Number
		if unit == sketch.Real && spread > math.Abs(x)/20 {
			x = value.Rounded(x, 3)
		}
		return value.Measure(x, unit)
	}
	var series []Series
	warmth := []int{0, 5, 2, 1, 3}
	for i, members := 0, members; len(members) > 0; i++ {
		n := max(len(members)/(len(warmth)-i), 1)
		for n < len(members) && members[n].Group.Number == members[n-1].Group.Number {
			n++
		}
		s := Series{Name: name(members[0]) + " to " + name(members[n-1]), Mark: Dots, Colour: warmth[i]}
		for _, m := range members[:n] {
			s.Points = append(s.Points, m.Point)
		}
		series, members = append(series, s), members[n:]
	}
	if len(unknown.Points) > 0 {
		series = append(series, unknown)
	}
	return series
}
