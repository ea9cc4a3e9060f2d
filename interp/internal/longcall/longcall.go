// Package longcall decides which of a cell's calls are compiled.
//
// Every call starts interpreted. One that lasts, and whose function has no effects and writes only to its own
// memory, can be abandoned at any moment without a trace. So once its program has been built, it starts again
// as a job of one element, and the outermost such call wins. If anything goes wrong with that, the interpreter
// goes on.
package longcall

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// noteAfter is how long a cell is interpreted before the user is told how to speed it up.
const noteAfter = time.Second

// lateStop is well beyond the interpreter's tick. A stop that comes later was held up by a library's call.
const lateStop = 25 * time.Millisecond

// A Compiler serves one session.
type Compiler struct {
	Engine *engine.Engine
	Note   func(string)
	// Rehearsing says that a script is being packed.
	Rehearsing bool

	advised bool
}

// Watch compiles the long calls of the calling goroutine, which is about to run a cell's statements.
// It tells skipping of each, since the interpreter will not see what that goes on to call.
func (c *Compiler) Watch(skipping func(*vm.Call)) (stop func()) {
	ctx, cancel := context.WithCancel(vm.Context())
	w := &watch{Compiler: c, ctx: ctx, skipping: skipping, functions: map[*vm.Code]*function{}}
	stopPacing := vm.Pace(w.attend)
	if c.Rehearsing {
		vm.Preview((&rehearsal{Compiler: c, ctx: ctx, kept: map[*vm.Code]bool{}}).see)
	}
	return func() {
		stopPacing()
		cancel()
	}
}

// A watch follows one cell.
type watch struct {
	*Compiler
	ctx       context.Context
	skipping  func(*vm.Call)
	functions map[*vm.Code]*function
	// slow is the time spent on what will not be compiled.
	slow time.Duration
}

// A function is what the watch knows of the calls of one piece of code.
type function struct {
	// obstacle says, of "it", why they stay interpreted.
	obstacle string
	// timeToSend is how long a call must have run for its values to be worth sending.
	timeToSend time.Duration
	backOff    backOff
	// unbuilt is a call whose program is missing. Once its build has started, built gets the outcome.
	unbuilt *engine.Call
	built   chan error
}

// attend gives the outermost call that may be compiled its turn. Time without one counts toward the note.
func (w *watch) attend(worked time.Duration, calls []*vm.Call) (goOn bool) {
	if w.Engine.Mode() == engine.Interpret {
		return false
	}
	advice := "this statement is interpreted, which is slow; move its work into a function, " +
		"whose long calls are compiled if it has no effects and writes only to memory that it has made"
	for _, call := range calls {
		f := w.functions[call.Code()]
		if f == nil {
			f = &function{}
			w.functions[call.Code()] = f
		}
		if f.obstacle == "" {
			f.obstacle = call.Bound()
		}
		if f.obstacle == "" {
			f.backOff.worked += worked
			f.obstacle = w.advance(f, call)
		}
		if f.obstacle == "" || w.ctx.Err() != nil {
			return true
		}
		advice = call.Name() + " is interpreted, which is slow, because " + f.obstacle + "; " +
			"a long call is compiled if its function has no effects and writes only to memory that it has made"
	}
	if worked < lateStop {
		w.slow += worked
	}
	if w.slow >= noteAfter && !w.advised {
		w.advised = true
		w.Note(advice)
	}
	return true
}

// advance takes the next step toward compiling a call. It returns an obstacle, or "", or ends the call.
func (w *watch) advance(f *function, call *vm.Call) (obstacle string) {
	if f.unbuilt != nil {
		done, err := w.build(f, call)
		if err != nil {
			return "it cannot be compiled (" + err.Error() + ")"
		}
		if !done {
			return ""
		}
	}
	// Starting again repeats what libraries have done for it, which compiling does not speed up.
	if call.Worked < call.Age/4 {
		return ""
	}
	if call.Worked < max(f.timeToSend, f.backOff.wait) {
		return ""
	}
	started := time.Now()
	job, err := w.Engine.NewCall(call.Func(), call.Worked)
	switch {
	case errors.Is(err, engine.ErrNotYet):
		f.timeToSend = call.Worked * 3 / 2
		return ""
	case err != nil:
		return err.Error()
	case !job.Built():
		f.unbuilt = job
		return ""
	}
	defer func() { // a run that succeeds does not return
		f.backOff.ranCompiled(call.Worked, job.Took(), time.Since(started)-job.Took())
	}()
	return w.run(job, call)
}

// build starts a build once a call is worth one, and reports whether that has ended. Only native mode waits.
func (w *watch) build(f *function, call *vm.Call) (done bool, err error) {
	if f.built == nil {
		if call.Worked < engine.BuildAfter {
			return false, nil
		}
		job, built := f.unbuilt, make(chan error, 1)
		f.built = built
		go func() { built <- job.Build(w.ctx) }()
	}
	if w.Engine.Mode() != engine.Native && len(f.built) == 0 {
		return false, nil
	}
	err = <-f.built
	f.unbuilt, f.built = nil, nil
	if err == nil && w.Engine.Mode() == engine.Auto {
		w.Note("compiled " + call.Name() + ", since a call of it is long")
	}
	return true, err
}

// run ends the call, or else returns why it could not.
func (w *watch) run(job *engine.Call, call *vm.Call) (obstacle string) {
	results, err := job.Run(w.ctx)
	failure, panicked := errors.AsType[*engine.CallPanic](err)
	if err != nil && !panicked {
		return fmt.Sprintf("it failed when compiled (%v)", err)
	}
	w.skipping(call)
	if panicked {
		call.Panic(valueOf(failure), positions(failure.Trace))
	} else {
		call.Return(results)
	}
	return ""
}
