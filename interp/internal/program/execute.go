package program

import (
	"context"
	"sync"
	"time"

	"github.com/renoir-go/renoir/interp/internal/vm"
)

// stopTimeout is how long an interrupted cell may take to stop. After that its goroutine, which is blocked
// in compiled code, is left behind: it ends when it next reaches interpreted code.
const stopTimeout = 350 * time.Millisecond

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
		task.Run(statements)
	}()
	select {
	case <-finished:
		task.Settle()
	case <-cell.Done():
	case <-ctx.Done():
		fail(ctx.Err())
	}
	select {
	case <-finished:
	case <-time.After(stopTimeout):
	}
	outcome.Lock()
	defer outcome.Unlock()
	outcome.settled = true
	return outcome.err
}
