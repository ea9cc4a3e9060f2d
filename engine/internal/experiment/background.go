package experiment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/linkage"
)

// A request in the background has two halves. In its cell it plans all the jobs that it takes, and packs
// their closures, so that they have the code and the values of that moment. The loops' records are
// still empty then, and are only promised to the jobs that read them. Afterwards it runs those jobs in order.

// A Background is a request that goes on after its cell.
type Background struct {
	*backgroundStatus
	session  *Session
	observer job.BackgroundObserver
	drain    context.Context
	stop     context.CancelFunc
	// completing says that the job which reads the loops' results is to run to its end, despite Stop.
	completing bool

	// loops are those that must run before the job itself.
	loops []pendingLoop
	// loop gives the record of the one that has started last.
	loop atomic.Pointer[func() *Record]
	// assign sets the sinks' targets.
	assign func() error
}

// A pendingLoop has its recorder's turn until it has run.
type pendingLoop struct {
	recorder *Recorder
	fill     *fill
}

// StartInBackground plans the job that runs some sinks, and returns without waiting for it.
func (s *Session) StartInBackground(at linkage.Position, sinks []plan.Sink) (*Background, error) {
	b := &Background{session: s}
	q, p, err := b.plan(sinks)
	var end func()
	if err == nil {
		q.ctx, end, err = s.Begin(context.Background())
	}
	if err != nil {
		for _, pending := range b.loops {
			pending.recorder.endTurn()
		}
		return nil, plan.Settle(sinks, err)
	}
	b.backgroundStatus = s.addBackground(at)
	b.observer = s.Observer().Background(b.number)
	b.follow(b.observer.Status)
	b.drain, b.stop = context.WithCancel(context.Background())
	q.detached = true
	for _, pending := range b.loops {
		b.noteNow(pending.fill.plan)
	}
	b.noteNow(p)
	go func() {
		defer end()
		s.Enter(q.ctx)
		err := job.ErrInterrupted // interpreted code leaves by runtime.Goexit
		defer func() { b.end(q, err) }()
		err = b.settle(sinks, b.run(q, p))
	}()
	return b, nil
}

// noteNow gives a plan's notes to the cell that they are about. When its job starts, another may be running.
func (b *Background) noteNow(p *job.Plan) {
	for _, note := range p.Notes {
		b.observer.Note(note)
	}
	p.Notes = nil
}

func (b *Background) plan(sinks []plan.Sink) (planned *request, p *job.Plan, err error) {
	err = b.session.serve(func(q *request) (err error) {
		planned, q.background = q, b
		p, err = q.planFor(nodesOf(sinks))
		if err != nil {
			return err
		}
		return b.detach(p)
	})
	return planned, p, err
}

// detach gives a plan its own copy of the captured values.
func (b *Background) detach(p *job.Plan) error {
	for _, n := range p.Nodes {
		for _, facts := range p.Schedule.FactsOf(n) {
			if facts.Shared != "" {
				return plan.ErrorAt(n.At, "Start cannot run %s in the background: %s", n.Label, facts.Shared)
			}
		}
	}
	if b.session.Code() == nil || len(p.Funcs) == 0 {
		return nil
	}
	if err := p.Pack(); err != nil {
		return fmt.Errorf("a job in the background needs a copy of what it has captured: %w", err)
	}
	p.Detached = true
	return p.CopyBound()
}

// postpone takes over a loop that has been planned, and its recorder's turn.
func (b *Background) postpone(rec *Recorder, f *fill) error {
	if err := b.detach(f.plan); err != nil {
		return err
	}
	if f.first {
		f.recipe.left = f.recipe.fingerprintsNow()
	}
	f.record.promised = b.session.archive.NewElements()
	b.loops = append(b.loops, pendingLoop{rec, f})
	return nil
}

// reuse notes a record that the job reads.
func (b *Background) reuse(r *Record) { b.loop.Store(new(func() *Record { return r })) }

func (b *Background) run(q *request, p *job.Plan) (err error) {
	unfinished := false
	for _, pending := range b.loops {
		if err == nil {
			if unfinished {
				pending.fill.record.cutShort.Store(true)
			}
			err = b.runLoop(pending)
			unfinished = unfinished || !pending.fill.record.finished()
		}
		pending.recorder.endTurn()
	}
	// Stop has been served by the loops. What is made of their results needs all of its other input.
	b.completing = len(b.loops) > 0 && b.drain.Err() != nil && !isLive(p)
	b.loops = nil
	if err == nil {
		_, err = q.run(p, job.Options{})
	}
	return err
}

func (b *Background) runLoop(pending pendingLoop) error {
	f := pending.fill
	defer func() { f.record.promised = nil }()
	b.loop.Store(new(f.snapshot))
	err := pending.recorder.run(f)
	b.reuse(f.record)
	switch {
	case err != nil:
		return err
	case f.resultElements() == nil:
		return fmt.Errorf("the items of the %s cannot be kept: %w", f.loop.Loop.Label, f.refusal)
	}
	*f.record.promised = *f.resultElements()
	return nil
}

// settle finishes the files at once, and leaves the variables to Wait.
func (b *Background) settle(sinks []plan.Sink, outcome error) error {
	var later []plan.Sink
	for i, sink := range sinks {
		if sink.Assigns {
			later = append(later, plan.Sink{Commit: sink.Commit})
			sinks[i].Commit = nil
		}
	}
	b.assign = sync.OnceValue(func() error { return plan.Settle(later, nil) })
	return plan.Settle(sinks, outcome)
}

func (b *Background) end(q *request, err error) {
	outcome := "finished"
	switch {
	case q.ctx.Err() != nil && err != nil:
		outcome, err = "stopped", errors.New("the job has been stopped with its session")
		b.reported.Store(true)
	case err != nil:
		outcome = "failed"
	case b.drain.Err() != nil:
		outcome = "stopped"
	}
	b.stop()
	q.publishStats(b.started)
	b.observer.End(outcome, err)
	b.finish(outcome, err)
}

// Outcome is for a job that has ended. If that has succeeded, it sets the sinks' targets, once.
func (b *Background) Outcome() error {
	b.reported.Store(true)
	b.awaited.Store(true)
	if b.err != nil {
		return b.err
	}
	return b.assign()
}

// Await waits until the job has ended, or the calling cell is interrupted.
func (b *Background) Await() error {
	select {
	case <-b.done:
		return nil
	case <-b.session.Context().Done():
		return job.ErrInterrupted
	}
}

// Stop asks the job to end in good order.
func (b *Background) Stop() { b.stop() }

// Observer returns what follows the job.
func (b *Background) Observer() job.BackgroundObserver { return b.observer }

// Loop returns the rounds so far of the job's latest loop, or nil.
func (b *Background) Loop() *Record {
	if record := b.loop.Load(); record != nil {
		return (*record)()
	}
	return nil
}

// snapshot returns a record of the rounds so far.
func (f *fill) snapshot() *Record {
	f.changing.Lock()
	defer f.changing.Unlock()
	r := f.record
	frozen := &Record{
		session: r.session, loop: r.loop, recipe: r.recipe, serial: records.Add(1), tag: r.tag, differs: r.differs,
		parent: r.parent, from: r.from, start: r.start, states: r.states.Snapshot(), max: r.max, stop: stopRunning,
	}
	if r.stop == flow.StopCondition {
		frozen.stop = r.stop
	}
	for _, metric := range r.metrics {
		frozen.metrics = append(frozen.metrics, Metric{metric.Name, slices.Clone(metric.Values)})
	}
	r.mu.Lock()
	frozen.checkpoints = maps.Clone(r.checkpoints)
	r.mu.Unlock()
	frozen.dropCheckpointsAfter(frozen.Rounds())
	return frozen
}
