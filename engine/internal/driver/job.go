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

	audience audience
	started  time.Time
	building time.Duration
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
	if !d.enter() {
		return errors.New("the session has ended")
	}
	defer d.work.Done()
	ctx, cancel := context.WithCancel(d.Context())
	defer cancel()
	defer context.AfterFunc(d.ctx, cancel)()

	roots := make([]*plan.Node, len(sinks))
	for i, sink := range sinks {
		roots[i] = sink.Node
	}
	j, err := d.newJob(ctx, roots, true)
	if err == nil {
		j.audience.onRound = onRound
		err = j.run()
	}
	if err != nil && ctx.Err() != nil {
		return ErrInterrupted
	}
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

func (d *Driver) newJob(ctx context.Context, roots []*plan.Node, prepare bool) (j *job, err error) {
	j = &job{driver: d, ctx: ctx, settings: d.currentSettings(), placement: d.place(), started: time.Now()}
	if j.plan, err = plan.NewJob(ctx, roots, prepare); err != nil {
		return nil, err
	}
	if j.bundle, err = capture.Capture(d.code, j.plan.Request()); err != nil {
		return nil, err
	}
	if j.schedule, err = schedule.New(j.plan, j.bundle.Facts, d.code != nil); err != nil {
		return nil, err
	}
	return j, nil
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
	j, err := d.newJob(d.Context(), []*plan.Node{stream}, false)
	if err != nil {
		return nil, err
	}
	return j.schedule.Graph(j.layout)
}
