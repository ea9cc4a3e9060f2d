package driver

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/renoir-go/renoir/engine/internal/flow"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/record"
)

// A loop that is in no other runs as a job of its own, which fills a Record. The streams that users
// hold only stand for the loop: when a job is prepared they make sure that there is a current record,
// and become sources that read it. So a loop runs once, however many jobs look at it.

// LoopNodes are the parts of a loop's plan that its record needs.
type LoopNodes struct {
	Loop *plan.Loop
	// Items is the output of the last round.
	Items *plan.Node
	// Head takes the loop's input. Without it, rounds cannot be run again.
	Head *plan.Node
	// Feedback shelves each round's output for the next. It is nil if every round takes the input.
	Feedback *plan.Node
}

// A Recorder runs a loop whenever its latest record will not do.
type Recorder struct {
	loop *LoopNodes
	// parent is the record that it goes on from, if any.
	parent *Record
	rounds plan.Rounds
	// continues says that it runs with the parent's captured values, and so never goes stale.
	continues bool
	label     string

	turn   chan struct{}
	latest *Record
}

var records atomic.Int64

// NewRecorder returns the recorder for a new loop.
func NewRecorder(loop *LoopNodes) *Recorder {
	return &Recorder{loop: loop, rounds: loop.Loop.Rounds, turn: make(chan struct{}, 1)}
}

// Continue returns the recorder for up to so many more rounds, with the record's captured values.
func (r *Record) Continue(rounds int) (*Recorder, error) {
	if r.stop == flow.StopCondition && rounds > 0 {
		r.driver.observer.Note(fmt.Sprintf("the loop's condition stopped it after round %d, so Continue adds no round; Fork goes on regardless", r.Rounds()))
		rounds = 0
	}
	state, err := r.stateBefore(r.Rounds() + 1)
	next := r.recorderFrom(r.Rounds(), state, rounds)
	next.continues, next.label = true, r.label
	return next, err
}

// Fork returns the recorder for a run from the end of a round, with today's captured values.
func (r *Record) Fork(round int, state reflect.Value, rounds int) *Recorder {
	next := r.recorderFrom(round, state, rounds)
	next.label = fmt.Sprint("fork at ", round)
	return next
}

func (r *Record) recorderFrom(round int, state reflect.Value, rounds int) *Recorder {
	next := NewRecorder(r.loop)
	next.parent, next.rounds = r, plan.Rounds{Done: round, Init: state, Max: round + min(rounds, mostRounds-round)}
	return next
}

const mostRounds = int(^uint(0) >> 1)

func interruption(ctx context.Context) error {
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	return nil
}

// Record returns a finished record, and runs the loop if need be. With an error it returns the rounds up to there, or nil.
func (d *Driver) Record(recorder *Recorder) (r *Record, err error) {
	err = d.inJobContext(func(ctx context.Context) (err error) {
		r, err = recorder.ensure(ctx, d, false)
		return err
	})
	return r, err
}

// ensure is Record within a job's preparation. wantItems is a hint that the job will ask for them.
func (rec *Recorder) ensure(ctx context.Context, d *Driver, wantItems bool) (r *Record, err error) {
	outer := preparationOf(ctx)
	if known := outer.records[rec]; known != nil {
		return known, nil
	}
	select {
	case rec.turn <- struct{}{}:
		defer func() { <-rec.turn }()
	case <-ctx.Done():
		return nil, ErrInterrupted
	}
	if r, err = rec.reuseOrRun(ctx, d, wantItems); err == nil {
		outer.records[rec] = r
	}
	return r, err
}

func (rec *Recorder) reuseOrRun(ctx context.Context, d *Driver, wantItems bool) (*Record, error) {
	earlier := rec.latest
	if earlier != nil && earlier.driver != d {
		earlier = nil
	}
	if earlier != nil && earlier.finished() && rec.continues {
		return rec.reuse(d)
	}
	s, err := rec.newSegment(ctx, d, wantItems)
	if err != nil {
		return nil, err
	}
	if earlier != nil {
		why := "its last run " + map[string]string{stopInterrupted: "was interrupted", stopFailed: "failed"}[earlier.stop]
		if earlier.finished() {
			why = earlier.recipe.staleness(s.job)
		}
		if why == "" {
			return rec.reuse(d)
		}
		d.observer.Note(fmt.Sprintf("running the %s again, because %s", rec.loop.Loop.Label, why))
	}
	rec.latest = s.record
	err = s.run()
	d.remember(s.record)
	if rounds := s.record.Rounds(); err != nil && rounds > 0 {
		d.observer.Note(adviceAfter(err, rounds, s.record.Runnable() == nil))
	}
	return s.record, err
}

func (rec *Recorder) reuse(d *Driver) (*Record, error) {
	d.observer.Note(fmt.Sprintf("reusing the record of the %s (%s)", rec.loop.Loop.Label, countRounds(rec.latest.Rounds())))
	return rec.latest, nil
}

func countRounds(n int) string {
	if n == 1 {
		return "1 round"
	}
	return fmt.Sprint(n, " rounds")
}

func adviceAfter(err error, rounds int, runnable bool) string {
	kept := "renoir.LastLoop() has the " + countRounds(rounds) + " that finished"
	switch {
	case !runnable:
		return kept
	case errors.Is(err, ErrInterrupted):
		return kept + "; states, items := renoir.LastLoop().Continue(n) goes on from there"
	}
	return kept + "; look into them with State, Items and Diff, or Fork from one"
}

// newSegment prepares a job that would fill a new record.
func (rec *Recorder) newSegment(ctx context.Context, d *Driver, wantItems bool) (*segment, error) {
	r := &Record{
		driver: d, loop: rec.loop, serial: records.Add(1), parent: rec.parent, from: rec.rounds.Done, start: rec.rounds.Init,
		states: d.archive.NewStates(rec.rounds.Init.Type()), max: rec.rounds.Max, stop: flow.StopMax, label: rec.label,
	}
	s := &segment{driver: d, ctx: ctx, loop: rec.loop, rounds: rec.rounds, record: r, kept: map[int]*record.Elements{}}
	if rec.continues {
		s.recipe = rec.parent.recipe
	}
	if rec.rounds.Max == rec.rounds.Done && rec.parent != nil && rec.parent.Rounds() == r.from && rec.parent.stop == flow.StopCondition {
		r.stop = flow.StopCondition
	}
	if rec.parent != nil && rec.rounds.Max > rec.rounds.Done {
		var err error
		if s.input, err = rec.parent.inputOf(ctx, r.from+1); err != nil {
			return nil, err
		}
	}
	// Replay's items cost a copy in every round. If they can be computed again unnoticed, that waits until somebody asks.
	if s.needsResult = wantItems; wantItems || rec.loop.Feedback != nil || rec.loop.Head == nil {
		s.result = rec.loop.Items
	}
	err := s.prepare()
	if err == nil && s.result == nil && !s.isRepeatable() {
		s.result = rec.loop.Items
		err = s.prepare()
	}
	return s, err
}

// A preparation is shared by a job and the loops that run for it.
type preparation struct {
	records map[*Recorder]*Record
	stats   []*Stats
}

type preparationKey struct{}

func preparationOf(ctx context.Context) *preparation {
	return ctx.Value(preparationKey{}).(*preparation)
}
