package flow

import (
	"bytes"
	"reflect"
	"runtime"
	"sync/atomic"
	"time"
	"weak"
)

// GoroutineID tells the calling goroutine from all others. It takes a microsecond or more.
func GoroutineID() string {
	var trace [40]byte // which starts like "goroutine 7 [running]"
	id, _, _ := bytes.Cut(trace[:runtime.Stack(trace[:], false)], []byte(" ["))
	return string(id)
}

// checkEmitters refuses a closure that may emit from another goroutine, unless it is a source's.
// Waiting for it to do so would let the outcome depend on timing.
func (c *Context) checkEmitters() {
	for _, fn := range c.node.Funcs {
		if fn.EmitsFromGoroutines && len(c.node.Inputs) > 0 {
			c.Refuse("its function calls emit from a goroutine that it starts, which only Generate allows; " +
				"gather the goroutines' results, and emit those before it returns")
		}
	}
}

const mustWait = "; it must wait for the goroutines that it starts"

// guarded wraps a source's closure, whose last parameter is an emit that its goroutines call.
// The job fails if they keep emit beyond the call, since what they emitted then would be lost.
func (c *Context) guarded(fn reflect.Value) reflect.Value {
	return reflect.MakeFunc(fn.Type(), func(args []reflect.Value) []reflect.Value {
		results, lent := c.lendEmit(fn, args)
		c.awaitReturnOf(lent)
		return results
	})
}

// A loan is reachable for as long as the emit that a closure was given is.
type loan struct {
	emit  reflect.Value
	ended atomic.Bool
}

// lendEmit calls a closure with an emit that fails the job once the call has returned.
func (c *Context) lendEmit(fn reflect.Value, args []reflect.Value) ([]reflect.Value, weak.Pointer[loan]) {
	last := len(args) - 1
	l := &loan{emit: args[last]}
	args[last] = reflect.MakeFunc(l.emit.Type(), func(emitted []reflect.Value) []reflect.Value {
		if l.ended.Load() {
			c.Refuse("its function called emit after it had returned" + mustWait)
		}
		return l.emit.Call(emitted)
	})
	results := fn.Call(args)
	l.ended.Store(true)
	args[last] = l.emit
	return results, weak.Make(l)
}

// exitTimeout is how long a goroutine may take to end, once it has told its parent that it is done.
const exitTimeout = 3 * time.Second

// awaitReturnOf waits until nothing can call a lent emit. It asks the collector, since goroutines'
// stacks show neither a timer nor whose descendant a goroutine is once its parent has ended.
func (c *Context) awaitReturnOf(lent weak.Pointer[loan]) {
	deadline := time.Now().Add(exitTimeout)
	for pause := time.Millisecond; ; pause *= 2 {
		overdue := time.Now().After(deadline)
		runtime.GC()
		if lent.Value() == nil {
			return
		}
		if overdue {
			c.Refuse("its function returned while a goroutine, a timer or a variable still held emit" + mustWait)
		}
		select {
		case <-time.After(min(pause, time.Until(deadline))):
		case <-c.job.ctx.Done():
			runtime.Goexit()
		}
	}
}
