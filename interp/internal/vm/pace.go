package vm

import (
	"go/ast"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// A long call can be taken out of the interpreter's hands. Every few milliseconds, the goroutine that runs a cell's
// statements stops at its next call or loop round, and shows the calls that it is in. Whoever has worked out the
// outcome of one by other means ends it from there: a panic that no cell can see unwinds the stack to its frame.

// tick is the interval between those stops.
const tick = 10 * time.Millisecond

// longestTick bounds what one interval counts for. The rest was spent in compiled code, or waiting.
const longestTick = 10 * tick

// A pacer is the state of those stops. Other goroutines may share its task, and touch only its atomic fields.
type pacer struct {
	goroutine atomic.Uintptr // 0 once that has stopped pacing
	timer     *time.Timer
	due       atomic.Bool
	waited    atomic.Bool // since the last stop
	latest    atomic.Pointer[moment]
	attend    func(worked time.Duration, calls []*Call) (goOn bool)
	preview   func(*Call) (covers bool) // may be nil
}

// A moment is the end of a stop.
type moment struct {
	at time.Time
	// passed is all the time between stops up to then, and worked the part of it that went to interpreting.
	passed, worked time.Duration
}

// Pace has attend called at each stop of the calling goroutine, until it returns false. It gets the time spent
// interpreting since the last stop, and the calls that were under way at that one too, from the outermost.
// It must be called before the task has other goroutines.
func Pace(attend func(worked time.Duration, calls []*Call) (goOn bool)) (stop func()) {
	p := &pacer{attend: attend}
	p.goroutine.Store(realtype.Goroutine())
	p.latest.Store(&moment{at: time.Now()})
	p.timer = time.AfterFunc(tick, func() { p.due.Store(true) })
	currentTask().pacer = p
	return func() {
		p.goroutine.Store(0)
		p.timer.Stop()
	}
}

// Preview has see called before each call of the goroutine that has just called Pace,
// except inside the calls that it has covered.
func Preview(see func(*Call) (covers bool)) { currentTask().pacer.preview = see }

func (f *Frame) preview() {
	p := f.task.pacer
	if p == nil || p.preview == nil || realtype.Goroutine() != p.goroutine.Load() {
		return
	}
	call := &Call{frame: f}
	f.origin.covered = f.origin.caller.origin.covered || call.isOfCell() && p.preview(call)
}

// pace is called by f's goroutine wherever it would notice an interrupt.
func (f *Frame) pace() {
	if p := f.task.pacer; p != nil && p.due.Load() && realtype.Goroutine() == p.goroutine.Load() {
		p.stop(f)
	}
}

func (p *pacer) stop(innermost *Frame) {
	p.due.Store(false)
	last := p.latest.Load()
	passed := time.Since(last.at)
	worked := min(passed, longestTick)
	if p.waited.Swap(false) {
		worked = 0
	}
	now := &moment{passed: last.passed + passed, worked: last.worked + worked}
	var calls []*Call
	for _, f := range framesBefore(last, innermost) {
		since := f.origin.since
		call := &Call{frame: f, Worked: now.worked - since.worked, Age: now.passed - since.passed}
		if call.isOfCell() {
			calls = append(calls, call)
		}
	}
	goOn := true
	defer func() { // attend may end a call
		now.at = time.Now()
		p.latest.Store(now)
		if goOn {
			p.timer.Reset(tick)
		}
	}()
	goOn = p.attend(worked, calls)
}

// framesBefore lists, from the outermost, the frames that began before a moment. Of a recursion it has only the first.
func framesBefore(m *moment, innermost *Frame) (frames []*Frame) {
	for f := innermost; f != nil; f = f.origin.caller {
		if f.origin.since != nil && f.origin.since != m && f.deferrer == nil {
			frames = slices.DeleteFunc(frames, func(inner *Frame) bool { return inner.code == f.code })
			frames = append(frames, f)
		}
	}
	slices.Reverse(frames)
	return frames
}

// An origin says how a frame of a paced task began.
type origin struct {
	caller    *Frame
	since     *moment
	closure   *Closure
	arguments []reflect.Value
	covered   bool // see Preview
	// bound says why the call cannot start again, if it has done something to prevent that.
	bound atomic.Pointer[string]
}

// bindCalls notes that the calls which the calling goroutine is in must run to their ends.
func bindCalls(reason string) {
	f := currentFrame()
	if f.task.pacer == nil {
		return
	}
	f.task.pacer.waited.Store(true)
	for ; f != nil && f.origin.bound.Load() == nil; f = f.origin.caller {
		f.origin.bound.Store(&reason)
	}
}

// A Call is one that is under way. It is valid during the stop that showed it.
type Call struct {
	frame *Frame
	// Age is about how long it has run, and Worked how much of that went to interpreting.
	Age, Worked time.Duration
}

// isOfCell is false for the statements themselves, for wrappers, and for the library's generic functions.
func (c *Call) isOfCell() bool {
	code := c.Code()
	switch syntax := code.SSA.Syntax().(type) {
	case *ast.FuncDecl, *ast.FuncLit:
		return code.SSA.Name() != check.StatementsFunc && code.Unit.Position(syntax.Pos()).IsValid()
	}
	return false
}

// Code returns what the call runs.
func (c *Call) Code() *Code { return c.frame.code }

// Name returns what to call its function in a message.
func (c *Call) Name() string {
	code := c.Code()
	if code.SSA.Parent() != nil {
		return "the function at " + code.Unit.Position(code.SSA.Pos()).String()
	}
	return catalog.Plain(code.SSA.Object().Name())
}

// Bound says, of "it", what the call has done that it cannot take back, or is "".
func (c *Call) Bound() string {
	if reason := c.frame.origin.bound.Load(); reason != nil {
		return *reason
	}
	return ""
}

// Operands returns the function and the arguments, each in a variable of its own.
func (c *Call) Operands() []reflect.Value {
	closure := c.frame.origin.closure
	operands := list(reflection.Copy(closure.Function.Bind(closure.Bound)))
	for i, argument := range c.frame.origin.arguments {
		operands = append(operands, reflect.New(closure.Function.signature.In(i)).Elem())
		operands[i+1].Set(argument)
	}
	return operands
}

// Func returns a func that takes nothing and makes the call anew.
func (c *Call) Func() reflect.Value {
	results := slices.Collect(c.frame.origin.closure.Function.signature.Outs())
	return reflect.MakeFunc(reflect.FuncOf(nil, results, false), c.again)
}

func (c *Call) again([]reflect.Value) []reflect.Value {
	return c.frame.origin.closure.run(c.frame.origin.arguments, nil)
}

var sampleAgain func([]reflect.Value) []reflect.Value

func init() { sampleAgain = new(Call).again }

// CallOf returns the call behind fn, if Func made that.
func CallOf(fn reflect.Value) (*Call, bool) {
	call := (*Call)(realtype.Receiver(realtype.Body(fn), sampleAgain))
	return call, call != nil
}

// An ending is the value of the panic that unwinds the stack to a call's frame. It runs no deferred calls.
type ending struct {
	frame   *Frame
	results []reflect.Value
	failure *Panic
}

// Return ends the call with these results. It does not return.
func (c *Call) Return(results []reflect.Value) {
	panic(&Panic{Value: &ending{frame: c.frame, results: results}, fatal: true})
}

// Panic ends the call with a panic, which has passed through the places of trace. It does not return.
func (c *Call) Panic(value any, trace []catalog.Position) {
	failure := &Panic{Value: value, Raised: true}
	for _, at := range trace {
		failure.passThrough(at)
	}
	panic(&Panic{Value: &ending{frame: c.frame, failure: failure}, fatal: true})
}

// RuntimeError returns a runtime.Error with the given text.
func RuntimeError(text string) error { return runtimeError(text) }

// ending returns the one that p stands for, or nil.
func (p *Panic) ending() *ending {
	if p == nil {
		return nil
	}
	e, _ := p.Value.(*ending)
	return e
}
