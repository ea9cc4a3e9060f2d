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
func (p *Program) execute(ctx context.Context, statements func()) error {
	cell, stop := context.WithCancel(p.lifetime)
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
	task := vm.NewTask(cell, func(failure *vm.Panic) { fail(failure) })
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
		fail(ctx.Err())
	}
	if cell.Err() != nil && ctx.Err() != nil {
		p.noteEnded(task.EndProcesses())
	}
	select {
	case <-finished:
	case <-time.After(stopTimeout):
	}
	outcome.Lock()
	outcome.settled = true
	err := outcome.err
	outcome.Unlock()
	if _, exited := errors.AsType[*vm.Exit](err); err != nil && !exited {
		p.noteStopped(task)
	}
	return err
}

func (p *Program) noteEnded(processes []string) {
	if len(processes) > 0 {
		p.options.Note("the interrupt also ended the cell's processes: " + strings.Join(slices.Compact(processes), ", "))
	}
}

// noteStopped names the goroutines that a cell has taken with it, since a later cell may wait for them in vain.
func (p *Program) noteStopped(task *vm.Task) {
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
		p.options.Note("the cell's goroutines were stopped with it (" + strings.Join(places, ", ") +
			"), so do not wait for them; those started in a cell of their own keep running")
	}
}
