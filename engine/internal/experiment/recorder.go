package experiment

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync/atomic"

	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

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

// A Recorder runs a loop that is in no other, as a job of its own, whenever its latest record will not do.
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
		r.session.Note(fmt.Sprintf("the loop's condition stopped it after round %d, so Continue adds no round; "+
			"Fork goes on regardless", r.Rounds()))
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
	next.parent, next.rounds = r, plan.Rounds{Done: round, Init: state, Max: round + min(rounds, math.MaxInt-round)}
	return next
}

func interruption(ctx context.Context) error {
	if ctx.Err() != nil {
		return job.ErrInterrupted
	}
	return nil
}

// Record returns a finished record, and runs the loop if need be.
// With an error it returns the rounds up to there, or nil.
func (s *Session) Record(recorder *Recorder) (r *Record, err error) {
	err = s.serve(func(q *request) (err error) {
		r, err = recorder.ensure(q, false)
		return err
	})
	return r, err
}

// ensure is Record within a request. wantItems is a hint that the request will ask for them.
func (rec *Recorder) ensure(q *request, wantItems bool) (*Record, error) {
	if known := q.records[rec]; known != nil {
		return known, nil
	}
	// The loop's closures inherit its context. If one of them has made the request, that would wait for ever.
	if q.ctx.Value(rec) != nil {
		return nil, fmt.Errorf("the %s's own functions cannot use its states or items: those come when it has ended",
			rec.loop.Loop.Label)
	}
	outer := q.ctx
	q.ctx = context.WithValue(outer, rec, true)
	defer func() { q.ctx = outer }()
	select {
	case rec.turn <- struct{}{}:
		defer func() { <-rec.turn }()
	case <-q.ctx.Done():
		return nil, job.ErrInterrupted
	}
	r, err := rec.reuseOrRun(q, wantItems)
	if err == nil {
		q.records[rec] = r
	}
	return r, err
}

func (rec *Recorder) reuseOrRun(q *request, wantItems bool) (*Record, error) {
	rounds, label := rec.roundsFor(q), rec.loop.Loop.Label
	if earlier := rec.latest; earlier != nil && earlier.session == q.session {
		why, err := rec.whyNot(q, earlier, rounds)
		if err != nil {
			return nil, err
		}
		if why == "" {
			q.session.Note(fmt.Sprintf("reusing the record of the %s (%s)", label, countRounds(earlier.Rounds())))
			return earlier, nil
		}
		q.session.Note(fmt.Sprintf("running the %s again, because %s", label, why))
	}
	f, err := rec.newFill(q, rounds, wantItems)
	if err != nil {
		return nil, err
	}
	rec.latest = f.record
	err = f.run()
	if finished := f.record.Rounds(); err != nil && finished > 0 {
		q.session.Note(adviceAfter(err, finished, f.record.Runnable() == nil))
	}
	return f.record, err
}

// whyNot says why an earlier record will not do for some rounds, or returns "".
func (rec *Recorder) whyNot(q *request, earlier *Record, rounds plan.Rounds) (string, error) {
	switch {
	case earlier.cutShort && earlier.Rounds() < rounds.Max:
		return "Limit stopped its last run after " + countRounds(earlier.Rounds()), nil
	case earlier.stop == stopFailed:
		return "its last run failed", nil
	case earlier.stop == stopInterrupted && !earlier.cutShort:
		return "its last run was interrupted", nil
	case rec.continues:
		return "", nil
	}
	s := &segment{request: q, loop: rec.loop, rounds: rounds, fills: true}
	if rec.parent != nil {
		s.input = q.session.archive.NewElements() // the real ones never change, and may have to be computed
	}
	nodes, err := s.nodes()
	if err != nil {
		return "", err
	}
	return earlier.recipe.staleness(nodes), nil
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
	case errors.Is(err, job.ErrInterrupted):
		return kept + "; states, items := renoir.LastLoop().Continue(n) goes on from there"
	}
	return kept + "; look into them with State, Items and Diff, or Fork from one"
}

// longLoop is the most rounds that a loop runs for a Limit that needs fewer. A shorter
// one runs to its end, so that the rest of its states and its items come from the same run.
const longLoop = 1000

// roundsFor returns the rounds that a request needs.
func (rec *Recorder) roundsFor(q *request) plan.Rounds {
	rounds := rec.rounds
	if q.limit != nil && RecorderOf(q.limit.Inputs[0].From) == rec && rounds.Max-rounds.Done > longLoop {
		if limit, err := flow.Decode[int](q.limit.Params); err == nil {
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
		if RecorderOf(n.Inputs[0].From) != nil {
			if n.Operator != op.Limit || n.Label == viewLabel {
				break
			}
			return n
		}
	}
	return nil
}
