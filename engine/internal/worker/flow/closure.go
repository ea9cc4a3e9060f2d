package flow

import (
	"errors"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// Closure returns one of the node's closures as an F, for one goroutine to call.
//
// In a job process F is the closure's own type. In the session F has any in
// place of the users' types, also behind a pointer, in a slice, and in the
// parameters of an emit function; arguments and results are then converted.
// With a pointer, the closure works on a copy that is written back when it returns.
func Closure[F any](c *Context, i int) F {
	var fn F
	c.bind(i, reflect.ValueOf(&fn).Elem())
	return fn
}

// Inlined returns the inline.Func that a job's program has for the node's first closure, or nil.
func (c *Context) Inlined() any {
	if inlined := c.job.program.Inlined; inlined != nil {
		return inlined[c.node.Funcs[0].Index]
	}
	return nil
}

// ClosureType returns the type that the user gave one of the node's closures.
func (c *Context) ClosureType(i int) reflect.Type {
	return c.job.program.Funcs[c.node.Funcs[i].Index].Type()
}

// Closures returns the number of the node's closures.
func (c *Context) Closures() int { return len(c.node.Funcs) }

// Inits returns the number of the node's initial values.
func (c *Context) Inits() int { return len(c.node.Inits) }

// Reflected returns a function that calls one of the node's closures, for operators that seldom do.
func (c *Context) Reflected(i int) func(args []reflect.Value) []reflect.Value {
	ref, fn := c.function(i)
	if ref.Lock == None {
		return fn.Call
	}
	c.bound = &boundClosure{c: c, fn: fn, lock: c.job.locks[ref.Lock]}
	return c.bound.call
}

func (c *Context) function(i int) (Func, reflect.Value) {
	ref := c.node.Funcs[i]
	fn := c.job.program.Funcs[ref.Index]
	if ref.EmitsFromGoroutines {
		fn = c.guarded(fn)
	}
	return ref, fn
}

func (c *Context) bind(i int, target reflect.Value) {
	ref, fn := c.function(i)
	if ref.Lock == None && fn.Type().ConvertibleTo(target.Type()) {
		target.Set(fn.Convert(target.Type()))
		return
	}
	target.Set(adapt(target.Type(), fn.Type(), c.Reflected(i)))
}

// A boundClosure runs one call at a time, in turn with those that share its variables.
//
// What it emits waits until it has returned. Emitting runs later operators, which
// may need the same lock or wait for a replica that does; and to unlock for
// that would let other calls see the variables halfway through this one.
type boundClosure struct {
	c      *Context
	fn     reflect.Value
	lock   chan struct{}
	locked bool

	emit, holding reflect.Value
	holders       sync.Mutex // the call may emit from goroutines of its own
	held          []reflect.Value
	returned      atomic.Bool // what is held from then on might never be emitted
}

// mostHeld bounds what is held back from a call that may never return.
const mostHeld = 1 << 20

var errLateEmit = errors.New("emit was called after the function that got it had returned")

func (b *boundClosure) call(args []reflect.Value) []reflect.Value {
	if last := len(args) - 1; last >= 0 && args[last].Kind() == reflect.Func {
		b.emit = args[last]
		if !b.holding.IsValid() {
			b.holding = reflect.MakeFunc(b.emit.Type(), b.hold)
		}
		args[last] = b.holding
	}
	defer b.release()
	b.acquire()
	b.returned.Store(false)
	results := b.fn.Call(args)
	b.returned.Store(true)
	for i, result := range results {
		if codec.NeedsCopy(result.Type()) { // the next call may change what it refers to
			results[i] = b.c.job.deepCopy(result)
		}
	}
	b.release()
	b.holders.Lock()
	defer b.holders.Unlock()
	b.emitHeld()
	return results
}

func (b *boundClosure) hold(args []reflect.Value) (results []reflect.Value) {
	if b.returned.Load() {
		panic(errLateEmit) // the caller may be a later cell, with no job to fail
	}
	b.holders.Lock()
	defer b.holders.Unlock()
	yields := b.emit.Type().NumOut() > 0 // then the caller needs the answer now
	if !yields {
		b.held = append(b.held, b.c.job.deepCopy(args[0]))
	}
	if yields || len(b.held) == mostHeld {
		b.release()
		b.emitHeld()
		if yields {
			results = b.emit.Call(args)
		}
		b.acquire()
	}
	return results
}

func (b *boundClosure) emitHeld() {
	for i := range b.held {
		b.emit.Call(b.held[i : i+1])
	}
	clear(b.held)
	b.held = b.held[:0]
}

func (b *boundClosure) acquire() {
	select {
	case b.lock <- struct{}{}:
		b.locked = true
	case <-b.c.job.ctx.Done():
		runtime.Goexit()
	}
}

func (b *boundClosure) release() {
	if b.locked {
		b.locked = false
		<-b.lock
	}
}

// DeepCopy returns a copy of v in a variable of its own.
func DeepCopy(v reflect.Value) reflect.Value { return copyAs(codec.TypeOf(v.Type()), v) }

func (j *Job) deepCopy(v reflect.Value) reflect.Value {
	return copyAs(codec.TypeOf(v.Type()).Among(j.program.Objects), v)
}

// Relink points copies that were made before the job to its captured objects, where their originals do.
func (c *Context) Relink(copies, originals batch.Column) {
	t := codec.TypeOf(copies.Type().Real).Among(c.job.program.Objects)
	t.Relink(copies.Pointer(0), originals.Pointer(0), copies.Len())
}

func copyAs(t codec.Type, v reflect.Value) reflect.Value {
	own := reflect.New(v.Type())
	own.Elem().Set(v)
	t.Detach(own.UnsafePointer(), 1)
	return own.Elem()
}
