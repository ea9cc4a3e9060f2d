package summary

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
	"github.com/renoir-go/renoir/internal/common/reflection"
)

// A finisher merges the partial results of one key after another.
type finisher struct {
	Plan
	c      *flow.Context
	fields []reflect.StructField // of a partial result
	merges []func(to, from unsafe.Pointer)
	piles  []*pile // by part, for the lists
	out    *batch.Batch

	// These have one value each: the open key, its partial result so far, and its row.
	// They never move, so what refers to their parts is made once, and not for each key.
	key, total, row batch.Column
	open            bool
	whole           struct{ total, row reflect.Value }
	outputs         []output
}

// Finish returns the operator that takes partial results, and emits each key's row, in the order of the keys.
func Finish(c *flow.Context) flow.Operator {
	in := c.InputShape(0)
	f := &finisher{Plan: flow.Params[Plan](c), c: c, out: c.Shape().Empty()}
	f.key, f.total, f.row = oneZero(in.Key), oneZero(in.Value), oneZero(c.Shape().Value)
	f.whole.total, f.whole.row = f.total.Reflect().Index(0), f.row.Reflect().Index(0)
	f.fields, f.piles = slices.Collect(in.Value.Real.Fields()), make([]*pile, len(f.Parts))
	for i, part := range f.Parts {
		if part.Kind.isList() {
			f.piles[i] = &pile{
				c: c, account: c.NewAccount(), values: batch.NewColumn(batch.TypeOf(f.fields[i].Type.Elem())),
			}
		}
		f.merges = append(f.merges, f.newMerge(i))
	}
	for _, o := range f.Outputs {
		if o.Function == Quantile {
			f.piles[o.From].fractions = append(f.piles[o.From].fractions, o.Fraction)
		}
		field := f.whole.row
		for _, index := range o.Field {
			field = reflection.Field(field, index)
		}
		f.outputs = append(f.outputs, output{o, field, f.newResult(o)})
	}
	sorter, runs := c.NewSorter(in, state.ByKey(in.Key)), state.NewRuns(in.Key)
	return flow.Operator{Push: sorter.Add, End: func() {
		sorter.Drain(batch.EndOfTime, func(b *batch.Batch) { f.merge(b, runs) })
		f.closeKey()
		f.emit()
		runs.Reset()
	}}
}

func (f *finisher) newMerge(part int) func(to, from unsafe.Pointer) {
	t := f.fields[part].Type
	switch kind := f.Parts[part].Kind; kind {
	case Rows, Present:
		return func(to, from unsafe.Pointer) { *(*int64)(to) += *(*int64)(from) }
	case IntegerSum:
		return func(to, from unsafe.Pointer) { (*integerSum)(to).add(*(*integerSum)(from)) }
	case FloatSum:
		return func(to, from unsafe.Pointer) { (*floatSum)(to).merge(*(*floatSum)(from)) }
	case Spread:
		return func(to, from unsafe.Pointer) { (*spread)(to).merge(*(*spread)(from)) }
	case Numbers, Values:
		return func(_, from unsafe.Pointer) { f.piles[part].add(*(*anySlice)(from)) }
	default:
		offer, offset := picker(kind, t), t.Field(1).Offset
		return func(to, from unsafe.Pointer) {
			if *(*bool)(from) {
				offer(to, unsafe.Add(from, offset))
			}
		}
	}
}

func (f *finisher) merge(b *batch.Batch, runs *state.Runs) {
	f.c.Attend()
	for i := range b.Len() {
		if runs.Starts(&b.Keys, i) {
			f.closeKey()
			f.key.Truncate(0)
			f.key.AppendOne(&b.Keys, i)
			f.open = true
		}
		for part, merge := range f.merges {
			offset := f.fields[part].Offset
			merge(unsafe.Add(f.total.Pointer(0), offset), unsafe.Add(b.Values.Pointer(i), offset))
		}
	}
}

// closeKey makes the row of the open key, if there is one.
func (f *finisher) closeKey() {
	if !f.open {
		return
	}
	for _, p := range f.piles {
		if p != nil {
			p.finish()
		}
	}
	for i := range f.outputs {
		o := &f.outputs[i]
		if result, known := o.result(); !store(o.field, result, known) {
			f.failToFit(o.Field, result)
		}
	}
	f.out.Keys.AppendOne(&f.key, 0)
	f.out.Values.AppendOne(&f.row, 0)
	for _, p := range f.piles {
		if p != nil {
			p.reset()
		}
	}
	f.whole.total.SetZero()
	f.whole.row.SetZero()
	f.open = false
	if f.out.Len() >= f.c.BatchSize() {
		f.emit()
	}
}

func (f *finisher) emit() {
	f.c.EmitAll(*f.out)
	f.out.Reset()
}
