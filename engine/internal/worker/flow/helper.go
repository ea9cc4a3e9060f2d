package flow

import "github.com/renoir-go/renoir/engine/internal/worker/batch"

// With calls work as if b had been pushed: At counts its elements, and Derive takes its keys and stamps.
func (c *Context) With(b *batch.Batch, work func()) {
	input, at := c.input, c.At
	c.input, c.At = b, None
	work() // after a panic, the failure needs b
	c.input, c.At = input, at
}

// Go runs closures on another goroutine, whose panic fails the job. That goroutine gets a Context of
// its own, for all but emitting and waiting. It should end when Context does, or when the operator is closed.
func (c *Context) Go(run func(helper *Context)) {
	j, r := c.job, c.replica
	// Its failure names the rounds that it started in, wherever the replica has got to since.
	frozen := &replica{
		job: j, block: r.block, index: r.index, entered: r.entered, rounds: append([]int(nil), r.rounds...),
	}
	helper := &Context{At: None, job: j, replica: frozen, id: c.id, node: c.node}
	frozen.active = helper
	j.running.Add(1) // the job has not stalled while the replica waits for it
	j.spawn(func() {
		defer j.idle()
		defer frozen.catch()
		run(helper)
		frozen.ended = true
	})
}

// Alarm may be called from any goroutine, and has the operator's Alarm reaction called soon.
func (c *Context) Alarm() {
	c.replica.alarm.Store(true)
	c.replica.wake()
}
