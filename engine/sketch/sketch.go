// Package sketch reduces any number of rows to what a chart or a description
// needs, in bounded memory. The sketches of a stream's parts merge into that of the whole.
//
// It is exported only because package display cannot import the engine's internal packages.
// It is not covered by the compatibility promise, and may change in any release.
package sketch

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"time"
)

// Kind says what a sketch is for.
type Kind uint8

// The kinds, with the numbers that each takes.
const (
	Lines   Kind = iota // x, and then each y
	Points              // x and y
	Bars                // a length
	Bins                // a value
	Cells               // a value
	Columns             // the fields to describe
)

// A Request says what to gather. It is plain data.
type Request struct {
	Kind Kind
	// Numbers are drawn, and Labels name what is drawn or put it in groups.
	Numbers, Labels []Field
	// MostGroups bounds the groups of Lines, Bins and Cells, and the columns of Entries.
	MostGroups int
	// Edges, if set, are those of the bins.
	Edges []float64
	// Entries, if set, makes a column like it for each key of elements that are maps.
	Entries *Field
	// Notations are those of the columns of a file whose rows are maps.
	Notations map[string]Notation
}

// Reads lists the fields of an element that the request's paths start with. It is nil if it needs whole elements.
func (r Request) Reads() []int {
	fields := []int{}
	for _, f := range slices.Concat(r.Numbers, r.Labels) {
		if f.InKey {
			continue
		}
		if len(f.Steps) == 0 {
			return nil
		}
		fields = append(fields, f.Steps[0].Index)
	}
	return fields
}

// A Field is a part of the rows to gather.
type Field struct {
	Path
	Reader
	// Measure and Tallied say what Columns does with it.
	Measure, Tallied bool
}

// Entry returns the key of a field that is an entry of elements that are maps.
func (f *Field) Entry() (name string, ok bool) {
	if len(f.Steps) != 1 || f.InKey {
		return "", false
	}
	name, ok = f.Steps[0].Key.(string)
	return name, ok
}

// Seen is what a sketch has found in one field.
type Seen struct {
	Field
	// Found says that some row had the field, and Skipped counts those with no value in it.
	Found   bool
	Skipped int64
	Unit    Unit
	// First is the first number or time, whose zone labels an axis.
	First any
	// Misfit is the value that made the unit Other.
	Misfit any
}

// A Group holds the rows whose labels are equal.
type Group struct {
	Labels []any
	Rows   int64
	// One of these is filled, according to the kind.
	Curves    []Curve
	Histogram Histogram
	Counts    []int64 // between the request's edges
	Moments   Moments

	identity string
}

// A Sketch is what a request has gathered.
type Sketch struct {
	Rows            int64
	Numbers, Labels []Seen
	// NotFinite counts the NaN and infinite values, and Outside those beyond the request's edges.
	NotFinite, Outside int64
	// Keys are those of the first element, if that is a map with strings for keys.
	Keys []string
	// Overflow says that there were more groups than the request allows.
	Overflow bool

	Groups  []*Group
	Cloud   Cloud
	Longest Longest
	Columns []*Column

	request  Request
	places   map[string]int // in Groups by identity, or in Columns by entry
	random   rand.PCG
	row      *Row // the one that is being added
	identity []byte
}

// New returns the sketch of no rows. Each part of the data needs a number of its own, which seeds its samples.
func New(request Request, part int) *Sketch {
	s := &Sketch{request: request, places: map[string]int{}, row: &Row{}, random: *rand.NewPCG(uint64(part), 0)}
	for _, f := range request.Numbers {
		if request.Kind == Columns {
			s.Columns = append(s.Columns, &Column{Field: s.withNotation(f)})
		} else {
			s.Numbers = append(s.Numbers, Seen{Field: s.withNotation(f)})
		}
	}
	for _, f := range request.Labels {
		s.Labels = append(s.Labels, Seen{Field: s.withNotation(f)})
	}
	return s
}

func (s *Sketch) withNotation(f Field) Field {
	name, isEntry := f.Entry()
	if notation, known := s.request.Notations[name]; isEntry && known {
		f.Notation = &notation
	}
	return f
}

// Failed reports whether further rows are of no use: there are too many groups, or a field does not hold numbers.
func (s *Sketch) Failed() bool {
	return s.Overflow && s.request.Kind != Columns ||
		slices.ContainsFunc(s.Numbers, func(f Seen) bool { return f.Unit == Other })
}

// Add takes a row, and copies what it keeps of it.
func (s *Sketch) Add(row Row) {
	s.Rows++
	*s.row = row
	if s.Rows == 1 {
		s.Keys = keysOf(row.Value)
	}
	switch s.request.Kind {
	case Lines:
		s.addToLines()
	case Points:
		x, hasX := s.finite(0)
		y, hasY := s.finite(1)
		if s.findLabels(0) && hasX && hasY {
			s.Cloud.add(Point{x, y}, &s.random, s.labels)
		}
	case Bars:
		length, ok := s.finite(0)
		if s.findLabels(1) && ok {
			s.Longest.add(length, s.identify, s.labels)
		}
	case Bins, Cells:
		x, ok := s.finite(0)
		if g := s.group(); g != nil && ok {
			s.addNumber(g, x)
		}
	case Columns:
		s.addToColumns()
	}
}

func keysOf(v reflect.Value) (keys []string) {
	const most = 1000
	if v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String && v.Len() <= most {
		for key := range v.Seq() {
			keys = append(keys, key.String())
		}
	}
	slices.Sort(keys)
	return keys
}

// finite returns one of the row's numbers, or NaN if it cannot be drawn.
func (s *Sketch) finite(i int) (x float64, ok bool) {
	f := &s.Numbers[i]
	v := f.In(*s.row)
	f.Found = f.Found || v.IsValid()
	n := f.Read(v)
	if n.Unit == Missing {
		f.Skipped++
		return math.NaN(), false
	}
	if n.Unit != f.Unit {
		f.join(n.Unit, func() any { return f.Exact(v) })
	}
	if !Finite(n.X) {
		s.NotFinite++
		return math.NaN(), false
	}
	return n.X, true
}

func (f *Seen) join(unit Unit, value func() any) {
	if f.Unit == Missing {
		f.First = value()
	}
	if f.Unit != Other && f.Unit.Join(unit) == Other {
		f.Misfit = value()
	}
	f.Unit = f.Unit.Join(unit)
}

// Zone returns that of the field's first time, and otherwise nil.
func (f *Seen) Zone() *time.Location {
	if t, ok := f.First.(time.Time); ok {
		return t.Location()
	}
	return nil
}

// findLabels notes which labels the row has, and reports whether the first few of them are not nil.
func (s *Sketch) findLabels(needed int) bool {
	complete := true
	for i := range s.Labels {
		f := &s.Labels[i]
		if f.Found && i >= needed {
			continue
		}
		v := f.In(*s.row)
		f.Found = f.Found || v.IsValid()
		if i < needed && !Indirect(v).IsValid() {
			f.Skipped++
			complete = false
		}
	}
	return complete
}

func (s *Sketch) labels() []any {
	labels := make([]any, len(s.Labels))
	for i := range s.Labels {
		labels[i] = kept(s.Labels[i].In(*s.row))
	}
	return labels
}

// identify returns the identity of the row's labels, which is valid until the next call.
func (s *Sketch) identify() []byte {
	s.identity = s.identity[:0]
	for i := range s.Labels {
		s.identity = append(s.identity, appendIdentity(s.identity[len(s.identity):], s.Labels[i].In(*s.row), 0)...)
	}
	return s.identity
}

// group returns the row's group, or nil if that is one too many.
func (s *Sketch) group() *Group {
	s.findLabels(0)
	place, known := 0, len(s.Groups) > 0
	if len(s.Labels) > 0 {
		place, known = s.places[string(s.identify())]
	}
	if !known {
		return s.admit(&Group{Labels: s.labels(), Rows: 1, identity: string(s.identity)})
	}
	s.Groups[place].Rows++
	return s.Groups[place]
}

func (s *Sketch) admit(g *Group) *Group {
	if len(s.Groups) == s.request.MostGroups {
		s.Overflow = true
		return nil
	}
	s.places[g.identity] = len(s.Groups)
	s.Groups = append(s.Groups, g)
	switch {
	case s.request.Kind == Lines && g.Curves == nil:
		g.Curves = make([]Curve, len(s.Numbers)-1)
	case s.request.Edges != nil && g.Counts == nil:
		g.Counts = make([]int64, len(s.request.Edges)-1)
	}
	return g
}

func (s *Sketch) addToLines() {
	g := s.group()
	x, hasX := s.finite(0)
	for i := 1; i < len(s.Numbers); i++ {
		y, _ := s.finite(i)
		if g != nil && hasX {
			g.Curves[i-1].Add(x, y)
		}
	}
}

func (s *Sketch) addNumber(g *Group, x float64) {
	switch {
	case s.request.Kind == Cells:
		g.Moments.Add(x)
	case s.request.Edges == nil:
		g.Histogram.Add(x)
	default:
		if i := binOf(s.request.Edges, x); i >= 0 {
			g.Counts[i]++
		} else {
			s.Outside++
		}
	}
}

func (s *Sketch) addToColumns() {
	found := 0
	for _, c := range s.Columns {
		if v := c.In(*s.row); v.IsValid() {
			c.add(v, &s.random)
			found++
		}
	}
	if s.request.Entries == nil || s.Overflow || found == s.row.Value.Len() {
		return
	}
	for key, v := range s.row.Value.Seq2() {
		if _, known := s.places[key.String()]; known {
			continue
		}
		if c := s.addEntry(key.String()); c != nil {
			c.add(v, &s.random)
		}
	}
}

func (s *Sketch) addEntry(name string) *Column {
	if len(s.Columns) == s.request.MostGroups {
		s.Overflow = true
		return nil
	}
	f := *s.request.Entries
	f.Steps = []Step{{Key: name}}
	s.places[name] = len(s.Columns)
	s.Columns = append(s.Columns, &Column{Field: s.withNotation(f)})
	return s.Columns[len(s.Columns)-1]
}
