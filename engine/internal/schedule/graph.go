package schedule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// A Graph holds a job's blocks and the exchanges between them.
type Graph struct {
	// Blocks come in the order that data flows, feedback apart.
	Blocks    []Block
	Exchanges []Exchange
}

// A Block is a run of operators that one goroutine per replica executes.
type Block struct {
	// Operators have the names by which they were called.
	Operators []string
	// Replication is "Unlimited", "Limited(2)", "One" or "Host".
	Replication string
	Replicas    int
	// Depth counts the loops around the block.
	Depth int
	// InSession says that some of the block's closures are session-bound.
	InSession bool
	// Unread says what its source leaves out, as in "7 of 9 fields".
	Unread string
}

// An Exchange carries elements from one block to another.
type Exchange struct {
	// From and To are indices into the graph's Blocks.
	From, To int
	// Kind is a word or two, such as "shuffle", "by key", "in order" or "state".
	Kind string
	// Feedback says that it leads from one round of a loop to the next.
	Feedback bool
}

var routeNames = [...]string{
	flow.Forward: "forward", flow.Spread: "spread", flow.Random: "shuffle", flow.Broadcast: "broadcast",
	flow.ByKey: "by key", flow.ByNumber: "by hash", flow.InOrder: "in order",
}

// Graph describes the job's blocks as they are in any mode.
func (s *Schedule) Graph(layout Layout) (*Graph, error) {
	layout = slices.Clone(layout)
	for i := range layout {
		layout[i].Host = 0 // so that no block is cut where it moves between processes
	}
	spec, err := s.Spec(Settings{Layout: layout})
	if err != nil {
		return nil, err
	}
	g := new(Graph)
	for to, block := range spec.Blocks {
		head := &s.steps[block.Nodes[0]]
		g.Blocks = append(g.Blocks, Block{
			Operators: s.Labels(block), Replication: head.Replication.String(),
			Replicas: len(block.Places), Depth: s.depth(block.Loop),
			Unread:    head.Unread.Summary,
			InSession: slices.ContainsFunc(block.Nodes, func(id int) bool { return s.steps[id].bound() }),
		})
		for _, edge := range spec.Nodes[block.Nodes[0]].Inputs {
			from := spec.Nodes[edge.From].Block
			kind := routeNames[edge.Route]
			switch {
			case head.Role == plan.Leads && s.steps[edge.From].Role == plan.Shelves:
				continue // it carries nothing but the round's end
			case head.Role == plan.Leads:
				kind = "deltas"
			case edge.Route == flow.Spread && len(block.Places) == 1:
				kind = "gather"
			}
			g.Exchanges = append(g.Exchanges, Exchange{From: from, To: to, Kind: kind})
		}
		g.Exchanges = append(g.Exchanges, s.loopExchanges(spec, to)...)
	}
	return g, nil
}

// loopExchanges lists what reaches a block by way of the loop that its head serves.
func (s *Schedule) loopExchanges(spec *flow.Spec, to int) (exchanges []Exchange) {
	head := &s.steps[spec.Blocks[to].Nodes[0]]
	for id, t := range s.steps {
		switch from := spec.Nodes[id].Block; {
		case t.Serves == nil || t.Serves != head.Serves:
		case t.Role == plan.Shelves && (head.Role == plan.Feeds || head.Role == plan.After):
			exchanges = append(exchanges, Exchange{
				From: from, To: to, Kind: "items", Feedback: head.Role == plan.Feeds,
			})
		case t.Role == plan.Leads && (head.Role == plan.Feeds || head.Role == plan.Inside && len(head.Funcs) == 0):
			exchanges = append(exchanges, Exchange{From: from, To: to, Kind: "state", Feedback: true})
		}
	}
	return exchanges
}

// String lists the blocks, each with the exchanges that leave it.
func (g *Graph) String() string {
	var lines []string
	for i, b := range g.Blocks {
		indent := strings.Repeat("| ", b.Depth)
		facts := fmt.Sprintf("%s, %d replicas", b.Replication, b.Replicas)
		if b.Replicas == 1 {
			facts = strings.TrimSuffix(facts, "s")
		}
		if b.InSession {
			facts += ", session-bound"
		}
		if b.Unread != "" {
			facts += ", unread: " + b.Unread
		}
		lines = append(lines, fmt.Sprintf("%sblock %d (%s): %s", indent, i+1, facts, strings.Join(b.Operators, ", ")))
		for _, e := range g.Exchanges {
			if e.From == i && e.Feedback {
				lines = append(lines, fmt.Sprintf("%s  %s -> block %d, next round", indent, e.Kind, e.To+1))
			} else if e.From == i {
				lines = append(lines, fmt.Sprintf("%s  %s -> block %d", indent, e.Kind, e.To+1))
			}
		}
	}
	return strings.Join(lines, "\n")
}
