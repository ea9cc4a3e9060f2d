package experiment

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
)

// A segment is a job that runs some rounds of a loop: to fill a record, or to go over recorded ones again.
type segment struct {
	*request
	loop   *LoopNodes
	rounds plan.Rounds
	// input is what the first round takes. If it is nil, that is the loop's own input.
	input   *record.Elements
	lasting lastingStates
	// recipe has the captured values to run with. If it is nil, they are today's.
	recipe *recipe
	draws  []*draw
	// result, if not nil, is a node whose elements are kept, whatever their size if needsResult is set.
	result      *plan.Node
	needsResult bool
	// side is a node in the body that the leader must wait for, besides the usual ones.
	side *plan.Node
	// fills says that the rounds are new, and leave their checkpoints in record.
	fills  bool
	record *Record

	plan *job.Plan
	kept map[int]*record.Elements // by key, while they come in; nil for those that cannot be kept
	// refusal says why the result could not be kept.
	refusal error
}

// The keys of chunks, besides the numbers of rounds.
const (
	inputKey        = 0
	resultKey       = -1
	firstDrawKey    = -2       // and downwards
	firstLastingKey = -1 << 20 // likewise
)

func (s *segment) runsRounds() bool { return s.rounds.Max > s.rounds.Done }

// prepare makes the segment's plan.
func (s *segment) prepare() error {
	nodes, err := s.nodes()
	switch {
	case err != nil:
	case s.recipe != nil:
		s.plan, err = s.recipe.planFor(nodes)
	default:
		s.plan, err = s.session.NewPlan(nodes)
	}
	return err
}

func (s *segment) nodes() (*plan.Job, error) {
	var roots []*plan.Node
	if s.runsRounds() || s.fills {
		roots = append(roots, awaiting(s.loop.Loop.Leader))
	}
	if s.result != nil {
		roots = append(roots, awaiting(s.keeping(s.result, resultKey, s.needsResult)))
	}
	inputs := s.drawNodes()
	for i, l := range s.loop.Loop.Lasting {
		if l.Final != nil && s.runsRounds() {
			roots = append(roots, awaiting(s.keeping(l.Final, firstLastingKey-i, true)))
		}
		if s.lasting != nil {
			inputs[l.Initial] = elementsNode(l.Initial, s.lasting[i])
		}
	}
	nodes, err := resolveAll(roots, func(original *plan.Node) (*plan.Node, error) {
		return s.replace(original, inputs)
	})
	if err != nil {
		return nil, err
	}
	if i := slices.Index(nodes.Loops[:nodes.Running], s.loop.Loop); i >= 0 {
		nodes.Rounds[i] = s.rounds
	}
	return nodes, nil
}

func following(from *plan.Node, operator *op.Operator) *plan.Node {
	n := from.Then(from.Label, from.At)
	n.Operator, n.Minor = operator, true
	return n
}

// awaiting returns a sink that waits for a node's end. A count is all that travels to it.
func awaiting(from *plan.Node) *plan.Node {
	count := following(from, op.Count)
	count.Value, count.Key, count.Stamped = reflect.TypeFor[int](), nil, false
	n := following(count, nil)
	n.Local = func(*flow.Context) flow.Operator { return flow.Operator{} }
	return n
}

func (s *segment) keeping(from *plan.Node, key int, anySize bool) *plan.Node {
	params := operator.KeepParams{Key: key, Limit: s.session.archive.Budget.Checkpoint}
	if anySize {
		params.Limit = 0
	}
	n := following(from, op.Keep)
	n.Params = flow.Encode(params)
	return n
}

// replace turns a node of the loop's plan into the segment's. inputs has what it reads in the place of some others.
func (s *segment) replace(original *plan.Node, inputs map[*plan.Node]*plan.Node) (*plan.Node, error) {
	n := *original
	n.Inputs = slices.Clone(n.Inputs)
	for i, in := range n.Inputs {
		if other := inputs[in.From]; other != nil && other != original {
			n.Inputs[i].From = other
		}
	}
	switch {
	case original == s.loop.Head && s.input != nil:
		n.Inputs = []plan.Input{{From: elementsNode(n.Inputs[0].From, s.input)}}
	case original == s.loop.Head && s.fills && s.rounds.Done == 0:
		n.Inputs = []plan.Input{{From: s.keeping(n.Inputs[0].From, inputKey, false)}}
	case original == s.loop.Feedback && s.fills:
		keep := n
		keep.Operator, keep.Role = op.Keep, plan.Inside
		keep.Params = flow.Encode(operator.KeepParams{Rounds: true, Limit: s.session.archive.Budget.Checkpoint})
		n.Inputs = []plan.Input{{From: &keep}}
	case original == s.loop.Loop.Leader && s.side != nil:
		n.Inputs = append(n.Inputs, plan.Input{From: s.side, Route: flow.Spread})
	case len(n.Inputs) > 0 && n.Result == nil:
	case s.recipe != nil:
		return s.recipe.resolve(s.request, original)
	default:
		return s.resolve(original)
	}
	return &n, nil
}

// options returns those of the segment's job, which passes the rounds of its own loop to onRound.
func (s *segment) options(onRound func(flow.Round)) job.Options {
	s.kept = map[int]*record.Elements{}
	return job.Options{
		OmitMinorBlocks: true,
		OnChunk:         s.hearChunk,
		Checkpoints:     s,
		OnRound: func(l *plan.Loop, round flow.Round) {
			if l == s.loop.Loop {
				onRound(round)
			}
		},
	}
}

// PastEffects is false, since the segment starts again whole.
func (s *segment) PastEffects() bool { return false }

// Resume forgets the elements that have come so far.
func (s *segment) Resume() (*job.Plan, int, error) {
	clear(s.kept)
	return s.plan, 0, nil
}

// resultElements returns nil unless they have all arrived.
func (s *segment) resultElements() *record.Elements {
	if elements := s.kept[resultKey]; elements != nil && elements.Complete() {
		return elements
	}
	return nil
}

// hearChunk returns a note for the user, or "".
func (s *segment) hearChunk(chunk flow.Chunk) (note string) {
	elements, known := s.kept[chunk.Key]
	if !known {
		elements = s.newElements(chunk.Key)
		s.kept[chunk.Key] = elements
	}
	if elements == nil {
		return ""
	}
	needed := chunk.Key == resultKey && s.needsResult || chunk.Key <= firstDrawKey
	err := elements.Add(chunk)
	if s.session.makeRoom(s.record) {
		note = fmt.Sprintf("the loops' records have outgrown their %d MiB on disk, so their checkpoints were thinned: "+
			"some rounds take longer to look at", s.session.archive.Budget.Disk>>20)
	}
	switch {
	case chunk.Refusal != "":
		err = errors.New(chunk.Refusal)
	case needed:
		err = nil // they stay in memory
	case err == nil && s.session.archive.Overfull():
		err = errors.New("the records' budget is used up")
	}
	switch {
	case err != nil:
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = fmt.Errorf("in the temporary folder: %w", failed.Err) // one note for all the files
		}
		elements.Free()
		s.kept[chunk.Key] = nil
		if needed {
			s.refusal = err
		}
		return "some of the loop's elements are not kept, and will be computed again if they are needed: " + err.Error()
	case !elements.Complete() || chunk.Key == resultKey || chunk.Key <= firstLastingKey:
	case chunk.Key <= firstDrawKey:
		s.draws[firstDrawKey-chunk.Key].elements.Store(elements)
	default:
		s.record.setCheckpoint(chunk.Key, elements.Shared())
		s.forgetUpTo(chunk.Key)
	}
	return note
}

func (s *segment) newElements(key int) *record.Elements {
	if key == inputKey {
		if input := s.loop.Head.Inputs[0].From; input.Key == nil && !input.Stamped {
			return s.session.archive.NewInput(input.Value)
		}
	}
	return s.session.archive.NewElements()
}

// forgetUpTo drops the checkpoints that only some replicas have sent: these send in order.
func (s *segment) forgetUpTo(round int) {
	for key, elements := range s.kept {
		// The input and the result come from other operators, and so at their own pace.
		if key == round || key > inputKey && key < round {
			delete(s.kept, key)
			if key < round && elements != nil {
				elements.Free()
			}
		}
	}
}
