package operator

import (
	"context"
	"math"
	"reflect"
	"sync"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/leaf/renoir"
)

// Seq emits what its closure yields.
func Seq[T any](c *flow.Context) flow.Operator {
	return pulling(c, 0, func(_ context.Context, helper *flow.Context, yield func(T) bool) {
		flow.Closure[func(func(T) bool)](helper, 0)(func(x T) bool { return yield(x) && !isClosed(c.Draining()) })
	})
}

// Live emits what its closure does. An element is in the stream exactly if emit has returned true for it.
func Live[T any](c *flow.Context) flow.Operator {
	const timeToReturn = time.Second
	return pulling(c, timeToReturn, func(_ context.Context, helper *flow.Context, yield func(T) bool) {
		produce := flow.Closure[func(renoir.Replica, func(T) bool)](helper, 0)
		produce(helper.Replica(), func(x T) bool { return !isClosed(c.Draining()) && yield(x) })
	})
}

// Chan returns a source, for the session, of what a channel delivers until it is closed.
func Chan(channel reflect.Value) flow.Constructor {
	return func(c *flow.Context) flow.Operator {
		return pulling(c, math.MaxInt64, func(ctx context.Context, _ *flow.Context, yield func(any) bool) {
			cases := []reflect.SelectCase{
				{Dir: reflect.SelectRecv, Chan: channel},
				{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(ctx.Done())},
				{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(c.Draining())},
			}
			for ctx.Err() == nil && !isClosed(c.Draining()) {
				chosen, value, received := reflect.Select(cases)
				if chosen == 0 && (!received || !yield(value.Interface())) {
					return
				}
			}
			// What was sent before the job was asked to end still counts.
			for left := channel.Len(); left > 0 && ctx.Err() == nil; left-- {
				if value, received := channel.TryRecv(); !received || !yield(value.Interface()) {
					return
				}
			}
		})
	}
}

func isClosed(ch <-chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}

// A handover takes elements from a producer that may block to its replica, which must not: that has to send
// what it has when it is due, and to notice when nobody wants more.
//
// The producer runs on a goroutine of its own and appends under the mutex. The replica takes all that
// is there whenever it is free, so a slow producer's elements go on at once and a fast one's in bulk.
// The producer waits when a batch is full, and so is never more than two batches ahead.
// With batches of one it waits until the element has been dealt with, and so takes none that a Limit will not need.
type handover struct {
	mu           sync.Mutex
	count, limit int
	ended        bool
	timeout      time.Duration // for the producer to end, once the job drains
	timer        *time.Timer   // nil until then
	room         chan struct{} // closed when a full batch is taken
	withheld     chan struct{} // the room after a single element, which the next take closes
}

// pulling returns a source of what produce yields.
// If the job drains, it waits for produce to end, but only up to timeout.
func pulling[T any](
	c *flow.Context, timeout time.Duration, produce func(ctx context.Context, helper *flow.Context, yield func(T) bool),
) flow.Operator {
	ctx, cancel := context.WithCancel(c.Context())
	clone := flow.Copier[T](c.Shape().Value)
	return flow.Operator{Close: cancel, Drains: true, Run: func() {
		var pending, taken []T
		h := &handover{limit: c.BatchSize(), room: make(chan struct{}), timeout: timeout}
		defer h.stopTimer()
		c.Go(func(helper *flow.Context) {
			produce(ctx, helper, func(x T) bool {
				x = clone(x)
				return h.put(ctx, c, func() { pending = append(pending, x) })
			})
			h.end(c)
		})
		for h.take(c, func() { pending, taken = taken[:0], pending }) {
			c.Derive(batch.ColumnOf(c.Shape().Value, taken), nil)
		}
	}}
}

// put reports whether more is wanted.
func (h *handover) put(ctx context.Context, c *flow.Context, add func()) bool {
	h.mu.Lock()
	if h.ended || ctx.Err() != nil {
		h.mu.Unlock()
		return false
	}
	add()
	h.count++
	first, full, room := h.count == 1, h.count >= h.limit, h.room
	h.mu.Unlock()
	if first {
		c.Wake()
	}
	if full {
		select {
		case <-room:
		case <-ctx.Done():
			return false
		}
	}
	return true
}

func (h *handover) end(c *flow.Context) {
	h.mu.Lock()
	h.ended = true
	h.mu.Unlock()
	c.Wake()
}

// take waits for elements and calls swap, or else reports that the producer has ended.
func (h *handover) take(c *flow.Context, swap func()) (taken bool) {
	if h.withheld != nil {
		close(h.withheld)
		h.withheld = nil
	}
	c.Await(func() bool {
		h.mu.Lock()
		defer h.mu.Unlock()
		taken = h.count > 0
		if taken {
			swap()
			if h.limit == 1 {
				h.withheld, h.room = h.room, make(chan struct{})
			} else if h.count >= h.limit {
				close(h.room)
				h.room = make(chan struct{})
			}
			h.count, h.limit = 0, c.BatchSize()
		}
		if h.timer == nil && isClosed(c.Draining()) {
			h.timer = time.AfterFunc(h.timeout, func() { h.end(c) })
		}
		return taken || h.ended
	})
	return taken
}

func (h *handover) stopTimer() {
	if h.timer != nil {
		h.timer.Stop()
	}
}

// SendTo returns a sink, for the session, that sends copies of its elements to a channel and then calls end.
func SendTo(channel reflect.Value, end func()) flow.Constructor {
	return func(c *flow.Context) flow.Operator {
		cases := []reflect.SelectCase{
			{Dir: reflect.SelectSend, Chan: channel},
			{Dir: reflect.SelectRecv, Chan: reflect.ValueOf(c.Context().Done())},
		}
		own := c.Shape().New()
		return flow.Operator{
			// It has a block to itself and emits nothing, so it holds nothing back by blocking.
			Push: func(b *batch.Batch) {
				own.CopyOf(b)
				for i := 0; i < own.Len() && c.Context().Err() == nil; i++ {
					cases[0].Send = own.Values.Reflect().Index(i)
					reflect.Select(cases)
				}
			},
			End: end,
		}
	}
}
