package operator

import (
	"math"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// FirstByKey hands on the first element of each key, as soon as it comes.
func FirstByKey(c *flow.Context) flow.Operator {
	index := state.NewIndex(c.Shape().Key)
	return flow.Operator{
		Push: func(b *batch.Batch) {
			index.Insert(&b.Keys)
			c.Select(index.Added())
		},
		End: index.Reset,
	}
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

// TallyByKey emits a Tally of each key's values, which are tallies or real numbers of any one type.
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
		numbers = asFloats(&b.Values, numbers)
		for i, slot := range slots {
			tallies[slot][0] += numbers[i]
			tallies[slot][1]++
		}
	})
}

// asFloats returns real numbers of any one type, in the memory of reuse if that is enough.
func asFloats(column *batch.Column, reuse []float64) []float64 {
	if column.Type().Real.Kind() == reflect.Float64 {
		return append(reuse[:0], batch.Underlying[float64](column)...)
	}
	floats, numbers := batch.Resize(reuse, column.Len()), column.Reflect()
	for i := range floats {
		floats[i] = asFloat(numbers.Index(i))
	}
	return floats
}

func asFloat(number reflect.Value) float64 {
	switch {
	case number.CanFloat():
		return number.Float()
	case number.CanInt():
		return float64(number.Int())
	}
	return float64(number.Uint())
}

// Mean turns tallies into their means.
func Mean(c *flow.Context) flow.Operator {
	return mapping(c, func(tally Tally) float64 { return tally[0] / tally[1] })
}

// ExtremeByKey keeps each key's first element with the least number, or the greatest if its parameter
// is true. Its closure returns a real number, or a pointer to one that is nil to skip the element.
func ExtremeByKey[T, N any](c *flow.Context) flow.Operator {
	numbers, t := newMapper[T, N](c), batch.TypeOf(c.ClosureType(0).Out(0))
	return keepingExtremes(c, func(b *batch.Batch) batch.Column { return batch.ColumnOf(t, numbers.apply(b)) })
}

func keepingExtremes(c *flow.Context, numbersOf func(*batch.Batch) batch.Column) flow.Operator {
	greatest, index, best := flow.Params[bool](c), state.NewIndex(c.Shape().Key), batch.NewColumn(c.Shape().Value)
	var scores []uint64 // by slot
	var numbered []int32
	keys := batch.NewColumn(c.Shape().Key)
	return flow.Operator{
		Push: func(b *batch.Batch) {
			column := numbersOf(b)
			numbers, elements := column.Reflect(), b.Values.Reflect()
			numbered = numbered[:0]
			for i := range b.Len() {
				if reflect.Indirect(numbers.Index(i)).IsValid() {
					numbered = append(numbered, int32(i))
				}
			}
			keys.Truncate(0)
			keys.Gather(&b.Keys, numbered)
			for n, slot := range index.Insert(&keys) {
				i := int(numbered[n])
				if score := scoreOf(reflect.Indirect(numbers.Index(i)), greatest); int(slot) == len(scores) {
					scores = append(scores, score)
					best.Gather(&b.Values, numbered[n:n+1])
				} else if score > scores[slot] {
					scores[slot] = score
					best.Reflect().Index(int(slot)).Set(elements.Index(i))
				}
			}
		},
		End: func() {
			c.EmitAll(batch.Batch{Keys: index.Keys(), Values: best})
			index.Reset()
			best.Truncate(0)
			scores = scores[:0]
		},
	}
}

// scoreOf is greater for a number that is more extreme, and least for NaN.
func scoreOf(number reflect.Value, greatest bool) (score uint64) {
	const sign = 1 << 63
	switch {
	case number.CanUint():
		score = number.Uint()
	case number.CanInt():
		score = uint64(number.Int()) ^ sign
	case math.IsNaN(number.Float()):
		return 0
	case number.Float() < 0:
		score = ^math.Float64bits(number.Float())
	default:
		score = math.Float64bits(number.Float()) | sign
	}
	if greatest {
		return score
	}
	return ^score
}
