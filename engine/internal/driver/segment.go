package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
)

// A segment is a job that runs some rounds of a loop: to fill a record, or to go over recorded ones again.
type segment struct {
	driver *Driver
	ctx    context.Context
	loop   *LoopNodes
	rounds plan.Rounds
	// input is what the first round takes. If it is nil, that is the loop's own input.
	input *record.Elements
	// recipe has the captured values to run with. If it is nil, they are today's.
	recipe *recipe
	// result, if not nil, is a node whose elements are kept, whatever their size if needsResult is set.
	result      *plan.Node
	needsResult bool
	// side is a node in the body that the leader must wait for, besides the usual ones.
	side *plan.Node

	// record is filled, unless verify is set: then the rounds are compared with it.
	record *Record
	verify bool

	job  *job
	kept map[int]*record.Elements // by key, while they come in; nil for those that cannot be kept
	// refusal says why the result could not be kept, and mismatch how a round differs from the record.
	refusal, mismatch error
}

// The keys of chunks, besides the numbers of rounds.
const (
	inputKey  = 0
	resultKey = -1
)

func (s *segment) runsRounds() bool { return s.rounds.Max > s.rounds.Done }

// prepare makes the segment's job, or makes it anew.
func (s *segment) prepare() (err error) {
	var roots []*plan.Node
	if s.runsRounds() || !s.verify {
		count := following(s.loop.Loop.Leader, op.Count)
		count.Value = reflect.TypeFor[int]()
		roots = append(roots, awaiting(count))
	}
	if s.result != nil {
		count := following(s.keeping(s.result, resultKey, s.needsResult), op.Count)
		count.Value, count.Key, count.Stamped = reflect.TypeFor[int](), nil, false
		roots = append(roots, awaiting(count))
	}
	planned, err := plan.NewEditedJob(s.ctx, roots, s.edit)
	if err != nil {
		return err
	}
	if i := slices.Index(planned.Loops[:planned.Running], s.loop.Loop); i >= 0 {
		planned.Rounds[i] = s.rounds
	}
	if s.job == nil {
		s.job = s.driver.emptyJob(s.ctx)
		s.job.segment = s
		if s.recipe != nil {
			s.job.placement = s.recipe.placementNow(s.job.placement)
		}
	}
	if s.recipe != nil {
		return s.recipe.load(s.job, planned)
	}
	return s.job.load(planned)
}

func following(from *plan.Node, operator *op.Operator) *plan.Node {
	n := from.Then(from.Label, from.At)
	n.Operator, n.Minor = operator, true
	return n
}

func awaiting(from *plan.Node) *plan.Node {
	n := following(from, nil)
	n.Local = func(*flow.Context) flow.Operator { return flow.Operator{} }
	return n
}

func (s *segment) keeping(from *plan.Node, key int, whatever bool) *plan.Node {
	params := operator.KeepParams{Key: key, Limit: s.driver.archive.Budget.Checkpoint}
	if whatever {
		params.Limit = 0
	}
	n := following(from, op.Keep)
	n.Params = flow.Encode(params)
	return n
}

// edit turns a copy of the loop's plan into the segment's.
func (s *segment) edit(ctx context.Context, original, n *plan.Node) error {
	switch {
	case original == s.loop.Head && s.input != nil:
		n.Inputs = []plan.Input{{From: elementsNode(n.Inputs[0].From, s.input)}}
	case original == s.loop.Head && !s.verify && s.rounds.Done == 0:
		n.Inputs = []plan.Input{{From: s.keeping(n.Inputs[0].From, inputKey, false)}}
	case original == s.loop.Feedback && !s.verify:
		keep := *n
		keep.Operator, keep.Role = op.Keep, plan.Inside
		keep.Params = flow.Encode(operator.KeepParams{Rounds: true, Limit: s.driver.archive.Budget.Checkpoint})
		n.Inputs = []plan.Input{{From: &keep}}
	case original == s.loop.Loop.Leader && s.side != nil:
		n.Inputs = append(slices.Clip(n.Inputs), plan.Input{From: s.side, Route: flow.Spread})
	case s.recipe != nil:
		return s.recipe.prepareAsRecorded(ctx, original, n)
	}
	return plan.Prepare(ctx, original, n)
}

// everyRound returns the nodes whose work a round depends on, other than through the loop's input.
func (s *segment) everyRound() map[*plan.Node]bool {
	found, head := map[*plan.Node]bool{}, s.job.plan.CopyOf(s.loop.Head)
	var visit func(n *plan.Node)
	visit = func(n *plan.Node) {
		if n == nil || n == head || found[n] {
			return
		}
		found[n] = true
		for _, in := range n.Inputs {
			visit(in.From)
		}
		if n.Role == plan.After {
			visit(s.job.plan.CopyOf(n.Serves.Leader))
		}
	}
	visit(s.job.plan.CopyOf(s.loop.Loop.Leader))
	return found
}

// findInRounds returns a node that the rounds depend on and that passes a test, or nil.
// The test gets what holds for any of the node's closures.
func (s *segment) findInRounds(test func(*plan.Node, capture.Facts) bool) *plan.Node {
	nodes, facts := s.everyRound(), s.job.bundle.Facts
	for _, n := range s.job.plan.Nodes {
		own := capture.Facts{Effects: n.Effects}
		for _, f := range facts[:len(n.Funcs)] {
			own.Prints, own.Effects, own.Nondeterministic = own.Prints || f.Prints, own.Effects || f.Effects, own.Nondeterministic || f.Nondeterministic
		}
		if facts = facts[len(n.Funcs):]; nodes[n] && test(n, own) {
			return n
		}
	}
	return nil
}

// isRepeatable reports whether running a round again would give the same, and go unnoticed.
func (s *segment) isRepeatable() bool {
	mingles := func(in plan.Input) bool { return in.Route != flow.Forward && in.Route != flow.InOrder }
	return s.findInRounds(func(n *plan.Node, f capture.Facts) bool {
		return f.Prints || f.Effects || f.Nondeterministic || n.Role != plan.Leads && slices.ContainsFunc(n.Inputs, mingles)
	}) == nil
}

// isPastItsEffects reports whether only the loop's input has any, and that has been kept.
func (s *segment) isPastItsEffects() bool {
	return !s.verify && s.loop.Head != nil && s.record.checkpoint(inputKey) != nil &&
		s.findInRounds(func(_ *plan.Node, f capture.Facts) bool { return f.Effects }) == nil
}

// noteRandomOutside is for a job that goes on from earlier rounds. Those saw one draw of each stream from outside the loop, which is not kept.
func (s *segment) noteRandomOutside(note func(string)) {
	n := s.findInRounds(func(n *plan.Node, f capture.Facts) bool {
		return f.Nondeterministic && n.Serves == nil && !slices.Contains(n.Bodies, s.loop.Loop)
	})
	if n != nil {
		note("the loop's body uses a stream from outside, which is computed again; its " + n.Label + " may be random, so later rounds may see other elements than earlier ones, unless it is cached")
	}
}

// run runs the job, and completes the record if it is to fill one.
func (s *segment) run() (err error) {
	r, recipe, run := s.record, s.recipe, s.job.run
	if recipe != nil {
		run = func() error { return recipe.runAgain(s.job) }
	} else {
		recipe = newRecipe(s.job)
		for _, tap := range s.loop.Loop.Taps {
			recipe.addUnused(tap, map[*plan.Node]bool{})
		}
	}
	if s.runsRounds() || s.verify {
		if err = run(); err != nil && s.ctx.Err() != nil {
			err = ErrInterrupted
		}
		if s.job.stats != nil {
			outer := preparationOf(s.ctx)
			outer.stats = append(outer.stats, s.job.stats)
		}
	}
	if s.verify {
		return err
	}
	if r.recipe = recipe; s.recipe == nil {
		recipe.ran(s.job)
	}
	r.dropCheckpointsAfter(r.Rounds())
	switch items := s.kept[resultKey]; {
	case errors.Is(err, ErrInterrupted):
		if r.stop = stopInterrupted; r.Rounds() == 0 {
			r.dropCheckpointsAfter(inputKey - 1) // an interrupted source may seem to have ended
		}
	case err != nil:
		r.stop = stopFailed
	case items != nil && items.Complete():
		r.items = items
	}
	if r.cutShort = r.stop == flow.StopMax && r.Rounds() < r.max; r.cutShort {
		r.stop = stopInterrupted
	}
	s.kept = nil
	return err
}

// hearRound takes each round of the attempt that counts.
func (s *segment) hearRound(round flow.Round) {
	switch r := s.record; {
	case s.job.plan.Loops[round.Loop] != s.loop.Loop:
	case s.verify && s.mismatch == nil:
		s.mismatch = r.compare(round)
	case !s.verify && round.Number == r.Rounds()+1:
		if r.states.Add(round.State, round.Took); round.Stop != "" {
			r.stop = round.Stop
		}
	}
}

// hearChunk returns a note for the user, or "".
func (s *segment) hearChunk(chunk flow.Chunk) (note string) {
	elements, known := s.kept[chunk.Key]
	if !known {
		elements = s.driver.archive.NewElements()
		s.kept[chunk.Key] = elements
	}
	if elements == nil {
		return ""
	}
	needed := chunk.Key == resultKey && s.needsResult
	err := elements.Add(chunk)
	if s.driver.makeRoom(s.record) {
		note = fmt.Sprintf("the loops' records have outgrown their %d MiB on disk, so their checkpoints were thinned: some rounds take longer to look at", s.driver.archive.Budget.Disk>>20)
	}
	switch {
	case chunk.Refusal != "":
		err = errors.New(chunk.Refusal)
	case needed:
		err = nil // they stay in memory
	case err == nil && s.driver.archive.Overfull():
		err = errors.New("the records' budget is used up")
	}
	switch {
	case err != nil:
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = fmt.Errorf("in the temporary folder: %w", failed.Err) // one note for all the files
		}
		elements.Free()
		if s.kept[chunk.Key] = nil; needed {
			s.refusal = err
		}
		return fmt.Sprintf("some of the loop's elements are not kept, and will be computed again if they are needed: %v", err)
	case elements.Complete() && chunk.Key != resultKey:
		s.record.setCheckpoint(chunk.Key, elements)
		s.forgetUpTo(chunk.Key)
	}
	return note
}

// forgetUpTo drops the checkpoints that only some replicas have sent: these send in order.
func (s *segment) forgetUpTo(round int) {
	for key, elements := range s.kept {
		// The input and the result come from other operators, and so at their own pace.
		if key == round || key > inputKey && key < round {
			if delete(s.kept, key); key < round && elements != nil {
				elements.Free()
			}
		}
	}
}

// resume is called when a peer is lost. It makes the job go on from the latest round that it can,
// and returns that, or 0 if the job starts where it did.
func (s *segment) resume() (round int, err error) {
	r := s.record
	clear(s.kept)
	if s.verify || s.loop.Head == nil {
		if !s.verify {
			r.states.Truncate(0)
		}
		return 0, nil
	}
	round = r.Rounds()
	if r.stop == flow.StopCondition || round == s.rounds.Max {
		round-- // the items were lost, and only the last round makes them
	}
	first := cmp.Or(s.input, r.checkpoint(inputKey))
	input := first
	if s.loop.Feedback != nil {
		round = r.latestCheckpoint(round)
		input = r.checkpoint(round)
	}
	if round <= s.rounds.Done || input == nil && (s.loop.Feedback != nil || s.job.isRandom()) {
		round, input = s.rounds.Done, first
	}
	r.states.Truncate(round - r.from)
	r.dropCheckpointsAfter(round)
	if r.stop = flow.StopMax; round == s.rounds.Done {
		if s.input != input {
			s.input = input
			err = s.prepare()
		}
		return 0, err
	}
	if s.rounds.Init, err = r.stateBefore(round + 1); err != nil {
		return 0, err
	}
	s.rounds.Done, s.input = round, input
	if err = s.prepare(); err == nil {
		s.noteRandomOutside(s.job.audience.note)
	}
	return round, err
}
