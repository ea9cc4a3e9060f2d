package flow

import (
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

// Drain makes this host's sources end as if they had no more elements, and its outermost
// loops after their rounds. The job then comes to its usual end.
func (j *Job) Drain() {
	if j.drained.Swap(true) {
		return
	}
	close(j.draining)
	for _, r := range j.replicas {
		r.wake()
	}
}

// Draining is closed when the operator is a source that should end.
func (c *Context) Draining() <-chan struct{} {
	if !c.node.Drains {
		return nil
	}
	return c.job.draining
}

// drainIfAsked must be called between a source's batches. The replica leaves when it next attends.
func (c *Context) drainIfAsked() {
	if c.node.Drains && !c.operator.Drains && !c.drained && c.job.drained.Load() {
		c.drained = true // Finish emits what the source has gathered
		c.Finish()
	}
}

// silence is how long a source may take to notice that the job drains, before another goroutine ends its output.
const silence = 200 * time.Millisecond

// DrainIfSilent is for a source whose closure keeps the replica's goroutine, and holds turn while it emits. Such a
// source would otherwise learn of Drain only from its next batch.
// The result must be called when the closure has returned.
func (c *Context) DrainIfSilent(turn sync.Locker) (returned func()) {
	if !c.node.Drains || len(c.replica.loops) > 0 {
		return func() {}
	}
	over := make(chan struct{})
	c.job.spawn(func() {
		select {
		case <-c.job.draining:
		case <-over:
			return
		}
		select {
		case <-time.After(silence):
			c.finishInstead(turn, over)
		case <-over:
		}
	})
	return func() {
		turn.Lock()
		defer turn.Unlock()
		close(over)
	}
}

// finishInstead does the rest of a replica's work, whose own goroutine is waiting in a closure.
func (c *Context) finishInstead(turn sync.Locker, over <-chan struct{}) {
	var held []reflect.Value
	if b := c.bound; b != nil {
		b.holders.Lock()
		defer b.holders.Unlock()
		held = b.held
	}
	turn.Lock()
	defer turn.Unlock()
	select {
	case <-over:
		return
	default:
	}
	r := c.replica
	defer func() {
		r.active = c
		r.attention.Store(true) // so that the closure leaves, if it emits again
		r.endTurns(allTurns)
	}()
	defer r.catch()
	c.drained = true // or the first batch would be the last
	c.flushEmitters()
	for some := range slices.Chunk(held, c.node.BatchSize) {
		values := reflect.Append(reflect.Zero(reflect.SliceOf(c.Shape().Value.Real)), some...)
		c.Derive(batch.Wrap(c.Shape().Value, values), nil)
	}
	c.Finish()
	r.ended = true
}
