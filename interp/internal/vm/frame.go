package vm

import (
	"errors"
	"reflect"
	"runtime"
	"sync/atomic"

	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// maxStack is reached after more than 100,000 calls, and well before the runtime would end the process.
const maxStack = 240 << 20

// stackAfterFatal is the limit once a library has recovered a fatal panic, such as a stack overflow.
// The library may go on to call the same endless String method for each row of a table.
const stackAfterFatal = 4 << 20

var errTooDeep = errors.New("stack overflow: the recursion is too deep, or endless")

// A Frame is one call of an interpreted function.
//
// Yaegi never sees defer or recover. Each call catches a panic from its body, returns from the catching
// function, runs its deferred calls, and panics again if none recovered. Returning first matters: a panic
// raised inside a deferred call must pass the frames that are still on the stack, which takes quadratic time.
type Frame struct {
	// The innermost frame is its goroutine's label. At points to the site that the function has reached,
	// or if it has none, to that of its caller.
	realtype.Label[Site, *Frame]

	code *Code // nil for the frame that a task's goroutine starts with
	task *Task
	// deferrer is the frame that is running this call as a deferred one, if any. Only then does recover work.
	deferrer *Frame
	// deferring is the deferrer of a func that package reflect has made and that this frame is calling.
	// Such a func is only a wrapper, so recover works in the function behind it.
	deferring atomic.Pointer[Frame]
	deferred  []func(deferrer *Frame)
	panicking *Panic
	// results are the variables that hold what to return after a recovery.
	results map[int]reflect.Value
	// fatalPanic has come out of a function that a library called for this frame.
	// The library may have recovered it, so poll raises it again.
	fatalPanic atomic.Pointer[Panic]
	// unwrapped is the latest panic whose value alone went to a library that this frame had called.
	unwrapped  atomic.Pointer[Panic]
	stackLimit uintptr
	origin     origin // set only in a task that is paced
}

func newFrame(task *Task, at *Site) *Frame {
	f := &Frame{task: task, stackLimit: maxStack}
	f.Label = realtype.NewLabel(at, f)
	return f
}

// noFrame serves goroutines that compiled code started outside any cell.
var noFrame = newFrame(noTask, nowhere)

// currentFrame returns the calling goroutine's innermost frame or, if it has none, that which started the goroutine.
func currentFrame() *Frame {
	if label := realtype.CurrentLabel[Site, *Frame](); label != nil {
		return label.Value
	}
	return noFrame
}

func (c *Closure) run(arguments []reflect.Value, deferrer *Frame) []reflect.Value {
	caller := currentFrame()
	caller.pace()
	caller.task.poll()
	f := newFrame(caller.task, caller.At)
	if p := f.task.pacer; p != nil {
		f.origin.caller, f.origin.since = caller, p.latest.Load()
		f.origin.closure, f.origin.arguments = c, arguments
	}
	if through := caller.deferring.Load(); through != nil && !calledByLibrary() {
		deferrer = through
	}
	f.code, f.deferrer, f.stackLimit = c.Function.Code(), deferrer, caller.stackLimit
	if deferrer == nil && caller.fatalPanic.Load() != nil {
		f.stackLimit = stackAfterFatal
	}
	f.task.tellWatcher(f.code)
	f.preview()
	in := append(make([]reflect.Value, 0, 1+len(c.Bound)+len(arguments)), reflect.ValueOf(f))
	in = append(append(in, c.Bound...), arguments...)
	f.Attach()
	var results []reflect.Value
	returned := f.guard(func() {
		if realtype.StackUsed() > f.stackLimit {
			panic(&Panic{Value: errTooDeep, fatal: true})
		}
		results = f.code.compiled()(in)
	})
	if returned && len(f.deferred) == 0 {
		f.returnTo(caller)
		return results
	}
	f.unwind()
	f.returnTo(caller)
	if e := f.panicking.ending(); e != nil && e.frame == f {
		if e.failure == nil {
			return e.results
		}
		f.panicking = e.failure
	}
	if f.panicking != nil {
		if f.panicking.fatal {
			caller.fatalPanic.Store(f.panicking)
		}
		panic(f.panicking.leavingFor(caller))
	}
	return f.finalResults(results, c.Function.signature)
}

func (f *Frame) returnTo(caller *Frame) {
	f.origin.arguments = nil // a goroutine that a library has started may keep the frame
	caller.Attach()
}

// poll is called on each round of a loop, and after compiled code has returned.
func (f *Frame) poll() {
	f.task.poll()
	if p := f.fatalPanic.Load(); p != nil {
		panic(p)
	}
	f.pace()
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
	p, ours := f.rewrap(failure).(*Panic)
	if !ours {
		p = &Panic{Value: failure, packagePlace: required.PanicPlace()}
	}
	if f.panicking != nil && f.panicking.fatal {
		return
	}
	f.panicking.settle()
	f.panicking = p
	p.passThrough(f.position())
}

func (f *Frame) position() catalog.Position {
	if f.code == nil || !f.code.HasSites {
		return catalog.Position{}
	}
	return f.At.position
}

// unwind runs the deferred calls that are left.
func (f *Frame) unwind() {
	for len(f.deferred) > 0 && !f.panicking.isExit() && f.panicking.ending() == nil {
		f.panicking.markUnsettled(f.task)
		f.guard(f.runLastDeferred)
	}
}

// exit runs the deferred calls while the goroutine ends.
// After an interrupt they get a moment to unlock and close things.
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

// DeferRecover is the statement "defer recover()",
// which acts as a call from the function unless that is panicking itself.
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
