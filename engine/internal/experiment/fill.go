package experiment

import (
	"cmp"
	"errors"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// A fill is the segment that fills a new record.
type fill struct {
	segment
	// first says that no job has run with the recipe.
	first bool
	// changing guards the record's rounds against snapshot.
	changing sync.Mutex
}

// newFill returns a fill that runs up to a round, which may be before the recorder's last.
func (rec *Recorder) newFill(q *request, last int, wantItems bool) (_ *fill, err error) {
	f := &fill{segment: segment{request: q, loop: rec.loop, rounds: rec.rounds, recipe: rec.recipe, fills: true}}
	f.rounds.Max = last
	stop := flow.StopMax
	switch parent := rec.parent; {
	case parent == nil:
	case f.runsRounds():
		if err := f.takeOverFrom(parent); err != nil {
			return nil, err
		}
	default:
		f.input = q.session.archive.NewElements()
		if parent.Rounds() == last && parent.stop == flow.StopCondition {
			stop = flow.StopCondition
		}
	}
	if err := f.planOutputs(wantItems); err != nil {
		return nil, err
	}
	if f.recipe == nil {
		f.recipe, f.first = f.newRecipe(), true
	}
	f.record = &Record{
		session: q.session, loop: rec.loop, recipe: f.recipe, serial: records.Add(1),
		parent: rec.parent, from: f.rounds.Done, start: f.rounds.Init,
		states: q.session.archive.NewStates(f.rounds.Init.Type()),
		max:    rec.rounds.Max, stop: stop, tag: rec.tag, differs: rec.differs,
	}
	f.record.cutShort.Store(rec.parent != nil && rec.parent.cutShort.Load())
	return f, nil
}

// takeOverFrom finds the first round's input. If that cannot be had as it was, a loop that only goes on
// with what it was doing steps back to a checkpoint.
func (f *fill) takeOverFrom(parent *Record) (err error) {
	done := f.rounds.Done
	for {
		f.input, err = parent.inputOf(f.request, f.rounds.Done+1)
		if err == nil {
			f.lasting, err = parent.lastingAfter(f.request, f.rounds.Done, f.loop.Loop)
		}
		_, lost := errors.AsType[unrepeatableError](err)
		owner := parent.owner(f.rounds.Done)
		takesOver := f.loop.Feedback != nil || len(f.loop.Loop.Lasting) > 0
		if !lost || !takesOver || f.rounds.Done == 0 || owner.recipe != f.recipe {
			break
		}
		f.rounds.Done = owner.latestStart(f.rounds.Done - 1)
		f.rounds.Init, err = owner.stateBefore(f.rounds.Done + 1)
		if err != nil {
			return err
		}
	}
	if err == nil && f.rounds.Done < done {
		f.note("the output of round %d was not kept, and the loop's functions would not give it again, "+
			"so the rounds after %d run anew", done, f.rounds.Done)
	}
	return err
}

// planOutputs makes the plan, with what it must keep.
func (s *segment) planOutputs(wantItems bool) error {
	s.needsResult = wantItems
	if wantItems || s.loop.Feedback != nil || s.loop.Head == nil {
		s.result = s.loop.Items
	}
	if s.recipe != nil {
		s.draws = s.recipe.draws
	}
	if err := s.prepare(); err != nil {
		return err
	}
	again := false
	if s.recipe == nil && s.loop.Head != nil {
		draws := s.findDraws()
		s.draws, again = append(s.draws, draws...), len(draws) > 0
	}
	// Replay's items cost a copy in every round. If they can be computed again unnoticed, that can wait.
	if s.result == nil && !s.isRepeatable() {
		s.result, again = s.loop.Items, true
	}
	if !s.needsResult && firstCall(s.elementFacts(), varies) != "" {
		s.result, s.needsResult, again = s.loop.Items, true, true
	}
	if again {
		return s.prepare()
	}
	return nil
}

func (s *segment) newRecipe() *recipe {
	r := s.session.newRecipe("the loop's rounds", s.plan)
	r.draws = s.draws
	for _, tap := range s.loop.Loop.Taps {
		r.addUnused(tap, map[*plan.Node]bool{})
	}
	return r
}

// run runs the job, and completes the record.
func (f *fill) run() (err error) {
	defer f.session.beginFilling(f.ctx, f.record)()
	if f.rounds.Done > 0 && f.runsRounds() {
		f.noteNewDraws()
	}
	options := f.options(f.hearRound)
	options.Checkpoints = f
	switch {
	case f.runsRounds() && f.first:
		err = f.recipe.runFirst(f.request, f.plan, options)
	case f.runsRounds():
		err = f.recipe.runAgain(f.request, f.plan, options)
	case f.first:
		f.recipe.left = f.recipe.fingerprintsNow()
	}
	f.complete(err)
	return err
}

func (f *fill) complete(outcome error) {
	f.changing.Lock()
	defer f.changing.Unlock()
	r := f.record
	interrupted, lostPeer := errors.Is(outcome, job.ErrInterrupted), errors.Is(outcome, job.ErrNoRetry)
	if (interrupted || lostPeer) && f.heardLastRound() {
		r.states.Truncate(r.states.Len() - 1) // the loop's items are missing, and only that round makes them
	}
	r.dropCheckpointsAfter(r.Rounds())
	switch {
	case interrupted:
		r.stop, r.pause = stopInterrupted, "its last run was interrupted"
		if r.Rounds() == 0 {
			r.dropCheckpointsAfter(inputKey - 1) // an interrupted source may seem to have ended
		}
	case lostPeer:
		r.stop, r.failure, r.pause = stopFailed, outcome, "its last run lost a peer"
	case outcome != nil:
		r.stop, r.failure = stopFailed, outcome
	case r.stop == flow.StopDrained && r.cutShort.Load():
		r.pause = "Stop ended its last run, and the rounds go on with only the input that had come by then"
	case r.stop == flow.StopDrained:
		r.pause = "Stop ended its last run"
	case r.stop == flow.StopMax && r.Rounds() < r.max:
		r.stop, r.pause = stopInterrupted, "Limit stopped its last run"
	}
	if outcome == nil {
		r.mu.Lock()
		r.items = f.resultElements()
		r.mu.Unlock()
		f.keepLasting(r.Rounds())
	}
}

func (f *fill) heardLastRound() bool {
	return f.record.stop != flow.StopMax || f.record.Rounds() == f.rounds.Max
}

func (f *fill) hearRound(round flow.Round) {
	f.changing.Lock()
	defer f.changing.Unlock()
	if r := f.record; round.Number == r.Rounds()+1 {
		if round.Number == r.from+1 && f.hasDrainedInput() {
			r.cutShort.Store(true)
		}
		r.states.Add(round.State, round.Took)
		r.stop = cmp.Or(round.Stop, r.stop)
		for _, measure := range f.loop.Loop.Measures(round.Metrics) {
			r.measure(measure.Name, measure.Value)
		}
	}
}

// hasDrainedInput reports whether Stop has told any source to end. A loop's finite sources ignore it.
func (f *fill) hasDrainedInput() bool {
	return f.detached && f.background.drain.Err() != nil && isLive(f.plan)
}

// PastEffects reports whether only the loop's input has any, and that has been kept.
func (f *fill) PastEffects() bool {
	return f.loop.Head != nil && f.record.checkpoint(inputKey) != nil && !haveEffects(f.plan, f.everyRound())
}

// Resume goes back to the latest round that the loop can go on from.
func (f *fill) Resume() (_ *job.Plan, round int, err error) {
	r, started := f.record, f.rounds.Done
	clear(f.kept)
	round, input := f.resumePoint()
	f.changing.Lock()
	r.states.Truncate(round - r.from)
	r.dropCheckpointsAfter(round)
	r.stop = flow.StopMax
	f.changing.Unlock()
	if round == started && input == f.input {
		return f.plan, 0, nil
	}
	f.rounds.Done, f.input = round, input
	f.rounds.Init, err = r.stateBefore(round + 1)
	if err != nil {
		return nil, 0, err
	}
	nodes, err := f.nodes()
	if err != nil {
		return nil, 0, err
	}
	rest, err := f.plan.Part(nodes)
	if err != nil {
		return nil, 0, err
	}
	f.plan = rest
	if round == started {
		return rest, 0, nil
	}
	f.noteNewDraws()
	return rest, round, nil
}

// resumePoint returns a round, and the next one's input, which is nil if it is the loop's own.
func (f *fill) resumePoint() (round int, input *record.Elements) {
	r := f.record
	if f.loop.Head == nil {
		return 0, nil
	}
	round = r.Rounds()
	if f.heardLastRound() {
		round-- // the items were lost, and only the last round makes them
	}
	first := cmp.Or(f.input, r.checkpoint(inputKey))
	input = first
	if f.loop.Feedback != nil {
		round = r.latestCheckpoint(round)
		input = r.checkpoint(round)
	}
	if round <= f.rounds.Done || len(f.loop.Loop.Lasting) > 0 {
		return f.rounds.Done, first
	}
	if input == nil && (f.loop.Feedback != nil || isNondeterministic(f.plan.Facts)) {
		return f.rounds.Done, first
	}
	return round, input
}
