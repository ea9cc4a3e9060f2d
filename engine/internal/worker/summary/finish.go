package summary

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// A finisher merges the partial results of one key after another.
type finisher struct {
	Plan
	c      *flow.Context
	fields []reflect.StructField // of a partial result
	merges []func(to, from unsafe.Pointer)
	piles  []*pile // by part, for the lists

	// The last of out's keys is the open one, and total its partial result so far.
	out   *batch.Batch
	total batch.Column
}

// Finish returns the operator that takes partial results, and emits each key's row, in the order of the keys.
func Finish(c *flow.Context) flow.Operator {
	in := c.InputShape(0)
	f := &finisher{Plan: flow.Params[Plan](c), c: c, out: c.Shape().Empty(), total: batch.NewColumn(in.Value)}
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
		return func(_, from unsafe.Pointer) { f.piles[part].add(reflect.NewAt(t, from).Elem()) }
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
			f.out.Keys.Gather(&b.Keys, []int32{int32(i)})
			f.total.Extend(1)
		}
		for part, merge := range f.merges {
			offset := f.fields[part].Offset
			merge(unsafe.Add(f.total.Pointer(0), offset), unsafe.Add(b.Values.Pointer(i), offset))
		}
	}
}

// closeKey makes the row of the open key, if there is one.
func (f *finisher) closeKey() {
	if f.total.Len() == 0 {
		return
	}
	for _, p := range f.piles {
		if p != nil {
			p.finish()
		}
	}
	row := reflect.NewAt(f.c.Shape().Value.Real, f.out.Values.Extend(1)).Elem()
	for _, o := range f.Outputs {
		field := row.Field(o.Field)
		field = reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem() // it may be lower-case
		if result, known := f.result(o); !store(field, result, known) {
			f.failToFit(row.Type().Field(o.Field), result, row)
		}
	}
	for _, p := range f.piles {
		if p != nil {
			p.reset()
		}
	}
	f.total.Clear()
	if f.out.Len() >= f.c.BatchSize() {
		f.emit()
	}
}

func (f *finisher) emit() {
	f.c.EmitAll(*f.out)
	f.out.Reset()
}

// result returns an output's value, and whether there was anything to summarize.
// If not, the value is for a field that is a float.
func (f *finisher) result(o Output) (v reflect.Value, known bool) {
	if o.Function == Copy {
		t, offset := keyPart(f.out.Keys.Type().Real, o.From, len(f.Keys))
		key := reflect.NewAt(t, unsafe.Add(f.out.Keys.Pointer(f.out.Len()-1), offset)).Elem()
		if f.Keys[o.From].Nullable {
			return key.Field(1), key.Field(0).Bool()
		}
		return key, true
	}
	at := unsafe.Add(f.total.Pointer(0), f.fields[o.From].Offset)
	if o.Function == Pick {
		optional := reflect.NewAt(f.fields[o.From].Type, at).Elem()
		if !optional.Field(0).Bool() {
			return reflect.ValueOf(math.NaN()), false
		}
		return optional.Field(1), true
	}
	number, known := f.number(o, at)
	return reflect.ValueOf(number), known
}

// number returns an int64, a uint64 or a float64.
func (f *finisher) number(o Output, at unsafe.Pointer) (number any, known bool) {
	switch p := f.piles[o.From]; {
	case o.Function == Count:
		return *(*int64)(at), *(*int64)(at) > 0
	case o.Function == Distinct:
		return int64(p.distinct), p.count > 0
	case o.Function == Quantile && p.count > 0:
		return p.quantiles[slices.Index(p.fractions, o.Fraction)], true
	case o.Function == Deviation && (*spread)(at).count > 1:
		return math.Sqrt((*spread)(at).squares / ((*spread)(at).count - 1)), true
	case o.Function == Quantile || o.Function == Deviation:
		return math.NaN(), false
	}
	if f.Parts[o.From].Kind == FloatSum {
		sum := (*floatSum)(at)
		if o.Function == Mean {
			return sum.total() / sum.count, sum.count > 0
		}
		return sum.total(), sum.count > 0
	}
	switch sum := (*integerSum)(at); o.Function {
	case Mean:
		return sum.mean(), sum.count > 0
	case Checksum:
		return sum.low, sum.count > 0
	default:
		return sum.exact(), sum.count > 0
	}
}

// store sets a zero field, whose type was checked at the call, and reports whether the value fits it.
func store(field, v reflect.Value, known bool) bool {
	switch {
	case field.Kind() == reflect.Pointer && known:
		field.Set(reflect.New(field.Type().Elem()))
		return store(field.Elem(), v, true)
	case field.CanFloat() && v.CanFloat(): // Convert would allocate
		field.SetFloat(v.Float())
	case field.CanInt() && v.CanInt() && known:
		field.SetInt(v.Int())
		return field.Int() == v.Int()
	case field.CanFloat():
		field.SetFloat(v.Convert(reflect.TypeFor[float64]()).Float())
	case !known:
	case (field.CanInt() || field.CanUint()) && v.CanFloat(): // the mean of durations, or a sum beyond 64 bits
		x := math.Round(v.Float())
		return math.Abs(x) < 1<<63 && store(field, reflect.ValueOf(int64(x)), true)
	case field.CanInt() || field.CanUint():
		field.Set(v.Convert(field.Type()))
		return field.Convert(v.Type()).Equal(v) && isNegative(field) == isNegative(v)
	default:
		field.Set(v.Convert(field.Type()))
	}
	return true
}

func isNegative(v reflect.Value) bool { return v.CanInt() && v.Int() < 0 }

func (f *finisher) failToFit(field reflect.StructField, v, row reflect.Value) {
	whose := ""
	for _, o := range f.Outputs {
		if key, known := f.result(o); o.Function == Copy && known {
			whose += fmt.Sprintf(" for %s %s", row.Type().Field(o.Field).Name, flow.Show(key))
		}
	}
	f.c.At = flow.None
	f.c.Fail(fmt.Errorf("%s is %v%s, which does not fit in its type, %s", field.Name, v, whose, field.Type))
}
