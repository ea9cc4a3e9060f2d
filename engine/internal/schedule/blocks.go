package schedule

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// Settings holds what may differ between attempts at the same job.
type Settings struct {
	Layout   Layout
	Batching plan.Batching
	Limits   flow.Limits
	// Gate keeps whatever cannot be undone in blocks that wait for the job's gate.
	Gate bool
	// ReportRounds makes the outermost loops report their rounds.
	ReportRounds bool
}

// Spec describes the job to its hosts.
func (s *Schedule) Spec(settings Settings) (*flow.Spec, error) {
	spec := &flow.Spec{Unread: s.unreadFields(), Limits: settings.Limits}
	for id := range s.steps {
		node, err := s.node(id, settings.Batching)
		if err != nil {
			return nil, err
		}
		for i, in := range s.steps[id].Inputs {
			places := settings.Layout.Places
			if in.Loose && sameNames(places(in.From.Replication), places(s.steps[id].Replication)) {
				node.Inputs[i].Route = flow.Forward
			}
		}
		node.Block = s.place(spec, id, node.Inputs, settings)
		spec.Nodes = append(spec.Nodes, node)
	}
	for id, rounds := range s.job.Rounds {
		init, err := s.encode(rounds.Init)
		if l := s.job.Loops[id]; err != nil {
			return nil, plan.ErrorAt(l.At, "%s cannot copy its initial state: %w", l.Label, err)
		}
		spec.Loops = append(spec.Loops, flow.Loop{
			Parent: s.parents[id], Done: rounds.Done, Max: rounds.Max, Init: init,
			Reported: settings.ReportRounds && s.Outermost(id),
			LentTo:   s.borrowers(id),
		})
	}
	return spec, nil
}

// borrowers lists the functions of required packages that may get a loop's state.
func (s *Schedule) borrowers(loop int) (functions []string) {
	for _, t := range s.steps {
		for _, facts := range t.facts {
			if slices.Contains(facts.States, loop) {
				functions = append(functions, facts.LendsStateTo...)
			}
		}
	}
	slices.Sort(functions)
	return slices.Compact(functions)
}

func sameNames(a, b []flow.Place) bool {
	return slices.EqualFunc(a, b, func(p, q flow.Place) bool { return p.Name == q.Name })
}

// place adds a node to its input's block if it can, and otherwise to a new one.
func (s *Schedule) place(spec *flow.Spec, id int, inputs []flow.Edge, settings Settings) (block int) {
	t := &s.steps[id]
	own := flow.Block{
		Places: settings.Layout.Places(t.Replication),
		Loop:   t.loop,
		Gated:  settings.Gate && t.hasEffects(),
	}
	own.InTurn = len(own.Places) > 1 && t.bound() && t.seesOrder()
	if t.inSession() {
		for i := range own.Places {
			own.Places[i].Host = wire.Session
		}
	}
	block = len(spec.Blocks)
	if len(inputs) == 1 && inputs[0].Route == flow.Forward && !t.Heads &&
		t.Role != plan.Leads && t.Inputs[0].From.Role != plan.Leads {
		before := spec.Nodes[inputs[0].From].Block
		b := spec.Blocks[before]
		// Other closures stay out of a block that goes in turn, so that they still run side by side.
		sameTurns := b.InTurn == own.InTurn || len(t.Funcs) == 0
		if b.Loop == own.Loop && sameTurns && (b.Gated || !own.Gated) && slices.Equal(b.Places, own.Places) {
			block = before
		}
	}
	if block == len(spec.Blocks) {
		spec.Blocks = append(spec.Blocks, own)
	}
	spec.Blocks[block].Nodes = append(spec.Blocks[block].Nodes, id)
	return block
}

func (s *Schedule) node(id int, batching plan.Batching) (flow.Node, error) {
	t := &s.steps[id]
	batching = cmp.Or(t.Batching, batching)
	if t.oneByOne && len(t.Inputs) == 0 {
		batching.Size = 1
	}
	node := flow.Node{
		Operator: t.Operator.Name(), Label: t.Label,
		Value: s.typeID(t.Value), Key: s.typeID(t.Key), Stamped: t.Stamped, Kept: s.keptFields(t),
		Exits: t.Role == plan.Leads, Sink: slices.Contains(s.job.Roots, t.Node),
		Effects: t.hasEffects(), Writes: t.writes, OutputWritten: t.outputWritten, ClosuresWrite: t.closuresWrite(),
		Params: t.Params, Serves: s.loopID(t.Serves), Publishes: t.Publishes,
		Leeway:    s.leeway(t),
		BatchSize: batching.Size, MaxDelay: batching.MaxDelay,
	}
	for i, in := range t.Inputs {
		node.Inputs = append(node.Inputs, flow.Edge{
			From: s.job.ID(in.From), Output: in.Output, Route: in.Route, Copy: s.needsCopy(id, i), InTurn: in.InTurn,
			Independent: in.From.Endless && t.Replication == plan.One && s.feedsOneInput(in.From),
			Bulk:        t.Replication != plan.One && !t.inSession() && isBulk(in.From),
		})
	}
	for i, facts := range t.facts {
		fn := flow.Func{Index: t.firstFunc + i, Lock: flow.None, EmitsFromGoroutines: facts.EmitsFromGoroutines}
		// A replica of Live that waits on a channel must not keep the others waiting.
		if facts.Bound && (t.Operator != op.Live || !facts.OnlyChannels) {
			fn.Lock = facts.Lock
		}
		node.Funcs = append(node.Funcs, fn)
	}
	for _, init := range t.Inits {
		value, err := s.encode(init)
		if err != nil {
			return node, plan.ErrorAt(t.At, "%s cannot copy its initial value: %w", t.Label, err)
		}
		node.Inits = append(node.Inits, value)
	}
	return node, nil
}

func (s *Schedule) leeway(t *step) flow.Leeway {
	inTurn := func(id int) bool {
		in := s.steps[id].Inputs[0]
		return in.InTurn || in.Route == flow.InOrder
	}
	return flow.Leeway{
		Partial: t.Key != nil && !t.Grouped && t.Replication != plan.One,
		InTurn:  slices.ContainsFunc(t.consumers, inTurn),
		Ordered: t.Ordered,
		Live:    t.live,
		Exact:   s.DrawnAtOnce(t.Node),
	}
}

func isBulk(n *plan.Node) bool {
	return !n.Endless && n.Batching == plan.Batching{} && codec.Flat(n.Value) && (n.Key == nil || codec.Flat(n.Key))
}

// feedsOneInput reports whether a node and all before it work for a single input of a single node.
func (s *Schedule) feedsOneInput(n *plan.Node) bool {
	return len(s.step(n).consumers) == 1 && n.Serves == nil &&
		!slices.ContainsFunc(n.Inputs, func(in plan.Input) bool { return !s.feedsOneInput(in.From) })
}

func (s *Schedule) typeID(t reflect.Type) int { return slices.Index(s.job.Types, t) }

func (s *Schedule) encode(v reflect.Value) (flow.Value, error) {
	column := batch.NewColumn(batch.TypeOf(v.Type()))
	column.Extend(1)
	column.Reflect().Index(0).Set(v)
	data, err := column.Encode(nil, codec.Local)
	return flow.Value{Type: s.typeID(v.Type()), Data: data}, err
}

// Labels lists the calls that a block runs.
func (s *Schedule) Labels(block flow.Block) (labels []string) {
	for _, id := range block.Nodes {
		if t := &s.steps[id]; !t.Minor {
			labels = append(labels, t.Label)
		}
	}
	if len(labels) == 0 {
		return []string{s.steps[block.Nodes[0]].Label}
	}
	return labels
}
