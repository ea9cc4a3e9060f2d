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

// outputOf returns the output of one of the record's own rounds, or for round 0 the loop's input.
func (r *Record) outputOf(q *request, round int) (elements *record.Elements, err error) {
	r.mu.Lock()
	elements = r.checkpoints[round]
	if round == r.Rounds() && r.items != nil {
		elements = r.items
	}
	r.mu.Unlock()
	switch {
	case elements != nil:
		return elements, nil
	case r.loop.Head == nil:
		return nil, errors.New("its values were not kept")
	case round == 0:
		elements, err = r.recompute(&segment{request: q, result: r.loop.Head.Inputs[0].From})
	default:
		elements, err = r.recomputeRound(q, round, r.loop.Items, nil)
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
	return r.recomputeRound(q, round, after, shelf)
}

// recomputeRound runs the loop from the nearest checkpoint to the end of a round, and returns result's elements.
func (r *Record) recomputeRound(q *request, round int, result, side *plan.Node) (_ *record.Elements, err error) {
	s := &segment{request: q, result: result, side: side, rounds: plan.Rounds{Done: round - 1, Max: round}}
	if r.loop.Feedback != nil {
		s.rounds.Done = r.latestCheckpoint(round - 1)
	}
	s.input, err = r.inputOf(q, s.rounds.Done+1)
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
	if err := s.prepare(); err != nil {
		return nil, err
	}
	what := "the loop's input"
	if s.runsRounds() {
		what = fmt.Sprint("round ", s.rounds.Max)
	}
	if s.plan.Schedule.HasEffects() {
		r.session.Note("computing " + what + " again, which repeats the effects of its functions")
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
		if m, ok := errors.AsType[*mismatch](difference); ok && err == nil {
			m.elements = elements
		}
		return nil, difference
	case err != nil:
		return nil, err
	case s.refusal != nil:
		return nil, fmt.Errorf("the elements cannot be kept: %w", s.refusal)
	case elements == nil:
		return nil, errors.New("the elements did not all arrive")
	case isRandom(s.plan.Facts):
		r.session.Note("computed " + what + " again with functions that may be random: " +
			"the states do not show it, but the elements may differ from the recorded run's")
	}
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
	m := &mismatch{round: round.Number, difference: difference}
	if r.loop.Feedback != nil {
		m.checkpoint = r.latestCheckpoint(round.Number)
	}
	return m
}

// A mismatch says how a round that was run again differs from the record.
type mismatch struct {
	round      int
	difference string
	// checkpoint is the nearest earlier round whose output is kept, or 0.
	checkpoint int
	// elements is what the second run gave, if it came to its end.
	elements *record.Elements
}

func (m *mismatch) summary() string {
	return fmt.Sprintf("round %d had to be computed again, and does not match the record: %s", m.round, m.difference)
}

func (m *mismatch) Error() string {
	text := m.summary() + "; the loop's functions are random, or depend on something outside it, " +
		"or on the order in a map or after an exchange"
	if m.checkpoint > 0 {
		text += fmt.Sprintf("; Fork can go on from round %d", m.checkpoint)
	}
	return text
}
