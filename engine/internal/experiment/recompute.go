package experiment

import (
	"errors"
	"fmt"

	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// inputOf returns the elements that a round took, or would take.
func (r *Record) inputOf(q *request, round int) (*record.Elements, error) {
	if r.loop.Feedback == nil {
		round = 1
	}
	return r.owner(round-1).outputOf(q, round-1)
}

// keptOutput is outputOf that computes nothing, and returns nil instead.
func (r *Record) keptOutput(round int) *record.Elements {
	r.mu.Lock()
	defer r.mu.Unlock()
	if round == r.Rounds() && r.items != nil {
		return r.items
	}
	return r.checkpoints[round]
}

// outputOf returns the output of one of the record's own rounds, or for round 0 the loop's input.
func (r *Record) outputOf(q *request, round int) (elements *record.Elements, err error) {
	elements = r.keptOutput(round)
	switch {
	case elements != nil:
		return elements, nil
	case r.loop.Head == nil:
		return nil, errors.New("its values were not kept")
	case round == 0:
		elements, err = r.recompute(&segment{request: q, result: r.loop.Head.Inputs[0].From})
	default:
		elements, err = r.recomputeRound(&segment{request: q, result: r.loop.Items}, round)
	}
	switch {
	case err != nil:
	case round > 0 && round == r.Rounds():
		r.mu.Lock()
		defer r.mu.Unlock()
		r.items = elements
	case round == 0 || r.loop.Feedback != nil:
		r.setCheckpoint(round, elements)
	}
	return elements, err
}

// tapped returns what passed a node of the body in one of the record's own rounds.
func (r *Record) tapped(q *request, tap *plan.Node, round int) (*record.Elements, error) {
	const ownShelf = 1 << 16 // beyond those that loops use
	shelf := following(tap, op.Shelve)
	shelf.Serves, shelf.Role, shelf.Params = r.loop.Loop, plan.Shelves, flow.Encode(ownShelf)
	after := following(shelf, op.Unshelve)
	after.Serves, after.Role, after.Params, after.Inputs = r.loop.Loop, plan.After, shelf.Params, nil
	return r.recomputeRound(&segment{request: q, result: after, side: shelf}, round)
}

// recomputeRound runs the loop from the nearest checkpoint to the end of a round, and returns the segment's result.
func (r *Record) recomputeRound(s *segment, round int) (_ *record.Elements, err error) {
	s.rounds = plan.Rounds{Done: r.latestStart(round - 1), Max: round}
	s.input, err = r.inputOf(s.request, s.rounds.Done+1)
	if err != nil {
		return nil, err
	}
	s.lasting, err = r.lastingAfter(s.request, s.rounds.Done, r.loop.Loop)
	if err != nil {
		return nil, err
	}
	s.rounds.Init, err = r.stateBefore(s.rounds.Done + 1)
	if err != nil {
		return nil, err
	}
	return r.recompute(s)
}

// recompute runs a segment that goes over recorded rounds, and returns its result if they end as they did.
func (r *Record) recompute(s *segment) (*record.Elements, error) {
	s.loop, s.recipe, s.record, s.needsResult = r.loop, r.recipe, r, true
	s.draws = r.recipe.draws
	if err := s.prepare(); err != nil {
		return nil, err
	}
	what := "the loop's input"
	if s.runsRounds() {
		what = fmt.Sprint("round ", s.rounds.Max)
	}
	facts := s.elementFacts()
	if call := firstCall(facts, varies); call != "" {
		return nil, r.unrepeatable(s.rounds.Max, "%s was not kept, and a second run would give other elements, "+
			"since its functions use %s", what, call)
	}
	if s.plan.Schedule.HasEffects() {
		s.note("computing %s again, which repeats the effects of its functions", what)
	}
	if s.runsRounds() {
		s.noteNewDraws()
	}
	var difference error
	options := s.options(func(round flow.Round) {
		if difference == nil {
			difference = r.compare(round)
		}
	})
	options.Quiet = true
	err := r.recipe.runAgain(s.request, s.plan, options)
	elements := s.resultElements()
	switch {
	case difference != nil && !errors.Is(err, job.ErrInterrupted):
		return nil, difference
	case err != nil:
		return nil, err
	case s.refusal != nil:
		return nil, fmt.Errorf("the elements cannot be kept: %w", s.refusal)
	case elements == nil:
		return nil, errors.New("the elements did not all arrive")
	case firstCall(facts, reads) != "":
		s.note("computed %s again, with what %s gives today; the states are as recorded", what, firstCall(facts, reads))
	}
	s.keepLasting(s.rounds.Max)
	return elements, nil
}

// compare returns an error if a round that has been run again does not end in the recorded state.
func (r *Record) compare(round flow.Round) error {
	then, err := r.State(round.Number)
	if err != nil {
		return err
	}
	now := batch.NewColumn(batch.TypeOf(then.Type()))
	if _, err := now.Decode(round.State, codec.Local); err != nil {
		return err
	}
	var difference string
	if changes := record.DiffBeyondRounding(then, now.Reflect().Index(0)); len(changes) > 0 {
		difference = fmt.Sprintf("%s was %s and is now %s", changes[0].Path, changes[0].From, changes[0].To)
	} else if round.Stop == flow.StopCondition && (round.Number < r.Rounds() || r.stop != flow.StopCondition) {
		difference = "its condition now stops the loop"
	} else {
		return nil
	}
	return r.unrepeatable(round.Number, "round %d had to be computed again, and does not match the record: %s; "+
		"the loop's functions are random, or depend on something outside it, "+
		"or on the order in a map or after an exchange", round.Number, difference)
}

// An unrepeatableError says that elements which were not kept cannot be had as they were.
type unrepeatableError struct{ error }

func (r *Record) unrepeatable(round int, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if checkpoint := r.latestStart(round - 1); r.loop.Feedback != nil && checkpoint > 0 {
		err = fmt.Errorf("%w; Fork can go on from round %d", err, checkpoint)
	}
	return unrepeatableError{err}
}
