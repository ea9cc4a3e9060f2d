package driver

import (
	"context"
	"errors"
	"time"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/schedule"
)

// A job is what lasts from one attempt to the next.
type job struct {
	driver *Driver
	ctx    context.Context
	settings
	placement

	plan     *plan.Job
	bundle   *capture.Bundle
	schedule *schedule.Schedule
	packed   *packed // nil until the closures are to leave the session
	// segment is nil unless the job runs a loop for its record, and recorded unless it does so with earlier closures.
	segment  *segment
	recorded *recordedClosures

	audience audience
	started  time.Time
	building time.Duration
	stats    *Stats // once it has ended
}

// Run runs sinks together, as one job.
func (d *Driver) Run(sinks ...plan.Sink) error { return d.run(sinks, nil) }

// run also passes each round of the outermost loops to onRound, if that is not nil.
func (d *Driver) run(sinks []plan.Sink, onRound func(*plan.Loop, Round)) (err error) {
	committed := 0
	defer func() {
		for _, sink := range sinks[committed:] {
			if sink.Abort != nil {
				sink.Abort()
			}
		}
	}()
	roots := make([]*plan.Node, len(sinks))
	for i, sink := range sinks {
		roots[i] = sink.Node
	}
	err = d.inJobContext(func(ctx context.Context) error {
		j, err := d.newJob(ctx, roots, true)
		if err != nil {
			return err
		}
		j.audience.onRound = onRound
		defer j.addLoopsToStats()
		return j.run()
	})
	for _, sink := range sinks {
		if err == nil && sink.Check != nil {
			err = sink.Check()
		}
	}
	for ; err == nil && committed < len(sinks); committed++ {
		if commit := sinks[committed].Commit; commit != nil {
			err = commit()
		}
	}
	return err
}

// inJobContext calls work with a context that ends with the cell or the driver.
func (d *Driver) inJobContext(work func(context.Context) error) error {
	if !d.enter() {
		return errors.New("the session has ended")
	}
	defer d.work.Done()
	ctx, cancel := context.WithCancel(d.Context())
	defer cancel()
	defer context.AfterFunc(d.ctx, cancel)()
	err := work(context.WithValue(ctx, preparationKey{}, &preparation{records: map[*Recorder]*Record{}}))
	if err != nil && ctx.Err() != nil {
		return ErrInterrupted
	}
	return err
}

func (d *Driver) newJob(ctx context.Context, roots []*plan.Node, prepare bool) (*job, error) {
	started := time.Now()
	if prepare {
		preparationOf(ctx).limit = limitOfStates(roots)
	}
	planned, err := plan.NewJob(ctx, roots, prepare)
	if err != nil {
		return nil, err
	}
	j := d.emptyJob(ctx) // only now, as a loop that ran for it may have lost a peer
	j.started = started
	return j, j.load(planned)
}

func (d *Driver) emptyJob(ctx context.Context) *job {
	s := d.currentSettings()
	return &job{driver: d, ctx: ctx, settings: s, placement: d.place(s), started: time.Now()}
}

// load gives the job a plan, with the session's closures.
func (j *job) load(planned *plan.Job) (err error) {
	j.plan, j.packed, j.recorded = planned, nil, nil
	if j.bundle, err = capture.Capture(j.driver.code, planned.Request()); err != nil {
		return err
	}
	j.schedule, err = schedule.New(planned, j.bundle.Facts, j.driver.code != nil)
	return err
}

// addLoopsToStats makes the loops that ran for the job a part of it, as they are to the user.
func (j *job) addLoopsToStats() {
	loops := preparationOf(j.ctx).stats
	if len(loops) == 0 || j.stats == nil {
		return
	}
	whole := &Stats{Mode: j.stats.Mode, Took: j.stats.Took, Build: j.stats.Build}
	for _, loop := range loops {
		whole.Build, whole.Blocks = whole.Build+loop.Build, append(whole.Blocks, loop.Blocks...)
		if loop.Mode == Native {
			whole.Mode = Native
		}
	}
	if len(j.plan.Funcs) > 0 { // otherwise it only read their records
		whole.Blocks = append(whole.Blocks, j.stats.Blocks...)
	}
	j.driver.mu.Lock()
	defer j.driver.mu.Unlock()
	j.driver.stats = whole
}

func (j *job) run() (err error) {
	// The session has one variable for each loop's state, so jobs take turns, in one order.
	for _, l := range j.plan.Loops[:j.plan.Running] {
		select {
		case l.Turn <- struct{}{}:
			defer func() { <-l.Turn }()
		case <-j.ctx.Done():
			return ErrInterrupted
		}
	}
	j.audience.open(j)
	defer func() { j.audience.close(err) }()
	for _, note := range j.bundle.Notes {
		j.audience.note(note)
	}
	for _, n := range j.plan.Nodes {
		for _, note := range n.Notes {
			j.audience.note(note)
		}
	}

	if err = j.runDespiteLosses(j.runInMode); err != nil && j.ctx.Err() != nil {
		return ErrInterrupted
	}
	return err
}

func (j *job) runInMode() error {
	switch {
	case j.recorded != nil:
		return j.runRecorded()
	case j.mode == Native:
		return j.runNative()
	case j.mode == Auto && j.driver.code != nil && j.schedule.Compilable():
		return j.runAuto()
	}
	return j.runInterpreted()
}

// runInterpreted runs the job with the closures that the session has made.
func (j *job) runInterpreted() error {
	a, err := j.startEverywhere(nil, false)
	if err != nil {
		return err
	}
	return a.finish(a.wait())
}

// Explain returns the blocks of a job that would compute a stream.
func (d *Driver) Explain(stream *plan.Node) (*schedule.Graph, error) {
	if stream.Recorder != nil {
		stream = stream.StatesOf.Leader
	}
	j, err := d.newJob(d.Context(), []*plan.Node{stream}, false)
	if err != nil {
		return nil, err
	}
	return j.schedule.Graph(j.layout)
}
