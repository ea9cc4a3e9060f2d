package program

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/renoir-go/renoir/interp/internal/vm"
)

// stopTimeout is how long an interrupted cell may take to stop. After that its goroutine, which is blocked
// in compiled code, is left behind: it ends when it next reaches interpreted code.
const stopTimeout = 350 * time.Millisecond

// finishTime lets a goroutine that had only to return do so, before it is reported as stopped.
const finishTime = 20 * time.Millisecond

// execute runs a cell's statements on a goroutine of their own. The first panic, there or in a goroutine
// that they start, fails the cell. Goroutines outlive a cell that ends by itself.
//
// An interrupt is the usual end of a live job, so it spares the goroutines, which may feed the next one too.
// The same goes for a loop over a channel, if canReadOn says that later cells can get at that.
func (p *Program) execute(ctx context.Context, canReadOn func() bool, statements func()) (spared bool, err error) {
	cell, stop := context.WithCancel(p.lifetime)
	foreground, stopForeground := context.WithCancel(cell)
	context.AfterFunc(cell, stopForeground) // not deferred: goroutines outlive this call
	var outcome struct {
		sync.Mutex
		err     error
		settled bool
	}
	fail := func(err error) {
		outcome.Lock()
		defer outcome.Unlock()
		switch {
		case outcome.settled && cell.Err() == nil:
			p.options.Stray(err)
		case outcome.settled, outcome.err != nil:
		default:
			outcome.err = err
			stop()
		}
	}
	goroutines := vm.NewTask(cell, func(failure *vm.Panic) { fail(failure) })
	task := goroutines.Part(foreground, func(failure *vm.Panic) {
		if foreground.Err() == nil {
			fail(failure)
		}
	})
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		task.RunMain(statements)
	}()
	select {
	case <-finished:
		task.Settle()
	case <-cell.Done():
	case <-ctx.Done():
		feedsReader := task.HasReadLive() || task.IsDraining() && canReadOn()
		if !feedsReader {
			fail(ctx.Err())
		}
		stopForeground()
	}
	if foreground.Err() != nil && ctx.Err() != nil {
		p.noteEnded(task.EndProcesses())
	}
	select {
	case <-finished:
	case <-time.After(stopTimeout):
	}
	if cell.Err() == nil && len(task.Unfinished()) > 0 {
		p.tasks = append(p.tasks, task)
	}
	outcome.Lock()
	outcome.settled = true
	err = outcome.err
	outcome.Unlock()
	if err == nil && foreground.Err() != nil && cell.Err() == nil {
		p.noteGoroutines(task, "the cell's goroutines keep running (%s), so what they send can be read again; "+
			"%%reset stops them")
		return true, ctx.Err()
	}
	if _, exited := errors.AsType[*vm.Exit](err); err != nil && !exited {
		p.noteGoroutines(task, "the cell's goroutines were stopped with it (%s), so do not wait for them; "+
			"those started in a cell of their own keep running")
	}
	return false, err
}

func (p *Program) noteEnded(processes []string) {
	if len(processes) > 0 {
		names := strings.Join(slices.Compact(processes), ", ")
		p.options.Note("the interrupt also ended the cell's processes: " + names)
	}
}

// noteGoroutines says what became of a failed cell's unfinished goroutines, since a later cell may wait for them.
func (p *Program) noteGoroutines(task *vm.Task, format string) {
	if len(task.Unfinished()) > 0 {
		time.Sleep(finishTime)
	}
	var places []string
	for at, count := range task.Unfinished() {
		if at.IsValid() { // iter.Pull explains its own
			places = append(places, fmt.Sprint(count, " from ", at))
		}
	}
	if len(places) > 0 {
		slices.Sort(places)
		p.options.Note(fmt.Sprintf(format, strings.Join(places, ", ")))
	}
}

func (p *Program) hasGoroutines() bool {
	return slices.ContainsFunc(p.tasks, func(task *vm.Task) bool { return len(task.Unfinished()) > 0 })
}
