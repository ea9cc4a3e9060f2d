package vm

import (
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// Pacing lets package longcall replace a long call by a compiled one. Every few milliseconds, the goroutine that runs
// a cell's statements stops at its next call or loop round, and lists the calls that it is in. Once the compiled call
// has a result, longcall ends the interpreted one: a panic that no cell can see unwinds the stack to its frame.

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
	onStop    func(worked time.Duration, calls []*Call) (goOn bool)
	preview   func(*Call) (covers bool) // may be nil
}

// A moment is the end of a stop.
type moment struct {
	at time.Time
	// passed is all the time between stops up to then, and worked the part of it that went to interpreting.
	passed, worked time.Duration
}

// Pace has onStop called at each stop of the calling goroutine, until it returns false. It gets the time spent
// interpreting since the last stop, and the calls that were under way at that one too, from the outermost.
// It must be called before the task has other goroutines.
func Pace(onStop func(worked time.Duration, calls []*Call) (goOn bool)) (stop func()) {
	p := &pacer{onStop: onStop}
	p.goroutine.Store(realtype.Goroutine())
	p.latest.Store(&moment{at: time.Now()})
	p.timer = time.AfterFunc(tick, func() { p.due.Store(true) })
	currentTask().pacer = p
	return func() {
		p.goroutine.Store(0)
		p.timer.Stop()
	}
}

// Preview has see called before each call of the goroutine that has just called Pace.
// If see returns true, it covers that call: it is not told of the calls inside.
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
	defer func() { // onStop may end a call
		now.at = time.Now()
		p.latest.Store(now)
		if goOn {
			p.timer.Reset(tick)
		}
	}()
	goOn = p.onStop(worked, calls)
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
	// noRestart says why the call cannot start again, if it has done something to prevent that.
	noRestart atomic.Pointer[string]
}

// Waits keeps the calling goroutine's time since its last stop from counting as interpreted.
func Waits() {
	if p := currentTask().pacer; p != nil {
		p.waited.Store(true)
	}
}

// forbidRestart notes that the calls which the calling goroutine is in must run to their ends.
func forbidRestart(reason string) {
	f := currentFrame()
	if f.task.pacer == nil {
		return
	}
	Waits()
	for ; f != nil && f.origin.noRestart.Load() == nil; f = f.origin.caller {
		f.origin.noRestart.Store(&reason)
	}
}
