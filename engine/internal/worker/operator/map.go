package operator

import (
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/inline"
	"github.com/renoir-go/renoir/engine/internal/worker/leaf/renoir"
)

// Pass hands on its input, without the keys or stamps that its output does not have.
func Pass(c *flow.Context) flow.Operator {
	return flow.Operator{Push: func(b *batch.Batch) { c.Derive(b.Values, nil) }}
}

// Map emits its closure's result for each element.
func Map[T, U any](c *flow.Context) flow.Operator {
	return mappingWith(c, inline.Runner(c, (*inline.Map[T, U]).Run))
}

// MapOrFail is Map for a closure that may return an error.
func MapOrFail[T, U any](c *flow.Context) flow.Operator { return mapping(c, orFail[T, U](c)) }

// orFail returns the operator's closure in a form that fails the job with its error.
func orFail[T, U any](c *flow.Context) func(T) U {
	f := flow.Closure[func(T) (U, error)](c, 0)
	return func(x T) U {
		result, err := f(x)
		c.Check(err)
		return result
	}
}

// MapReplica is Map for a closure that is told its replica.
func MapReplica[T, U any](c *flow.Context) flow.Operator {
	f, replica := flow.Closure[func(renoir.Replica, T) U](c, 0), c.Replica()
	return mapping(c, func(x T) U { return f(replica, x) })
}

func mapping[T, U any](c *flow.Context, f func(T) U) flow.Operator {
	return mappingWith(c, func(l *inline.Map[T, U]) any {
		l.Run(f)
		return nil
	})
}

func mappingWith[T, U any](c *flow.Context, run inline.Func[inline.Map[T, U]]) flow.Operator {
	m := &mapper[T, U]{inline.Map[T, U]{At: &c.At}, run}
	emit := func(n int) { c.Derive(batch.ColumnOf(c.Shape().Value, m.Out[:n]), nil) }
	return flow.Operator{Salvage: emit, Push: func(b *batch.Batch) { emit(len(m.apply(b))) }}
}

// A mapper calls a closure for each element of a batch.
type mapper[T, U any] struct {
	inline.Map[T, U]
	run inline.Func[inline.Map[T, U]]
}

// newMapper returns one for the operator's first closure.
func newMapper[T, U any](c *flow.Context) *mapper[T, U] {
	return &mapper[T, U]{inline.Map[T, U]{At: &c.At}, inline.Runner(c, (*inline.Map[T, U]).Run)}
}

// apply returns the results, which are valid until the next call.
func (m *mapper[T, U]) apply(b *batch.Batch) []U {
	m.In, m.Out = batch.Values[T](&b.Values), batch.Resize(m.Out, b.Len())
	m.run(&m.Map)
	return m.Out
}

// apply returns f's result for each element, in the memory of reuse if that is enough.
func apply[T, U any](c *flow.Context, f func(T) U, b *batch.Batch, reuse []U) []U {
	l := inline.Map[T, U]{At: &c.At, In: batch.Values[T](&b.Values), Out: batch.Resize(reuse, b.Len())}
	l.Run(f)
	return l.Out
}

// Filter emits the elements that its closure accepts.
func Filter[T any](c *flow.Context) flow.Operator {
	m := newMapper[T, bool](c)
	var picks []int32
	emit := func(n int) {
		picks = accepted(m.Out[:n], picks)
		c.Select(picks)
	}
	return flow.Operator{Salvage: emit, Push: func(b *batch.Batch) { emit(len(m.apply(b))) }}
}

// accepted lists the indices of the true verdicts, with no branch to mispredict.
func accepted(verdicts []bool, reuse []int32) []int32 {
	picks, n := batch.Resize(reuse, len(verdicts)), 0
	for i, verdict := range verdicts {
		step := 0
		if verdict {
			step = 1
		}
		picks[n] = int32(i)
		n += step
	}
	return picks[:n]
}

// FilterMap emits the results that its closure accepts.
func FilterMap[T, U any](c *flow.Context) flow.Operator {
	f, out := flow.Closure[func(T) (U, bool)](c, 0), flow.NewEmitter[U](c)
	return flow.Operator{Push: func(b *batch.Batch) {
		for i, x := range batch.Values[T](&b.Values) {
			c.At = i
			if result, ok := f(x); ok {
				out.Emit(result)
			}
		}
	}}
}

// FlatMap emits the elements of the slices that its closure returns.
func FlatMap[T, U any](c *flow.Context) flow.Operator {
	run := inline.Runner(c, (*inline.FlatMap[T, U]).Run)
	l := &inline.FlatMap[T, U]{At: &c.At, Out: flow.NewEmitter[U](c)}
	return flow.Operator{Push: func(b *batch.Batch) {
		l.In = batch.Values[T](&b.Values)
		run(l)
	}}
}

// FlatMapOrFail is FlatMap for a closure that may return an error.
func FlatMapOrFail[T, U any](c *flow.Context) flow.Operator {
	f, out := flow.Closure[func(T) ([]U, error)](c, 0), flow.NewEmitter[U](c)
	return flow.Operator{Push: func(b *batch.Batch) {
		for i, x := range batch.Values[T](&b.Values) {
			c.At = i
			results, err := f(x)
			c.Check(err)
			out.EmitSlice(results)
		}
	}}
}

// FlatMapEmit emits what its closure does.
func FlatMapEmit[T, U any](c *flow.Context) flow.Operator {
	run := inline.Runner(c, (*inline.FlatMapEmit[T, U]).Run)
	l := &inline.FlatMapEmit[T, U]{At: &c.At, Out: flow.NewEmitter[U](c)}
	return flow.Operator{Push: func(b *batch.Batch) {
		l.In = batch.Values[T](&b.Values)
		run(l)
	}}
}

// ForEach calls its closure and emits nothing.
func ForEach[T any](c *flow.Context) flow.Operator {
	f := flow.Closure[func(T)](c, 0)
	return flow.Operator{Push: func(b *batch.Batch) {
		for i, x := range batch.Values[T](&b.Values) {
			c.At = i
			f(x)
		}
	}}
}
