package vm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// A Task is what a goroutine works for: a cell, or a replica of a job.
// Goroutines inherit it from the one that starts them.
//
// Once its context is done, interpreted code leaves by runtime.Goexit, which recover cannot swallow.
// It notices at each call, each loop round and each operation that blocks. Other tasks go on.
type Task struct {
	ctx     context.Context
	done    <-chan struct{}
	printer *printer // nil outside jobs
	// fail receives the panics that end the task's goroutines.
	fail       func(*Panic)
	cleaningUp bool
	started    *started
	inJob      bool
	// spawner, if not nil, is the task of the goroutines that this one starts.
	spawner *Task
	live    atomic.Bool
	muted   atomic.Bool
	// draining says that the statement which is running has been taking values from a channel.
	draining atomic.Bool
	// repeated lists the files that the statement read last time, if it is running again.
	repeated *[]string
	pacer    *pacer // set by Pace
	*progress
}

// progress is what a cell's statements and its goroutines have in common.
type progress struct {
	caller    atomic.Pointer[catalog.Position]
	unsettled atomic.Int32 // panics that have been neither recovered nor reported
	watcher   atomic.Pointer[watcher]
}

// cleanUpTime is how long deferred calls may run after an interrupt.
const cleanUpTime = 150 * time.Millisecond

// noTask serves goroutines that compiled code started outside any cell.
var noTask = &Task{
	ctx: context.Background(), started: newStarted(), progress: &progress{},
	fail: func(p *Panic) { fmt.Fprintln(os.Stderr, "a goroutine panicked:", p) },
}

func currentTask() *Task { return currentFrame().task }

// NewTask returns a task that stops when ctx is done.
func NewTask(ctx context.Context, fail func(*Panic)) *Task {
	reportSites()
	return &Task{ctx: ctx, done: ctx.Done(), fail: fail, started: newStarted(), progress: &progress{}}
}

// Part returns a task that can be stopped alone: the goroutines that it starts work for t.
// ctx must end with t's context.
func (t *Task) Part(ctx context.Context, fail func(*Panic)) *Task {
	return &Task{ctx: ctx, done: ctx.Done(), fail: fail, started: t.started, spawner: t, progress: t.progress}
}

func (t *Task) forGoroutines() *Task { return cmp.Or(t.spawner, t) }

// ReadsLive notes that the calling goroutine's task runs a job that may never end.
func ReadsLive() { currentTask().live.Store(true) }

// HasReadLive reports whether t has called ReadsLive.
func (t *Task) HasReadLive() bool { return t.live.Load() }

// IsDraining reports whether, since the latest Watch, t has ranged over a channel or has taken a value in a select.
func (t *Task) IsDraining() bool { return t.draining.Load() }

func (t *Task) enter() { newFrame(t, nowhere).Attach() }

var errGoexit = errors.New("runtime.Goexit ended the cell: it may end only a goroutine that the cell has started")

// RunMain is Run for a cell's statements, which fail if they do not reach their end.
func (t *Task) RunMain(statements func()) {
	ended := false
	defer func() {
		if !ended && t.ctx.Err() == nil {
			p := &Panic{Value: errGoexit}
			p.passThrough(currentFrame().At.position)
			t.fail(p)
		}
	}()
	t.Run(statements)
	ended = true
}

// Run calls work as part of t. It must be the first thing that its goroutine does.
func (t *Task) Run(work func()) {
	t.enter()
	defer func() {
		if failure := recover(); failure != nil {
			p, ours := failure.(*Panic)
			if !ours {
				p = &Panic{Value: failure}
			}
			t.fail(p)
			p.settle()
		}
	}()
	work()
}

// Settle waits a moment for goroutines that are in the middle of a panic.
func (t *Task) Settle() {
	for tries := 0; t.unsettled.Load() > 0 && tries < 100; tries++ {
		time.Sleep(time.Millisecond)
	}
}

func (t *Task) poll() {
	select {
	case <-t.done:
		runtime.Goexit()
	default:
	}
}

// allowCleanUp moves the calling goroutine, if t was interrupted, to a task that lasts for cleanUpTime.
func (t *Task) allowCleanUp() {
	if t.ctx.Err() == nil || t.cleaningUp {
		return
	}
	done := make(chan struct{})
	time.AfterFunc(cleanUpTime, func() { close(done) })
	cleaner := NewTask(t.ctx, t.fail)
	cleaner.done, cleaner.printer, cleaner.cleaningUp = done, t.printer, true
	cleaner.enter()
}

// Enter makes the calling goroutine stop with ctx from now on, and print to stdout unless that is nil.
func Enter(ctx context.Context, stdout io.Writer) {
	outer := currentTask()
	t := NewTask(ctx, outer.fail)
	t.started, t.inJob = outer.started, true
	t.printer = outer.printer
	if stdout != nil {
		t.printer = &printer{lines: stdout}
	}
	t.enter()
}

// Context returns the context of the calling goroutine's task.
func Context() context.Context { return currentTask().ctx }

// Caller returns the place of the latest call that the calling goroutine's task made to renoir or display.
func Caller() catalog.Position {
	if at := currentTask().caller.Load(); at != nil {
		return *at
	}
	return catalog.Position{}
}
