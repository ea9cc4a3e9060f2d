package operator

import (
	"errors"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
	"github.com/renoir-go/renoir/internal/common/reflection"
)

// SortByKey emits a replica's elements in the order of their keys, and those of one key as they came.
func SortByKey(c *flow.Context) flow.Operator { return sorting(c, state.ByKey(c.Shape().Key)) }

// MergeByKey is SortByKey for senders that it takes in order, and that have each sorted their own elements.
func MergeByKey(c *flow.Context) flow.Operator {
	return mergingSorted(c, state.ByKey(c.InputShape(0).Key))
}

// PairUp emits structs whose first field is an element's key, unless that has no size. The other fields
// are the parts of its value, behind any pointer, to which the parameter has the paths.
func PairUp(c *flow.Context) flow.Operator {
	paths, rows := flow.Params[[][]int](c), batch.NewColumn(c.Shape().Value)
	t := c.Shape().Value.Real
	first := t.NumField() - len(paths)
	return flow.Operator{Push: func(b *batch.Batch) {
		rows.Truncate(0)
		rows.Extend(b.Len())
		keys, values, all := b.Keys.Reflect(), b.Values.Reflect(), rows.Reflect()
		for i := range b.Len() {
			row := all.Index(i)
			if first > 0 {
				row.Field(0).Set(keys.Index(i))
			}
			for j, path := range paths {
				part := values.Index(i)
				for _, index := range path {
					if part.Kind() == reflect.Pointer && part.IsNil() {
						c.At = i
						c.Fail(errors.New("a value is nil, and so has no fields to write"))
					}
					part = reflection.Field(reflect.Indirect(part), index)
				}
				reflection.Field(row, first+j).Set(part)
			}
		}
		c.Derive(rows, nil)
	}}
}

// ThinByKey drops elements that cannot be among their key's least, as many as its parameter says.
// It is for speed alone: when its share of memory is full it hands on what it has, and starts again.
func ThinByKey[V any](c *flow.Context) flow.Operator { return thinning(c, byClosure[V](c)) }

type thinner struct {
	by    state.Order
	limit int
	index *state.Index
	held  *batch.Batch
	slots []int32 // of held's elements
	kept  int     // by the last trim
	// bars has, by slot, the place in view of an element that later ones must beat, or state.Missing.
	bars []int32
	view any
}

func thinning(c *flow.Context, by state.Order) flow.Operator {
	const leastToTrim = 2048
	shape, account := c.Shape(), c.NewAccount()
	t := &thinner{by: by, limit: flow.Params[int](c), index: state.NewIndex(shape.Key), held: shape.Empty()}
	flush := func() {
		t.trim(shape)
		c.EmitAll(*t.held)
		*t = thinner{by: by, limit: t.limit, index: state.NewIndex(shape.Key), held: shape.Empty()}
		account.Release()
	}
	var picks, bars []int32
	return flow.Operator{
		Push: func(b *batch.Batch) {
			known := t.index.Len()
			view, slots := by.View(b), t.index.Insert(&b.Keys)
			account.PackKeys(t.index, known)
			bars = batch.Resize(bars, len(slots))
			for i, slot := range slots {
				bars[i] = state.Missing
				if int(slot) < len(t.bars) {
					bars[i] = t.bars[slot]
				}
			}
			t.held.Values.PrefetchAt(bars)
			picks = picks[:0]
			for i, bar := range bars {
				c.At = i
				if bar == state.Missing || by.Compare(view, int32(i), t.view, bar) < 0 {
					picks, t.slots = append(picks, int32(i)), append(t.slots, slots[i])
				}
			}
			c.At = flow.None
			t.held.Gather(b, picks)
			t.pack(account, t.held.Len()-len(picks))
			switch {
			case account.MustSpill(t.bytes):
				flush()
			case t.held.Len() >= max(2*t.kept, leastToTrim):
				t.trim(shape)
				t.pack(account, 0)
			}
		},
		End: flush,
	}
}

func (t *thinner) bytes() int64 { return t.index.Bytes() + state.BatchBytes(t.held) }

func (t *thinner) pack(account *state.Account, start int) {
	account.Pack(&t.held.Values, start)
	account.Pack(&t.held.Keys, start)
}

func (t *thinner) trim(shape *batch.Shape) {
	order, ends := state.BySlot(t.slots, t.index.Len())
	view := t.by.View(t.held)
	compare := func(i, j int32) int { return t.by.Compare(view, i, view, j) }
	var picks, slots []int32
	t.bars = slices.Repeat([]int32{state.Missing}, t.index.Len())
	start, fetched := int32(0), int32(0)
	for slot, end := range ends {
		if end > fetched {
			fetched = min(end+256, int32(len(order)))
			t.held.Values.PrefetchAt(order[start:fetched])
		}
		own := order[start:end]
		slices.SortStableFunc(own, compare)
		for _, i := range own[:min(len(own), t.limit)] {
			picks, slots = append(picks, i), append(slots, int32(slot))
		}
		if len(own) >= t.limit {
			t.bars[slot] = int32(len(picks) - 1)
		}
		start = end
	}
	kept := shape.Empty()
	kept.Values.Reserve(2 * len(picks))
	kept.Keys.Reserve(2 * len(picks))
	kept.Gather(t.held, picks)
	t.held, t.slots, t.kept, t.view = kept, slots, len(picks), t.by.View(kept)
}

// LeastByKey emits each key's least elements in its closure's order, as many as its parameter says.
func LeastByKey[V any](c *flow.Context) flow.Operator { return leastByKey(c, byClosure[V](c)) }

func leastByKey(c *flow.Context, by state.Order) flow.Operator {
	limit, shape := flow.Params[int](c), c.Shape()
	s := c.NewSorter(c.InputShape(0), state.ByKey(shape.Key).Then(by))
	runs, out := state.NewRuns(shape.Key), shape.Empty()
	var picks []int32
	count := 0
	emit := func(b *batch.Batch) {
		picks = picks[:0]
		for i := range b.Len() {
			if runs.Starts(&b.Keys, i) {
				count = 0
			}
			count++
			if count <= limit {
				picks = append(picks, int32(i))
			}
		}
		out.Reset()
		out.Gather(b, picks)
		c.EmitAll(*out)
	}
	return flow.Operator{Push: s.Add, End: func() {
		s.Drain(batch.EndOfTime, emit)
		runs.Reset()
	}}
}
