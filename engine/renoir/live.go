package renoir

import (
	"reflect"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
)

// Seq returns what a func(yield func(T) bool), such as an iter.Seq[T], yields on one replica. The function
// may wait between elements, and need never end, but it must return when yield returns false.
//
//	naturals := renoir.Seq(func(yield func(int) bool) {
//		for n := 0; yield(n); n++ {
//		}
//	})
//	naturals.Limit(3) // 0 1 2
func Seq(seq any, options ...Option) *Stream {
	c := newCall("Seq")
	c.options(options)
	fn, _ := c.function(seq, "func(func(T) bool)")
	n := c.source(op.Seq, c.element("T"), "T")
	n.Funcs, n.Replication, n.Endless = []reflect.Value{fn}, plan.One, true
	return newStream(n)
}

// Live is Generate for a stream that may never end. Each replica calls a func(r Replica, emit func(T) bool), which
// may wait between elements.
// When the job is stopping, emit takes no more and returns false, and the function should return.
// After AddTimestamps each replica has a watermark of its own, and a window closes when all have passed it.
//
//	renoir.Live(func(r renoir.Replica, emit func(Reading) bool) {
//		for emit(measure(r.Index)) {
//			time.Sleep(time.Second)
//		}
//	})
func Live(produce any) *Stream {
	c := newCall("Live")
	fn, _ := c.function(produce, "func(Replica, func(T) bool)")
	n := c.source(op.Live, c.element("T"), "T")
	n.Funcs, n.Ordered, n.Endless = []reflect.Value{fn}, false, true
	return newStream(n)
}

// Chan returns what a chan T or <-chan T delivers until it is closed, on one replica. Each job takes
// elements from the channel for good, and one that stops early may have taken more than it used.
//
//	events := make(chan Event)
//	go listen(events)
//	display.Watch(renoir.Chan(events))
func Chan(ch any, options ...Option) *Stream {
	c := newCall("Chan")
	c.options(options)
	channel := reflect.ValueOf(ch)
	if channel.Kind() != reflect.Chan || channel.Type().ChanDir()&reflect.RecvDir == 0 {
		c.refuse("takes a channel to receive from; this is %s", c.describe(ch))
	}
	c.refuseNil(channel)
	c.types["T"] = channel.Type().Elem()
	n := c.source(nil, c.element("T"))
	n.Local, n.Replication, n.Endless, n.Effects = operator.Chan(channel), plan.One, true, true
	n.Holds = []reflect.Value{channel}
	return newStream(n)
}

func (c *call) refuseNil(channel reflect.Value) {
	if channel.IsNil() {
		c.refuse("would wait for ever on a nil channel; make one first")
	}
}

// CollectChan runs the stream and sends its elements to a chan T or chan<- T, as they come. It returns when
// all have been taken, so another goroutine must receive them. It closes the channel, also if the job fails.
//
//	results := make(chan int)
//	go squares.CollectChan(results)
//	for n := range results {
//		fmt.Println(n)
//	}
func (s *Stream) CollectChan(ch any) {
	c := s.call("CollectChan")
	channel := reflect.ValueOf(ch)
	canSend := channel.Kind() == reflect.Chan && channel.Type().ChanDir()&reflect.SendDir != 0
	if !canSend || !c.in.Value.AssignableTo(channel.Type().Elem()) {
		c.refuse("takes a %s to send to%s; this is %s", c.types.Spell("chan T"), c.reasons("T"), c.describe(ch))
	}
	c.refuseNil(channel)
	closeOnce := sync.OnceFunc(func() {
		defer func() { _ = recover() }() // the cells may have closed it
		channel.Close()
	})
	n := c.after(c.in, nil).Gathered()
	n.Local, n.Heads, n.Effects = operator.SendTo(channel, closeOnce), true, true
	c.sink(plan.Sink{Node: n, Abort: closeOnce})
}
