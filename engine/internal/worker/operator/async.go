package operator

import (
	"sync/atomic"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// MapAsync is Map with as many calls at a time as its parameter says. It must head a block.
func MapAsync[T, U any](c *flow.Context) flow.Operator {
	return mappingAsync(c, func(helper *flow.Context) func(T) U { return flow.Closure[func(T) U](helper, 0) })
}

// MapAsyncOrFail is MapAsync for a closure that may return an error.
func MapAsyncOrFail[T, U any](c *flow.Context) flow.Operator { return mappingAsync(c, orFail[T, U]) }

func mappingAsync[T, U any](c *flow.Context, closure func(*flow.Context) func(T) U) flow.Operator {
	return newAsyncMap(c, func(helper *flow.Context) func(*batch.Batch) batch.Column {
		f := closure(helper)
		var results []U
		return func(b *batch.Batch) batch.Column {
			results = apply(helper, f, b, results)
			return batch.ColumnOf(helper.Shape().Value, results)
		}
	})
}

// An asyncMap hands single elements to workers, and emits their results in order.
//
// Only the replica touches the queue. A worker writes one result, sets its done flag, and raises
// the alarm; the replica then emits the results up to the first that is not done. It starts
// no more than a few calls for each worker beyond that one, which bounds both the results that
// wait behind a slow call and the channel of tasks, so that sending on that never blocks.
type asyncMap struct {
	c         *flow.Context
	newWorker func(*flow.Context) func(*batch.Batch) batch.Column
	most      int

	queue      []*asyncBatch
	unfinished int // started, and not yet emitted
	workers    int
	tasks      chan asyncTask
	closed     atomic.Bool
}

type asyncBatch struct {
	input   *batch.Batch // its Mark follows it
	results batch.Column
	done    []atomic.Bool
	emitted int
}

type asyncTask struct {
	*asyncBatch
	at int
}

const tasksPerWorker = 8

func newAsyncMap(c *flow.Context, newWorker func(*flow.Context) func(*batch.Batch) batch.Column) flow.Operator {
	m := &asyncMap{c: c, newWorker: newWorker, most: flow.Params[int](c)}
	return flow.Operator{
		Push:  m.push,
		Alarm: m.emitDone,
		Watermark: func(time int64) {
			if len(m.queue) == 0 {
				c.EmitWatermark(time)
			} else {
				m.queue[len(m.queue)-1].input.Mark = batch.Mark{Set: true, Time: time}
			}
		},
		End: func() {
			m.awaitFewerThan(1)
			m.stopWorkers()
		},
		Close: func() {
			m.closed.Store(true)
			m.stopWorkers()
		},
	}
}

func (m *asyncMap) push(b *batch.Batch) {
	a := &asyncBatch{
		input: m.c.InputShape(0).Empty(), results: batch.NewColumn(m.c.Shape().Value),
		done: make([]atomic.Bool, b.Len()),
	}
	a.input.Append(b)
	a.results.Extend(b.Len())
	m.queue = append(m.queue, a)
	if m.tasks == nil {
		m.tasks = make(chan asyncTask, tasksPerWorker*m.most)
	}
	for at := range b.Len() {
		m.awaitFewerThan(cap(m.tasks))
		m.unfinished++
		if m.workers < min(m.most, m.unfinished) {
			m.startWorker(m.tasks)
		}
		m.tasks <- asyncTask{a, at}
	}
}

func (m *asyncMap) startWorker(tasks <-chan asyncTask) {
	m.workers++
	m.c.Go(func(helper *flow.Context) {
		call := m.newWorker(helper)
		for task := range tasks {
			if m.closed.Load() || helper.Context().Err() != nil {
				return
			}
			one, result := task.element(), task.results.Slice(task.at, task.at+1)
			result.Truncate(0)
			helper.With(&one, func() { result.Append(call(&one)) })
			task.done[task.at].Store(true)
			m.c.Alarm()
		}
	})
}

func (t asyncTask) element() batch.Batch { return t.input.Slice(t.at, t.at+1) }

func (m *asyncMap) stopWorkers() {
	if m.tasks != nil {
		close(m.tasks)
	}
	m.tasks, m.workers = nil, 0
}

func (m *asyncMap) awaitFewerThan(n int) {
	for m.unfinished >= n {
		first := m.queue[0]
		m.c.Await(first.done[first.emitted].Load)
		m.emitDone()
	}
}

func (m *asyncMap) emitDone() {
	for len(m.queue) > 0 {
		a := m.queue[0]
		lo := a.emitted
		for a.emitted < len(a.done) && a.done[a.emitted].Load() {
			a.emitted++
		}
		m.unfinished -= a.emitted - lo
		part := a.input.Slice(lo, a.emitted)
		m.c.With(&part, func() { m.c.Derive(a.results.Slice(lo, a.emitted), nil) })
		if a.emitted < len(a.done) {
			return
		}
		m.queue[0], m.queue = nil, m.queue[1:]
		if a.input.Mark.Set {
			m.c.EmitWatermark(a.input.Mark.Time)
		}
	}
}
