package chart

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
)

// CloudSize is the most points that a scatter plot draws at random.
const CloudSize = 5000

// A Group says which colour a point gets.
type Group struct {
	Label string
	// Number is set, with its unit, if the label is one.
	Number float64
	Unit   value.Unit
}

type member struct {
	Point
	group Group
	index int64
}

// A Cloud gathers a uniform sample of a scatter plot's points. It also keeps
// the outermost ones, so that the axes cover all the data.
type Cloud struct {
	sample    []member
	outermost [4]member
	random    rand.PCG // never seeded: the same data give the same picture
	// Count is the number of points drawn or stood for; NotFinite of those refused.
	Count, NotFinite int64
}

// Add takes a point, unless it is NaN or infinite. It asks for its group only if it keeps it.
func (c *Cloud) Add(x, y float64, group func() Group) {
	if !finite(x) || !finite(y) {
		c.NotFinite++
		return
	}
	c.Count++
	keep := func() member { return member{Point{x, y}, group(), c.Count} }
	if len(c.sample) < CloudSize {
		c.sample = append(c.sample, keep())
	} else if slot := c.random.Uint64() % uint64(c.Count); slot < CloudSize {
		c.sample[slot] = keep()
	}
	o := &c.outermost
	// In sorted data every point is the outermost so far. Less than a pixel is not worth a new group.
	dx, dy := o[1].X/2000-o[0].X/2000, o[3].Y/2000-o[2].Y/2000
	for i, beyond := range [4]bool{x < o[0].X-dx, x > o[1].X+dx, y < o[2].Y-dy, y > o[3].Y+dy} {
		if beyond || c.Count == 1 {
			o[i] = keep()
		}
	}
}

// Series returns a series for each group. Groups beyond the palette are merged:
// into ranges if they are numbers, and otherwise into "others".
func (c *Cloud) Series() []Series {
	members := slices.Clone(c.sample)
	for _, m := range c.outermost {
		if c.Count > CloudSize && !slices.ContainsFunc(members, func(o member) bool { return o.index == m.index }) {
			members = append(members, m)
		}
	}
	points, groups, unit := map[string][]Point{}, map[string]Group{}, value.Missing
	for _, m := range members {
		points[m.group.Label] = append(points[m.group.Label], m.Point)
		groups[m.group.Label] = m.group
		unit = unit.Join(m.group.Unit)
	}
	if len(groups) > Colours && unit.IsNumber() {
		return ranges(members, unit)
	}
	labels := slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		return cmp.Or(cmp.Compare(groups[a].Number, groups[b].Number), strings.Compare(a, b))
	})
	var rare []string
	if len(labels) > Colours {
		slices.SortStableFunc(labels, func(a, b string) int { return len(points[b]) - len(points[a]) })
		labels, rare = labels[:Colours-1], labels[Colours-1:]
	}
	var series []Series
	for i, label := range labels {
		series = append(series, Series{Name: label, Mark: Dots, Colour: i, Points: points[label]})
	}
	if len(rare) > 0 {
		others := Series{Name: text.Plural(len(rare), "other"), Mark: Dots, Colour: Colours - 1}
		for _, label := range rare {
			others.Points = append(others.Points, points[label]...)
		}
		series = append(series, others)
	}
	return series
}

// ranges splits points by their groups' numbers into about equal shares, from cold to warm.
func ranges(members []member, unit value.Unit) []Series {
	unknown := Series{Name: "missing", Mark: Dots, Colour: Colours - 1}
	members = slices.DeleteFunc(members, func(m member) bool {
		if m.group.Unit.IsNumber() && finite(m.group.Number) {
			return false
		}
		unknown.Points = append(unknown.Points, m.Point)
		return true
	})
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(a.group.Number, b.group.Number) })
	name := func(m member) string {
		x := m.group.Number
		if spread := members[len(members)-1].group.Number - members[0].group.Number; unit == value.Real && spread > math.Abs(x)/20 {
			x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
		}
		return unit.Format(x)
	}
	var series []Series
	warmth := []int{0, 5, 2, 1, 3}
	for i, members := 0, members; len(members) > 0; i++ {
		n := max(len(members)/(len(warmth)-i), 1)
		for n < len(members) && members[n].group.Number == members[n-1].group.Number {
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
