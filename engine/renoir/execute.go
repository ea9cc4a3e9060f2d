package renoir

import (
	"errors"
	"fmt"

	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/internal/caught"
)

// Execute runs the sinks that f calls together, as one job, when f returns. What they
// have in common is then computed once. Calls that return a result, such as Count, are refused in f.
//
//	renoir.Execute(func() {
//		states.Collect(&history)
//		items.Collect(&last)
//	})
func Execute(f func()) {
	c := newCall("Execute")
	if f == nil {
		c.refuse("takes a func(); this is nil")
	}
	if c.scope.sinks != nil {
		f() // its sinks join those of the outer call
		return
	}
	if sinks := c.gather(f); len(sinks) > 0 {
		check(experiment.Current().Run(sinks...))
	}
}

// gather returns the sinks that f calls.
func (c *call) gather(f func()) (sinks []plan.Sink) {
	returned := false
	defer func() {
		for _, sink := range sinks {
			if !returned && sink.Abort != nil {
				sink.Abort()
			}
		}
	}()
	c.scope.sinks, c.scope.gatherer = &sinks, c.name
	c.scope.run(f)
	returned = true
	return withoutRepeats(sinks)
}

// Try calls f, and returns the failure that would have ended the cell, or nil. An interrupt still ends it.
// The failure wraps the error that a closure has returned or panicked with, for errors.Is and errors.As.
// A script goes on after a cell that ends in this error, whereas any other would fail it.
//
//	if err := renoir.Try(func() { lines.Map(strconv.Atoi).Collect(&numbers) }); err != nil {
//		fmt.Println("not all numbers:", err)
//	}
func Try(f func()) (err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
			return
		case error:
			err = failure
			if errors.Is(err, job.ErrInterrupted) || isFatal(err) {
				panic(failure)
			}
			err = job.WithCause(err)
		default:
			err = fmt.Errorf("panic: %v", failure)
		}
		caught.Add(err)
	}()
	f()
	return nil
}

// isFatal recognises the session's stand-in for what no Go program can recover from, such as os.Exit.
func isFatal(err error) bool {
	var failure interface{ Fatal() bool }
	return errors.As(err, &failure) && failure.Fatal()
}

// sink runs a sink now, or with the others when Execute's function returns.
func (c *call) sink(sink plan.Sink) {
	if c.scope.sinks != nil {
		*c.scope.sinks = append(*c.scope.sinks, sink)
		return
	}
	check(experiment.Current().Run(sink))
}

// sinkNow runs the sinks of a call that returns their result.
func (c *call) sinkNow(sinks ...plan.Sink) {
	c.outsideExecute()
	check(experiment.Current().Run(sinks...))
}

func (c *call) outsideExecute() {
	if c.scope.sinks != nil {
		c.refuse("cannot be called inside %s: it must return its result at once, "+
			"but the job runs when %s's function returns", c.scope.gatherer, c.scope.gatherer)
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
