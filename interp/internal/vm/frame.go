package vm

import (
	"errors"
	"reflect"
	"runtime"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// maxStack is reached after more than 100,000 calls, and well before the runtime would end the process.
const maxStack = 240 << 20

var errTooDeep = errors.New("stack overflow: the recursion is too deep, or endless")

// A Frame is one call of an interpreted function.
//
// Yaegi never sees defer or recover. Each call catches a panic from its body, returns from the catching
// function, runs its deferred calls, and panics again if none recovered. Returning first matters: a panic
// raised inside a deferred call must pass the frames that are still on the stack, which takes quadratic time.
type Frame struct {
	// At points to the number of the site that the function has reached.
	At *int

	code *Code
	task *Task
	// deferrer is the frame that is running this call as a deferred one, if any. Only then does recover work.
	deferrer  *Frame
	deferred  []func(deferrer *Frame)
	panicking *Panic
	// results are the variables that hold what to return after a recovery.
	results map[int]reflect.Value
}

func (c *Closure) run(arguments []reflect.Value, deferrer *Frame) []reflect.Value {
	f := &Frame{code: c.Function.Code(), task: currentTask(), deferrer: deferrer}
	f.task.poll()
	if realtype.StackUsed() > maxStack {
		panic(&Panic{Value: errTooDeep, fatal: true})
	}
	f.task.announce(f.code)
	body := f.code.compiled()
	in := append(make([]reflect.Value, 0, 1+len(c.Bound)+len(arguments)), reflect.ValueOf(f))
	in = append(append(in, c.Bound...), arguments...)
	var results []reflect.Value
	if f.guard(func() { results = body(in) }) && len(f.deferred) == 0 {
		return results
	}
	f.unwind()
	return f.finalResults(results, c.Function.signature)
}

// guard reports whether work returned. If it panicked, f is now panicking.
func (f *Frame) guard(work func()) (returned bool) {
	defer func() {
		if returned {
			return
		}
		if failure := recover(); failure != nil {
			f.catch(failure)
		} else {
			f.exit()
		}
	}()
	work()
	return true
}

func (f *Frame) catch(failure any) {
	if failure == "reflect.Value.Grow: slice overflow" { // Yaegi's append
		failure = runtimeError("runtime error: growslice: len out of range")
	}
	p, ours := failure.(*Panic)
	if !ours {
		p = &Panic{Value: failure}
	}
	if f.panicking != nil && f.panicking.fatal {
		return
	}
	f.panicking.settle()
	f.panicking = p
	p.passThrough(f.position())
}

func (f *Frame) position() catalog.Position {
	if f.At == nil || *f.At == 0 {
		return catalog.Position{}
	}
	return f.code.Sites[*f.At-1]
}

// unwind runs the deferred calls that are left, and returns unless the frame is still panicking then.
func (f *Frame) unwind() {
	for len(f.deferred) > 0 && !f.panicking.isExit() {
		f.panicking.announce(f.task)
		f.guard(f.runLastDeferred)
	}
	if f.panicking != nil {
		panic(f.panicking)
	}
}

// exit runs the deferred calls while the goroutine ends. After an interrupt they get a moment to unlock and close things.
func (f *Frame) exit() {
	if len(f.deferred) > 0 {
		currentTask().allowCleanUp()
	}
	for len(f.deferred) > 0 {
		f.guard(f.runLastDeferred)
	}
}

func (f *Frame) runLastDeferred() {
	last := len(f.deferred) - 1
	call := f.deferred[last]
	f.deferred = f.deferred[:last]
	call(f)
}

// finalResults returns the result variables as the deferred calls have left them. returned is nil after a panic.
func (f *Frame) finalResults(returned []reflect.Value, signature reflect.Type) []reflect.Value {
	if returned == nil {
		for t := range signature.Outs() {
			returned = append(returned, reflect.Zero(t))
		}
	}
	for i, variable := range f.results {
		returned[i] = variable
	}
	return returned
}

// RunDeferred runs the deferred calls of a function that is returning.
func (f *Frame) RunDeferred() {
	for len(f.deferred) > 0 {
		f.runLastDeferred()
	}
}

// KeepResult records the variable that holds result number i.
func (f *Frame) KeepResult(i int, pointer any) {
	if f.results == nil {
		f.results = map[int]reflect.Value{}
	}
	f.results[i] = reflect.ValueOf(pointer).Elem()
}

// Recover is the builtin recover.
func (f *Frame) Recover() any {
	if f.deferrer == nil || f.deferrer.panicking == nil || f.deferrer.panicking.fatal {
		return nil
	}
	p := f.deferrer.panicking
	f.deferrer.panicking = nil
	p.settle()
	return p.Value
}

// DeferRecover is the statement "defer recover()", which acts as a call from the function unless that is panicking itself.
func (f *Frame) DeferRecover() {
	f.deferred = append(f.deferred, func(*Frame) {
		if f.panicking == nil {
			f.Recover()
		}
	})
}

// Raise is the builtin panic.
func Raise(value any) {
	if value == nil {
		value = new(runtime.PanicNilError)
	}
	panic(&Panic{Value: value, Raised: true})
}
