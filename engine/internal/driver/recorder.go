package driver

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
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
	if ctx.Value(rec) != nil {
		return nil, fmt.Errorf("the %s's own functions cannot use its states or items: those come only when it has ended", rec.loop.Loop.Label)
	}
	select {
	case rec.turn <- struct{}{}:
		defer func() { <-rec.turn }()
	case <-ctx.Done():
		return nil, ErrInterrupted
	}
	if r, err = rec.reuseOrRun(context.WithValue(ctx, rec, true), d, wantItems); err == nil {
		outer.records[rec] = r
	}
	return r, err
}

func (rec *Recorder) reuseOrRun(ctx context.Context, d *Driver, wantItems bool) (*Record, error) {
	earlier := rec.latest
	if earlier != nil && earlier.driver != d {
		earlier = nil
	}
	rounds := rec.roundsFor(preparationOf(ctx))
	s := rec.newSegment(ctx, d, rounds)
	if earlier != nil {
		why, err := s.whyNot(earlier)
		if err != nil {
			return nil, err
		}
		if why == "" {
			return rec.reuse(d)
		}
		d.observer.Note(fmt.Sprintf("running the %s again, because %s", rec.loop.Loop.Label, why))
	}
	if err := s.prepareToFill(wantItems); err != nil {
		return nil, err
	}
	if rounds.Done > 0 && s.runsRounds() {
		s.noteRandomOutside(d.observer.Note)
	}
	rec.latest, s.record.serial = s.record, records.Add(1)
	defer d.begin(ctx, s.record)()
	err := s.run()
	if rounds := s.record.Rounds(); err != nil && rounds > 0 {
		d.observer.Note(adviceAfter(err, rounds, s.record.Runnable() == nil))
	}
	return s.record, err
}

// whyNot says why an earlier record will not do in the place of the segment's, or returns "".
func (s *segment) whyNot(earlier *Record) (string, error) {
	switch {
	case earlier.cutShort && earlier.Rounds() < s.rounds.Max:
		return "Limit stopped its last run after " + countRounds(earlier.Rounds()), nil
	case earlier.stop == stopFailed:
		return "its last run failed", nil
	case earlier.stop == stopInterrupted && !earlier.cutShort:
		return "its last run was interrupted", nil
	case s.recipe != nil:
		return "", nil
	case s.record.parent != nil:
		s.input = s.driver.archive.NewElements() // the real ones never change, and may have to be computed
	}
	if err := s.prepare(); err != nil {
		return "", err
	}
	return earlier.recipe.staleness(s.job), nil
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

// newSegment returns one that would fill a new record.
func (rec *Recorder) newSegment(ctx context.Context, d *Driver, rounds plan.Rounds) *segment {
	r := &Record{
		driver: d, loop: rec.loop, parent: rec.parent, from: rounds.Done, start: rounds.Init,
		states: d.archive.NewStates(rounds.Init.Type()), max: rec.rounds.Max, stop: flow.StopMax, label: rec.label,
	}
	s := &segment{driver: d, ctx: ctx, loop: rec.loop, rounds: rounds, record: r, kept: map[int]*record.Elements{}}
	if rec.continues {
		s.recipe = rec.parent.recipe
	}
	if rec.rounds.Max == rec.rounds.Done && rec.parent != nil && rec.parent.Rounds() == r.from && rec.parent.stop == flow.StopCondition {
		r.stop = flow.StopCondition
	}
	return s
}

// prepareToFill makes the job that fills the segment's record.
func (s *segment) prepareToFill(wantItems bool) (err error) {
	if r := s.record; r.parent != nil && s.runsRounds() {
		if s.input, err = r.parent.inputOf(s.ctx, r.from+1); err != nil {
			return err
		}
	} else if r.parent != nil {
		s.input = s.driver.archive.NewElements()
	}
	// Replay's items cost a copy in every round. If they can be computed again unnoticed, that waits until somebody asks.
	if s.needsResult = wantItems; wantItems || s.loop.Feedback != nil || s.loop.Head == nil {
		s.result = s.loop.Items
	}
	if err = s.prepare(); err == nil && s.result == nil && !s.isRepeatable() {
		s.result = s.loop.Items
		err = s.prepare()
	}
	return err
}

// longLoop is the most rounds that a loop runs for a Limit that needs fewer. A shorter
// one runs to its end, so that the rest of its states and its items come from the same run.
const longLoop = 1000

// roundsFor returns the rounds that the job in preparation needs.
func (rec *Recorder) roundsFor(p *preparation) plan.Rounds {
	rounds := rec.rounds
	if p.limit != nil && p.limit.Inputs[0].From.Recorder == rec && rounds.Max-rounds.Done > longLoop {
		if limit, err := flow.Decode[int](p.limit.Params); err == nil {
			rounds.Max = min(rounds.Max, max(limit, rounds.Done+1))
		}
	}
	return rounds
}

// limitOfStates returns the Limit on a loop's states from which a job has all its elements, or nil.
func limitOfStates(roots []*plan.Node) *plan.Node {
	if len(roots) != 1 {
		return nil
	}
	for n := roots[0]; len(n.Inputs) == 1; n = n.Inputs[0].From {
		if n.Inputs[0].From.Recorder != nil {
			if n.Operator != op.Limit || n.Label == viewLabel {
				break
			}
			return n
		}
	}
	return nil
}

// A preparation is shared by a job and the loops that run for it.
type preparation struct {
	records map[*Recorder]*Record
	stats   []*Stats
	limit   *plan.Node // see limitOfStates
}

type preparationKey struct{}

func preparationOf(ctx context.Context) *preparation {
	return ctx.Value(preparationKey{}).(*preparation)
}
