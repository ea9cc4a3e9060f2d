package operator

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/inline"
	"github.com/renoir-go/renoir/engine/internal/worker/leaf/renoir"
)

// WindowCount emits the number of each window's values, as an int.
func WindowCount[V any](c *flow.Context) flow.Operator {
	return windowing[V](c, func() accumulator { return &counter{typ: c.Shape().Value} })
}

type counter struct {
	typ   *batch.Type
	count [1]int
}

func (a *counter) add(b *batch.Batch) { a.count[0] += b.Len() }
func (a *counter) result(batch.Column, renoir.Span) batch.Column {
	return batch.ColumnOf(a.typ, a.count[:])
}

// WindowSum emits the sum of what its closure returns for each window's
// values: numbers, or pointers to them that may be nil.
func WindowSum[V, N any](c *flow.Context) flow.Operator {
	value, t := flow.Closure[func(V) N](c, 0), batch.TypeOf(c.ClosureType(0).Out(0))
	var numbers []N
	return windowing[V](c, addingWindows(c, func(b *batch.Batch) batch.Column {
		numbers = apply(c, value, b, numbers)
		return batch.ColumnOf(t, numbers)
	}))
}

// A windowSums holds what the adders of all windows share.
type windowSums struct {
	c         *flow.Context
	numbersOf func(*batch.Batch) batch.Column
	wideType  *batch.Type
	integers  []int64
	floats    []float64
}

func addingWindows(c *flow.Context, numbersOf func(*batch.Batch) batch.Column) func() accumulator {
	shared := &windowSums{c: c, numbersOf: numbersOf, wideType: batch.TypeOf(WideType(c.Shape().Value.Real))}
	return func() accumulator { return &adder{windowSums: shared} }
}

type adder struct {
	*windowSums
	integer int128
	number  complex128
}

func (a *adder) add(b *batch.Batch) {
	switch numbers := a.numbersOf(b); a.wideType.Real.Kind() {
	case reflect.Float64:
		for _, term := range widen(&numbers, &a.floats) {
			a.number += complex(term, 0)
		}
	case reflect.Complex128:
		for i := range numbers.Len() {
			a.number += complexAt(&numbers, i)
		}
	default:
		for _, term := range widen(&numbers, &a.integers) {
			a.integer.add(term)
		}
	}
}

func (a *adder) result(key batch.Column, _ renoir.Span) batch.Column {
	total, fits := a.integer.int64()
	switch kind := a.wideType.Real.Kind(); {
	case kind == reflect.Float64:
		return narrow(a.c, key, batch.FromUnderlying(a.wideType, []float64{real(a.number)}))
	case kind == reflect.Complex128:
		return narrow(a.c, key, batch.FromUnderlying(a.wideType, []complex128{a.number}))
	case kind == reflect.Int64 && !fits:
		failSum(a.c, key)
	}
	return narrow(a.c, key, batch.FromUnderlying(a.wideType, []int64{total}))
}

// WindowFirst emits each window's first value.
func WindowFirst[V any](c *flow.Context) flow.Operator {
	return windowing[V](c, func() accumulator { return &picker{batch.NewColumn(c.Shape().Value), false} })
}

// WindowLast emits each window's last value.
func WindowLast[V any](c *flow.Context) flow.Operator {
	return windowing[V](c, func() accumulator { return &picker{batch.NewColumn(c.Shape().Value), true} })
}

type picker struct {
	picked batch.Column
	last   bool
}

func (a *picker) add(b *batch.Batch) {
	if a.last {
		a.picked.Truncate(0)
		a.picked.Append(b.Values.Slice(b.Len()-1, b.Len()))
	} else if a.picked.Len() == 0 {
		a.picked.Append(b.Values.Slice(0, 1))
	}
}

func (a *picker) result(batch.Column, renoir.Span) batch.Column { return a.picked }

// WindowMin emits the first of each window's least values, in its closure's order.
func WindowMin[V any](c *flow.Context) flow.Operator {
	compare := flow.Closure[func(V, V) int](c, 0)
	return windowBest(c, func(value, best V) bool { return compare(value, best) < 0 })
}

// WindowMax emits the first of each window's greatest values, in its closure's order.
func WindowMax[V any](c *flow.Context) flow.Operator {
	compare := flow.Closure[func(V, V) int](c, 0)
	return windowBest(c, func(value, best V) bool { return compare(value, best) > 0 })
}

func windowBest[V any](c *flow.Context, beats func(value, best V) bool) flow.Operator {
	return windowing[V](c, func() accumulator {
		var best []V
		return &accumulation{
			&best,
			func(b *batch.Batch) {
				for i, value := range batch.Values[V](&b.Values) {
					c.At = i
					if best == nil || beats(value, best[0]) {
						best = append(best[:0], value)
					}
				}
			},
			func(renoir.Span) batch.Column { return batch.ColumnOf(c.Shape().Value, best) },
		}
	})
}

// An accumulation is an accumulator made of two functions.
type accumulation struct {
	content  any // points to what they gather
	onAdd    func(*batch.Batch)
	onResult func(renoir.Span) batch.Column
}

func (a *accumulation) add(b *batch.Batch)                                   { a.onAdd(b) }
func (a *accumulation) result(_ batch.Column, span renoir.Span) batch.Column { return a.onResult(span) }

// WindowFold folds each window's values into a copy of its initial value.
func WindowFold[A, V any](c *flow.Context) flow.Operator {
	return windowFolding[A, V](c, func(_ renoir.Span, acc A) A { return acc })
}

// WindowFoldMap is WindowFold, but emits its second closure's result for the window's span and the fold.
func WindowFoldMap[A, V, U any](c *flow.Context) flow.Operator {
	return windowFolding[A, V](c, flow.Closure[func(renoir.Span, A) U](c, 1))
}

func windowFolding[A, V, U any](c *flow.Context, finish func(renoir.Span, A) U) flow.Operator {
	fold, init := flow.Closure[func(*A, V)](c, 0), flow.Init[A](c, 0)
	return windowing[V](c, func() accumulator {
		acc := init()
		return &accumulation{
			&acc,
			func(b *batch.Batch) {
				(&inline.Fold[A, V]{At: &c.At, In: batch.Values[V](&b.Values), Acc: &acc}).Run(fold)
			},
			func(span renoir.Span) batch.Column { return batch.ColumnOf(c.Shape().Value, []U{finish(span, acc)}) },
		}
	})
}

// WindowMap emits its closure's result for each window's span and values. The slice is the closure's to keep or change.
func WindowMap[V, U any](c *flow.Context) flow.Operator {
	f := flow.Closure[func(renoir.Span, []V) U](c, 0)
	return windowing[V](c, func() accumulator {
		var values []V
		return &accumulation{
			&values,
			func(b *batch.Batch) { values = append(values, batch.Values[V](&b.Values)...) },
			func(span renoir.Span) batch.Column { return batch.ColumnOf(c.Shape().Value, []U{f(span, values)}) },
		}
	})
}
