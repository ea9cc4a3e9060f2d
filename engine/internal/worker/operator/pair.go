package operator

import (
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/inline"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// The inputs of operators that pair elements.
const (
	left = iota
	right
)

func other(side int) int { return 1 - side }

// A pairCall returns a closure's results for two columns of the same length.
type pairCall func(left, right *batch.Column) batch.Column

// pairCallOf is all that joins, Zip and MapKeyed compile for the users' types.
func pairCallOf[L, R, T any](c *flow.Context) pairCall {
	run, l := inline.Runner(c, (*inline.MapPairs[L, R, T]).Run), &inline.MapPairs[L, R, T]{At: &c.At}
	return func(left, right *batch.Column) batch.Column {
		l.Left, l.Right, l.Out = batch.Values[L](left), batch.Values[R](right), batch.Resize(l.Out, left.Len())
		run(l)
		return batch.ColumnOf(c.Shape().Value, l.Out)
	}
}

// A pairer gathers pairs of rows, and emits what a closure makes of them.
type pairer struct {
	c     *flow.Context
	call  pairCall
	sides [2]pairSide
	limit int
	shown batch.Batch
}

type pairSide struct {
	from     *batch.Batch
	picks    []int32
	gathered batch.Column
	// pointer is the type that the closure takes, if the side's row may be state.Missing.
	pointer *batch.Type
	// narrowing, if not nil, turns the rows into wide ones for the closure.
	narrowing *batch.Narrowing
	wide      batch.Column
}

func newPairer(c *flow.Context, call pairCall, optional [2]bool) *pairer {
	p := &pairer{c: c, call: call, limit: c.BatchSize()}
	for side := range p.sides {
		t := c.InputShape(side).Value
		p.sides[side].gathered = batch.NewColumn(t)
		if narrowing := c.InputShape(side).Narrowing; narrowing != nil {
			t = narrowing.Wide
			p.sides[side].narrowing, p.sides[side].wide = narrowing, batch.NewColumn(t)
		}
		if optional[side] {
			p.sides[side].pointer = batch.TypeOf(reflect.PointerTo(t.Real))
		}
	}
	return p
}

// start says where the next pairs' rows are: in own for the given side, and in theirs for the other.
func (p *pairer) start(side int, own, theirs *batch.Batch) {
	p.sides[side].from, p.sides[other(side)].from = own, theirs
}

func (p *pairer) add(side int, own, theirs int32) {
	a, b := &p.sides[side], &p.sides[other(side)]
	a.picks, b.picks = append(a.picks, own), append(b.picks, theirs)
	if len(a.picks) == p.limit {
		p.flush()
	}
}

// addRun pairs one of the side's rows with the other's from first up to end.
func (p *pairer) addRun(side int, own, first, end int32) {
	if end == first+1 {
		p.add(side, own, first)
		return
	}
	a, b := &p.sides[side], &p.sides[other(side)]
	for first < end {
		owns, theirs := a.picks, b.picks
		for stop := first + int32(min(int(end-first), p.limit-len(owns))); first < stop; first++ {
			owns, theirs = append(owns, own), append(theirs, first)
		}
		a.picks, b.picks = owns, theirs
		if len(owns) == p.limit {
			p.flush()
		}
	}
}

// addEach pairs each of the side's rows, in order, with one of the other's.
func (p *pairer) addEach(side int, theirs []int32) {
	a, b := &p.sides[side], &p.sides[other(side)]
	for first := 0; first < len(theirs); first += p.limit {
		b.picks = append(b.picks, theirs[first:min(first+p.limit, len(theirs))]...)
		a.picks = batch.Resize(a.picks, len(b.picks))
		for i := range a.picks {
			a.picks[i] = int32(first + i)
		}
		p.flush()
	}
}

// flush gives each result its left row's stamp, if the output has stamps.
func (p *pairer) flush() {
	l, r := &p.sides[left], &p.sides[right]
	if len(l.picks) == 0 {
		return
	}
	p.shown.Stamps = p.shown.Stamps[:0]
	if p.c.Shape().Stamped {
		for _, pick := range l.picks {
			p.shown.Stamps = append(p.shown.Stamps, l.from.Stamps[pick])
		}
	}
	if key := p.c.Shape().Key; key != nil {
		p.gatherKeys(key)
	}
	p.shown.Values = l.arguments(p.c.Writes())
	rights := r.arguments(p.c.Writes())
	l.picks, r.picks = l.picks[:0], r.picks[:0]
	p.c.With(&p.shown, func() { p.c.Derive(p.call(&p.shown.Values, &rights), nil) })
}

// gatherKeys takes the pairs' keys from the side that is being looked up, since stored rows have none.
func (p *pairer) gatherKeys(key *batch.Type) {
	side := &p.sides[left]
	if side.from.Keys.Len() == 0 {
		side = &p.sides[right]
	}
	p.shown.Keys = batch.NewColumn(key)
	p.shown.Keys.Gather(&side.from.Keys, side.picks)
}

// arguments returns the picked rows as the closure takes them. A row can be in many pairs, and in many rounds.
func (s *pairSide) arguments(deep bool) batch.Column {
	if s.pointer == nil && !deep && isRun(s.picks) {
		return s.widened(s.from.Values.Slice(int(s.picks[0]), int(s.picks[0])+len(s.picks)))
	}
	if s.pointer == nil {
		s.gathered.Truncate(0)
		s.gather(s.picks, deep)
		return s.widened(s.gathered)
	}
	// Results may keep the pointers.
	s.gathered, s.wide = batch.NewColumn(s.gathered.Type()), batch.NewColumn(s.wide.Type())
	present := make([]int32, 0, len(s.picks))
	for _, pick := range s.picks {
		if pick != state.Missing {
			present = append(present, pick)
		}
	}
	s.gather(present, deep)
	rows, pointers, next := s.widened(s.gathered), make([]unsafe.Pointer, len(s.picks)), 0
	for i, pick := range s.picks {
		if pick != state.Missing {
			pointers[i] = rows.Pointer(next)
			next++
		}
	}
	return batch.FromUnderlying(s.pointer, pointers)
}

func (s *pairSide) widened(rows batch.Column) batch.Column {
	if s.narrowing == nil {
		return rows
	}
	s.narrowing.Unpack(&s.wide, &rows)
	return s.wide
}

func isRun(picks []int32) bool {
	for i, pick := range picks {
		if pick != picks[0]+int32(i) {
			return false
		}
	}
	return true
}

func (s *pairSide) gather(picks []int32, deep bool) {
	s.gathered.Gather(&s.from.Values, picks)
	s.gathered.Prefetch()
	if deep {
		s.gathered.Detach(0)
	}
}

// Zip emits its closure's result for the first elements of both inputs, then the second, until one ends.
func Zip[L, R, T any](c *flow.Context) flow.Operator { return zipping(c, pairCallOf[L, R, T](c)) }

func zipping(c *flow.Context, call pairCall) flow.Operator {
	// Only one side has elements without partners, and never more than a batch.
	stores := [2]*batch.Batch{c.InputShape(left).New(), c.InputShape(right).New()}
	var waiting [2]batch.Batch
	var shown batch.Batch
	over := false
	return flow.Operator{
		Begin: func() { waiting, over = [2]batch.Batch{}, false },
		Wants: func(side int) bool { return over || waiting[side].Len() == 0 },
		Push: func(b *batch.Batch) {
			if over {
				return
			}
			side := c.Input()
			stores[side].Reset()
			stores[side].Append(b)
			waiting[side] = *stores[side]
			n := min(waiting[left].Len(), waiting[right].Len())
			if n == 0 {
				return
			}
			shown = waiting[left].Slice(0, n)
			rights := waiting[right].Values.Slice(0, n)
			c.With(&shown, func() { c.Derive(call(&shown.Values, &rights), nil) })
			for side := range waiting {
				waiting[side] = waiting[side].Slice(n, waiting[side].Len())
			}
		},
		InputEnd: func(int) {
			over = true
			c.Finish()
		},
	}
}
