package flow

import (
	"errors"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

// A consumer takes a node's output: the next stage of the block, or a sender.
type consumer interface {
	push(*batch.Batch)
	watermark(time int64)
	end()
	// prune reports whether it wants nothing more.
	prune() bool
}

type output struct {
	to      consumer
	number  int
	copy    bool
	scratch *batch.Batch
}

// Emit lends a batch to the operators that follow. It does not return if the
// job has stopped, or if nothing that the replica makes is wanted any more.
func (c *Context) Emit(b *batch.Batch) { c.EmitTo(0, b) }

// EmitTo is Emit for an operator with several outputs.
func (c *Context) EmitTo(number int, b *batch.Batch) {
	c.checkActive()
	r := c.replica
	if b.Len() > 0 && !c.finished {
		for i := range c.outputs {
			if out := &c.outputs[i]; out.number == number {
				out.to.push(out.isolate(c.Shape(), b))
				r.active = c
			}
		}
	}
	if len(c.node.Inputs) == 0 {
		r.in.Add(int64(b.Len()))
		c.adjustPace()
		c.drainIfAsked()
	}
	r.attend()
}

func (out *output) isolate(shape *batch.Shape, b *batch.Batch) *batch.Batch {
	if !out.copy {
		return b
	}
	if out.scratch == nil {
		out.scratch = shape.New()
	}
	out.scratch.CopyOf(b)
	return out.scratch
}

// EmitAll emits any number of elements, a batch at a time.
func (c *Context) EmitAll(all batch.Batch) {
	for lo := 0; lo < all.Len(); lo += c.derived.Len() {
		c.derived = all.Slice(lo, min(all.Len(), lo+c.BatchSize()))
		c.Emit(&c.derived)
	}
}

// Select emits the elements of the pushed batch that picks lists, in rising order and each at most once.
func (c *Context) Select(picks []int32) {
	if len(picks) == c.input.Len() {
		c.Emit(c.input)
		return
	}
	b := c.gathering()
	b.Gather(c.input, picks)
	c.Emit(b)
}

func (c *Context) gathering() *batch.Batch {
	if c.gathered == nil {
		c.gathered = c.Shape().New()
	}
	c.gathered.Reset()
	return c.gathered
}

// Derive emits values that were made from the pushed batch. If the output has keys or
// stamps, value i takes those of element origins[i], or of element i if origins is nil.
func (c *Context) Derive(values batch.Column, origins []int32) {
	shape := c.Shape()
	c.derived = batch.Batch{Values: values}
	switch {
	case shape.Key == nil && !shape.Stamped:
	case origins == nil:
		if shape.Key != nil {
			c.derived.Keys = c.input.Keys
		}
		if shape.Stamped {
			c.derived.Stamps = c.input.Stamps
		}
	default:
		own := c.gathering()
		own.Keys.Gather(&c.input.Keys, origins)
		if shape.Stamped {
			for _, origin := range origins {
				own.Stamps = append(own.Stamps, c.input.Stamps[origin])
			}
		}
		c.derived.Keys, c.derived.Stamps = own.Keys, own.Stamps
	}
	c.Emit(&c.derived)
}

// EmitWatermark promises that later elements have stamps from time on.
func (c *Context) EmitWatermark(time int64) {
	c.flushEmitters()
	if c.Shape().Stamped && !c.finished {
		for _, out := range c.outputs {
			out.to.watermark(time)
			c.replica.active = c
		}
	}
}

// Copier returns a function that makes deep copies of values of type t, held as T.
func Copier[T any](t *batch.Type) func(T) T {
	if clone := batch.Copier[T](t); clone != nil {
		return clone
	}
	return func(value T) T { return value }
}

func (c *Context) flushEmitters() {
	for _, flush := range c.settle {
		flush()
	}
}

var errRecovered = errors.New("its function panicked, and an earlier operator's function recovered the panic")

// checkActive notices a later stage that was left by a panic, and so has lost elements.
func (c *Context) checkActive() {
	if active := c.replica.active; active != c {
		active.Fail(errRecovered)
	}
}

// call runs one of the operator's reactions other than Push.
func (c *Context) call(react func()) {
	if react != nil && !c.finished {
		c.replica.active, c.At = c, None
		react()
		c.checkActive()
		c.flushEmitters()
	}
}

func (c *Context) push(b *batch.Batch) {
	if c.finished || b.Len() == 0 || c.operator.Push == nil {
		return
	}
	c.beforeEffect()
	c.replica.active, c.input, c.At = c, b, None
	c.operator.Push(b)
	c.checkActive()
	c.flushEmitters()
	c.input = nil
}

func (c *Context) watermark(time int64) {
	if react := c.operator.Watermark; react != nil {
		c.call(func() { react(time) })
	} else {
		c.EmitWatermark(time)
	}
}

func (c *Context) end() {
	if c.operator.End != nil {
		c.beforeEffect()
	}
	c.call(c.operator.End)
	if !c.finished && !c.node.Exits {
		c.endOutputs()
	}
}

func (c *Context) endOutputs() {
	active := c.replica.active
	for _, out := range c.outputs {
		out.to.end()
	}
	c.replica.active = active
	if c.node.Sink {
		c.job.sinkEnded()
	}
}

func (c *Context) leaveLoop() {
	c.call(c.operator.Leave)
	if c.node.Exits {
		c.endOutputs()
	}
}

func (c *Context) prune() bool {
	unwanted := !c.node.Sink
	for _, out := range c.outputs {
		unwanted = out.to.prune() && unwanted
	}
	c.finished = c.finished || unwanted
	return c.finished
}
