package operator

import (
	"cmp"
	"math"
	"reflect"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// FirstByKey hands on the first element of each key: as soon as it comes, unless its key does not fit in memory.
func FirstByKey(c *flow.Context) flow.Operator {
	index, leeway := state.NewIndex(c.Shape().Key), c.Leeway()
	s := &spiller{index: index, bytes: index.Bytes, end: index.Reset, free: index.Free, partial: leeway.Partial}
	s.pass = c.Emit
	s.numbering = leeway.Ordered && !leeway.Partial && !leeway.Live && !c.Shape().Stamped
	if !s.numbering {
		s.pinned = whyPinned(c)
	}
	// The elements that were put off all came after those that were not, and are sorted back into their order.
	sorter, firsts := c.NewSorter(c.Shape(), state.ByStamp), c.Shape().Empty()
	s.push = func(b *batch.Batch) {
		index.Insert(&b.Keys)
		if s.numbering && s.level > 0 {
			firsts.Reset()
			firsts.Gather(b, index.Added())
			sorter.Add(firsts)
		} else {
			c.Select(index.Added())
		}
	}
	op := s.operator(c)
	op.End = func() {
		s.finish()
		sorter.Drain(batch.EndOfTime, func(b *batch.Batch) { c.Emit(&batch.Batch{Keys: b.Keys, Values: b.Values}) })
	}
	return op
}

// FilterKeyed emits the keys and values that its closure accepts.
func FilterKeyed[K, V any](c *flow.Context) flow.Operator {
	accept := flow.Closure[func(K, V) bool](c, 0)
	var picks []int32
	return flow.Operator{Push: func(b *batch.Batch) {
		keys := batch.Values[K](&b.Keys)
		picks = picks[:0]
		for i, value := range batch.Values[V](&b.Values) {
			c.At = i
			if accept(keys[i], value) {
				picks = append(picks, int32(i))
			}
		}
		c.Select(picks)
	}}
}

// FlatMapKeyedEmit emits what its closure does for each key and value, with the key.
func FlatMapKeyedEmit[K, V, U any](c *flow.Context) flow.Operator {
	f, emit := flow.Closure[func(K, V, func(U))](c, 0), flow.NewEmitter[U](c).Copying()
	return flow.Operator{Push: func(b *batch.Batch) {
		keys := batch.Values[K](&b.Keys)
		for i, value := range batch.Values[V](&b.Values) {
			c.At = i
			f(keys[i], value, emit)
		}
	}}
}

// A Tally is a sum and the count of its terms.
type Tally = [2]float64

// TallyByKey emits a Tally of each key's values: tallies, real numbers, or pointers to those that may be nil.
func TallyByKey(c *flow.Context) flow.Operator {
	t := state.NewTable[Tally](c.Shape().Key)
	var numbers []float64
	return aggregating(c, t, func(b *batch.Batch, slots []int32) {
		tallies := state.ValuesOf[Tally](t)
		if b.Values.Type().Real == reflect.TypeFor[Tally]() {
			for i, tally := range batch.Values[Tally](&b.Values) {
				tallies[slots[i]][0] += tally[0]
				tallies[slots[i]][1] += tally[1]
			}
			return
		}
		pointers := !b.Values.Type().Flat()
		for i, number := range widen(&b.Values, &numbers) {
			if !pointers || batch.Underlying[unsafe.Pointer](&b.Values)[i] != nil {
				tallies[slots[i]][0] += number
				tallies[slots[i]][1]++
			}
		}
	})
}

// Mean turns tallies into their means.
func Mean(c *flow.Context) flow.Operator {
	return mapping(c, func(tally Tally) float64 { return tally[0] / tally[1] })
}

// ExtremeByKey keeps each key's first element with the least value, or the greatest if its parameter
// is true. Its closure returns a real number, a string or a time, or a pointer to one that may be nil.
func ExtremeByKey[T, N any](c *flow.Context) flow.Operator {
	numbers, t := newMapper[T, N](c), batch.TypeOf(c.ClosureType(0).Out(0))
	return keepingExtremes(c, func(b *batch.Batch) batch.Column { return batch.ColumnOf(t, numbers.apply(b)) })
}

func keepingExtremes(c *flow.Context, numbersOf func(*batch.Batch) batch.Column) flow.Operator {
	greatest := flow.Params[bool](c)
	t := &state.Table{Index: state.NewIndex(c.Shape().Key), Values: batch.NewColumn(c.Shape().Value)}
	var ranks []rank // by slot
	s := aggregate(c, t, func(b *batch.Batch, slots []int32) {
		column := numbersOf(b)
		numbers, elements, best := column.Reflect(), b.Values.Reflect(), t.Values.Reflect()
		ranks = append(ranks[:t.Len()-len(t.Added())], make([]rank, len(t.Added()))...)
		if t.Len() >= state.ManyKeys {
			all := batch.FromUnderlying(rankType, ranks)
			all.PrefetchAt(slots)
		}
		for i, slot := range slots {
			if r := rankOf(reflect.Indirect(numbers.Index(i))); r.beats(ranks[slot], greatest) {
				ranks[slot] = r
				best.Index(int(slot)).Set(elements.Index(i))
			}
		}
	})
	s.restore = func(b *batch.Batch) { c.With(b, func() { s.push(b) }) } // which finds their ranks again
	return s.operator(c)
}

// A rank orders values of one type.
type rank struct {
	// class is greatest for an ordinary value. Below that comes NaN, then nil, then the zero rank.
	class  uint8
	nanos  int32
	number uint64
	text   string
}

var rankType = batch.TypeOf(reflect.TypeFor[rank]())

func (r rank) beats(other rank, greatest bool) bool {
	if r.class != other.class {
		return r.class > other.class
	}
	if r.number != other.number {
		return r.number > other.number == greatest
	}
	order := cmp.Or(cmp.Compare(r.nanos, other.nanos), cmp.Compare(r.text, other.text))
	return greatest && order > 0 || !greatest && order < 0
}

func rankOf(v reflect.Value) rank {
	const null, nan, ordinary, sign = 1, 2, 3, 1 << 63
	r := rank{class: ordinary}
	switch {
	case !v.IsValid():
		r.class = null
	case v.Kind() == reflect.String:
		r.text = v.String()
	case v.Kind() == reflect.Struct:
		t, _ := reflect.TypeAssert[time.Time](v)
		r.number, r.nanos = uint64(t.Unix())^sign, int32(t.Nanosecond())
	case v.CanUint():
		r.number = v.Uint()
	case v.CanInt():
		r.number = uint64(v.Int()) ^ sign
	case math.IsNaN(v.Float()):
		r.class = nan
	case v.Float() < 0:
		r.number = ^math.Float64bits(v.Float())
	default:
		r.number = math.Float64bits(v.Float()) | sign
	}
	return r
}
