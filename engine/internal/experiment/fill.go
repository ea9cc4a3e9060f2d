package experiment

import (
	"cmp"
	"errors"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/capture"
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
}

func (rec *Recorder) newFill(q *request, rounds plan.Rounds, wantItems bool) (_ *fill, err error) {
	r := &Record{
		session: q.session, loop: rec.loop, parent: rec.parent, from: rounds.Done, start: rounds.Init,
		max: rec.rounds.Max, stop: flow.StopMax, label: rec.label,
		states: q.session.archive.NewStates(rounds.Init.Type()),
	}
	f := &fill{segment: segment{request: q, loop: rec.loop, rounds: rounds, fills: true, record: r}}
	if rec.continues {
		f.recipe = rec.parent.recipe
	}
	switch {
	case r.parent == nil:
	case f.runsRounds():
		f.input, err = r.parent.inputOf(q, r.from+1)
		if err != nil {
			return nil, err
		}
	default:
		f.input = q.session.archive.NewElements()
		if r.parent.Rounds() == r.from && r.parent.stop == flow.StopCondition {
			r.stop = flow.StopCondition
		}
	}

	// Replay's items cost a copy in every round. If they can be computed again unnoticed, that can wait.
	f.needsResult = wantItems
	if wantItems || f.loop.Feedback != nil || f.loop.Head == nil {
		f.result = f.loop.Items
	}
	err = f.prepare()
	if err == nil && f.result == nil && !f.isRepeatable() {
		f.result = f.loop.Items
		err = f.prepare()
	}
	if err != nil {
		return nil, err
	}
	if f.recipe == nil {
		f.recipe, f.first = q.session.newRecipe("the loop's rounds", f.plan), true
		for _, tap := range f.loop.Loop.Taps {
			f.recipe.addUnused(tap, map[*plan.Node]bool{})
		}
	}
	r.recipe, r.serial = f.recipe, records.Add(1)
	return f, nil
}

// run runs the job, and completes the record.
func (f *fill) run() (err error) {
	r := f.record
	defer f.session.beginFilling(f.ctx, r)()
	if f.rounds.Done > 0 && f.runsRounds() {
		f.noteRandomOutside()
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
	r.dropCheckpointsAfter(r.Rounds())
	switch {
	case errors.Is(err, job.ErrInterrupted):
		r.stop = stopInterrupted
		if r.Rounds() == 0 {
			r.dropCheckpointsAfter(inputKey - 1) // an interrupted source may seem to have ended
		}
	case err != nil:
		r.stop = stopFailed
	default:
		r.items = f.resultElements()
	}
	if r.stop == flow.StopMax && r.Rounds() < r.max {
		r.stop, r.cutShort = stopInterrupted, true
	}
	return err
}

func (f *fill) hearRound(round flow.Round) {
	if r := f.record; round.Number == r.Rounds()+1 {
		r.states.Add(round.State, round.Took)
		r.stop = cmp.Or(round.Stop, r.stop)
	}
}

// findInRounds returns a node that passes a test, or nil. It looks at those whose work a round depends on,
// other than through the loop's input.
func (f *fill) findInRounds(test func(*plan.Node, []capture.Facts) bool) *plan.Node {
	needed, head := map[*plan.Node]bool{f.plan.CopyOf(f.loop.Loop.Leader): true}, f.plan.CopyOf(f.loop.Head)
	facts := f.plan.Facts
	for _, n := range slices.Backward(f.plan.Nodes) {
		own := facts[len(facts)-len(n.Funcs):]
		facts = facts[:len(facts)-len(n.Funcs)]
		if !needed[n] || n == head {
			continue
		}
		if test(n, own) {
			return n
		}
		for _, before := range n.Upstream() {
			needed[cmp.Or(f.plan.CopyOf(before), before)] = true
		}
	}
	return nil
}

func hasEffects(n *plan.Node, facts []capture.Facts) bool {
	return n.Effects || slices.ContainsFunc(facts, func(f capture.Facts) bool { return f.Effects })
}

// isRepeatable reports whether running a round again would give the same, and go unnoticed.
func (f *fill) isRepeatable() bool {
	mingles := func(in plan.Input) bool { return in.Route != flow.Forward && in.Route != flow.InOrder }
	shows := func(f capture.Facts) bool { return f.Prints || f.Effects || f.Nondeterministic }
	return f.findInRounds(func(n *plan.Node, facts []capture.Facts) bool {
		afterExchange := n.Role != plan.Leads && slices.ContainsFunc(n.Inputs, mingles)
		return n.Effects || slices.ContainsFunc(facts, shows) || afterExchange
	}) == nil
}

// noteRandomOutside is for a job that goes on from earlier rounds.
// Those saw one draw of each stream from outside the loop, which is not kept.
func (f *fill) noteRandomOutside() {
	n := f.findInRounds(func(n *plan.Node, facts []capture.Facts) bool {
		return isRandom(facts) && n.Serves == nil && !slices.Contains(n.Bodies, f.loop.Loop)
	})
	if n != nil {
		f.session.Note("the loop's body uses a stream from outside, which is computed again; its " + n.Label +
			" may be random, so later rounds may see other elements than earlier ones, unless it is cached")
	}
}

// PastEffects reports whether only the loop's input has any, and that has been kept.
func (f *fill) PastEffects() bool {
	return f.loop.Head != nil && f.record.checkpoint(inputKey) != nil && f.findInRounds(hasEffects) == nil
}

// Resume goes back to the latest round that the loop can go on from.
func (f *fill) Resume() (_ *job.Plan, round int, err error) {
	r, started := f.record, f.rounds.Done
	clear(f.kept)
	round, input := f.resumePoint()
	r.states.Truncate(round - r.from)
	r.dropCheckpointsAfter(round)
	r.stop = flow.StopMax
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
	f.noteRandomOutside()
	return rest, round, nil
}

// resumePoint returns a round, and the next one's input, which is nil if it is the loop's own.
func (f *fill) resumePoint() (round int, input *record.Elements) {
	r := f.record
	if f.loop.Head == nil {
		return 0, nil
	}
	round = r.Rounds()
	if r.stop == flow.StopCondition || round == f.rounds.Max {
		round-- // the items were lost, and only the last round makes them
	}
	first := cmp.Or(f.input, r.checkpoint(inputKey))
	input = first
	if f.loop.Feedback != nil {
		round = r.latestCheckpoint(round)
		input = r.checkpoint(round)
	}
	if round <= f.rounds.Done || input == nil && (f.loop.Feedback != nil || isRandom(f.plan.Facts)) {
		return f.rounds.Done, first
	}
	return round, input
}
