// Package job is the session's side of a job. It chooses the mode, starts
// the hosts, passes on what they report, and words their failures.
//
// A job runs in one attempt or more. An attempt is one deployment on one set of
// hosts; the job starts again when it changes from interpreted to compiled, or loses a peer.
package job

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/schedule"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// Options adjusts a job. Its functions may be nil, and are called one at a time.
type Options struct {
	// Placement, if not nil, gives the job the slots of an earlier one.
	Placement *Placement
	// Observer, if not nil, takes the place of the runner's.
	Observer Observer
	// Drain, if not nil, ends the job in good order when it ends: its sources, or else its loops after their rounds.
	Drain context.Context
	// Quiet keeps the job's prints and rounds from the observer.
	Quiet bool
	// OmitMinorBlocks leaves the blocks that run none of the user's calls out of the statistics.
	OmitMinorBlocks bool

	// OnRound hears the rounds of the outermost loops, and again those that run again after the loss of a peer.
	OnRound func(*plan.Loop, flow.Round)
	// OnChunk hears what Keep operators send. It may return a note for the user.
	OnChunk func(flow.Chunk) (note string)

	// Checkpoints, if not nil, spares a job that has lost a peer from starting at the beginning.
	Checkpoints Checkpoints
	// Repair is called before such a job runs again. It may change its sources' Params, and where pinned replicas run.
	Repair func(*Plan) error

	// compiled makes the job run as in native mode.
	compiled bool
}

// Checkpoints knows how far a job's loop has got.
type Checkpoints interface {
	// PastEffects reports whether the rest of the job has no effects, whatever it has had so far.
	PastEffects() bool
	// Resume returns the plan for that rest, and the round after which it starts, or 0 if it starts where the job did.
	Resume() (rest *Plan, round int, err error)
}

// A Job is a plan that has been started.
type Job struct {
	runner  *Runner
	ctx     context.Context
	plan    *Plan
	options Options
	settings
	Placement

	audience audience
	hosts    sync.WaitGroup // those that run in this process
	started  time.Time
	building time.Duration

	done chan struct{}
	// These are set before done is closed.
	stats *Stats
	err   error
}

// Start runs a plan until that ends or ctx does, and returns at once.
func (r *Runner) Start(ctx context.Context, p *Plan, options Options) *Job {
	j := &Job{
		runner: r, plan: p, options: options, settings: r.currentSettings(), Placement: r.Place(),
		started: time.Now(), done: make(chan struct{}),
	}
	if options.Placement != nil {
		j.Placement = options.Placement.withStandIns(j.Placement)
	}
	j.options.Observer = cmp.Or(options.Observer, r.observer)
	j.options.Drain = cmp.Or(options.Drain, context.Background())
	var end func()
	j.ctx, end, j.err = r.Begin(ctx)
	if j.err != nil {
		close(j.done)
		return j
	}
	j.audience.open(j)
	go func() {
		defer close(j.done)
		defer end()
		defer j.finish()
		j.err = ErrInterrupted // interpreted code leaves by runtime.Goexit
		j.err = j.run()
	}()
	return j
}

// Done is closed when the job has ended.
func (j *Job) Done() <-chan struct{} { return j.done }

// Wait returns the job's outcome.
func (j *Job) Wait() error {
	<-j.done
	return j.err
}

// Stats describes a job that has ended. It returns nil if no attempt got under way.
func (j *Job) Stats() *Stats { return j.stats }

// Survivors returns the slots of a job that has ended, less those whose peers it did without.
func (j *Job) Survivors() (slots schedule.Layout) {
	for slot, machine := range j.machines {
		if machine == slot {
			slots = append(slots, j.Layout[slot])
		}
	}
	return slots
}

func (j *Job) run() error {
	// The session has one variable for each loop's state, so jobs take turns, in one order.
	for _, l := range j.plan.Loops[:j.plan.Running] {
		if j.plan.ownsStates() {
			break
		}
		select {
		case l.Turn <- struct{}{}:
			defer func() { <-l.Turn }()
		case <-j.ctx.Done():
			return ErrInterrupted
		}
	}
	for _, note := range j.plan.Notes {
		j.audience.note(note)
	}
	for _, n := range j.plan.Nodes {
		for _, note := range n.Notes {
			j.audience.note(note)
		}
	}
	if err := j.rehearse(); err != nil {
		return err
	}
	if err := j.runDespiteLosses(); err != nil {
		return err
	}
	return j.checkInputs()
}

// checkInputs makes a job fail whose file was rewritten meanwhile, however far ahead its replicas had read.
// A loop is spared, since it may run for hours after it has read its input.
func (j *Job) checkInputs() error {
	if j.plan.Running > 0 {
		return nil
	}
	for _, n := range j.plan.Nodes {
		if n.Endless {
			continue
		}
		for i := range n.Files {
			if err := n.Files[i].CheckUnwritten(); err != nil {
				return plan.ErrorAt(n.At, "%s: %w", n.Label, err)
			}
		}
	}
	return nil
}

// finish must be deferred. Packing calls the users' Error methods, whose panics must not end the session.
func (j *Job) finish() {
	if failure := recover(); failure != nil {
		j.err = fmt.Errorf("the job failed: %v", failure)
	}
	if j.err != nil && j.ctx.Err() != nil {
		j.err = ErrInterrupted
	}
	j.hosts.Wait()
	j.audience.close(j.err)
}

func (j *Job) runInMode() error {
	switch {
	case j.options.compiled || j.mustCompile():
		return j.runNative()
	case j.mode == Interpret || j.runner.code == nil || !j.plan.Schedule.Compilable():
		return j.runInterpreted()
	case j.mode == Native:
		return j.runNative()
	}
	return j.runAuto()
}
