// Package plan holds streams as the cells described them: operators, their
// closures, and the loops that they form. A node never changes once a stream
// refers to it; each job works on copies.
package plan

import (
	"context"
	"reflect"
	"time"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/linkage"
)

// A Node is an operator in a plan. One call of the API may make several.
type Node struct {
	// Label is the name that the user called, and At says where.
	Label string
	At    linkage.Position
	// Minor marks a node that Explain and statistics leave out, since another stands for the same call.
	Minor bool

	// Operator is nil if Local takes its place. TypeArgs are its type arguments.
	Operator *op.Operator
	TypeArgs []reflect.Type
	// Local takes Operator's place for a node that needs the session's own memory.
	// It is called anew if the job starts again.
	Local flow.Constructor
	// InSession keeps a node that has an Operator in the session.
	InSession bool
	// Heads makes the node start a block, as Wants and InputEnd need. Those with several inputs always do.
	Heads bool
	// WantsOrder makes the exchange by key that is last before the node keep its input's order, if that has one.
	WantsOrder bool

	Inputs []Input
	Output

	Funcs []reflect.Value
	// Inits are users' values, which the node must not share with the user.
	Inits []reflect.Value
	// Params is what flow.Encode made of the operator's settings.
	Params []byte
	// Holds lists users' values and types that the node emits without having got them
	// from a closure, so that other hosts know the types inside their interfaces.
	Holds []reflect.Value

	// Reads, if not nil, lists the only fields of its input's elements that
	// the operator looks at, apart from its closures.
	// It hands none of the elements on.
	Reads []int

	// Aliases says that emitted elements may share memory with each other, or with what
	// the operator keeps. They are then copied for any closure that might write to them.
	Aliases bool
	// Effects says that the node does something that a job cannot take back.
	Effects bool
	// Publishes says that its input is seen as it comes, and so is wanted up to a failure.
	Publishes bool
	// Size estimates the elements of a source. It is 0 if that is not known.
	Size int64
	// Recorded says that the node is a source of a loop's results, which a
	// job that is stopped still reads to their end.
	Recorded bool
	// DrawnAtOnce is for a cache, and has what the schedule's method of that name said of its stream.
	DrawnAtOnce bool
	// Notes are shown when a job starts.
	Notes []string

	// Packages lists those that a job's program must link for the input or the output in Params.
	Packages []string
	// Files lists those that a source reads, and so that the session lets peers fetch.
	Files []files.File
	// Narrow, if not nil, is called with a job's copy of a source, and makes it leave out what that job does not need.
	Narrow func(n *Node, demand files.Demand)
	Unread Unread

	// Examine, if not nil, is for a source whose input may change between jobs,
	// such as files, or a sink that depends on one.
	// It is called before each is planned, for a node's inputs first, and returns the node as it is then.
	Examine func(ctx context.Context, n Node) (*Node, error)
	// Origin is the source that Examine looks at, as the user gave it.
	Origin reflect.Value
	// Result, if not nil, says that the node stands for what another job gives: a cache, or a part of a loop's record.
	// It is of one of package experiment's types, which replaces the node before a job is planned.
	Result any
	// Versions has, for each input of an examined source, a text that changes when that does.
	// Its keys complete the words "its ... has changed", as "input file a.csv" does.
	Versions map[string]string
	// Unversioned says that the source cannot tell whether its rows have changed.
	Unversioned bool

	// Bodies lists the loops whose bodies were running when the node was made.
	Bodies []*Loop
	// Serves is the loop that the node helps to run, and Role says how.
	Serves *Loop
	Role   Role
	// Optional lets a job leave out a node that Shelves, unless it has one that runs After the loop.
	Optional bool
	// StatesOf is the loop whose states the node's output is.
	StatesOf *Loop
}

// Unread is what a source leaves out.
type Unread struct {
	Fields []int
	// Summary is for users, as in "7 of 9 fields".
	Summary string
}

// Output describes the stream that a node makes.
type Output struct {
	// Key is nil unless the stream is keyed.
	Value, Key  reflect.Type
	Stamped     bool
	Replication Replication
	// Ordered says that the stream's order is that of each replica's elements, one replica after another.
	Ordered bool
	// Mingled says that it comes from a cache whose order is only what one run happened to give.
	Mingled bool
	// Draws counts the calls of Sample and RandomSplit on the way to it.
	Draws int
	// Grouped says that the stream is spread over Unlimited replicas by its keys.
	Grouped bool
	// Endless says that it has a source that may never end.
	Endless bool
	// Batching is zero for the engine's default.
	Batching Batching
	// Header is that of the CSV source whose rows, as maps, the stream started from, if any.
	Header *files.Header
}

// Batching says how many elements go into a batch, and how long one may wait for the others.
type Batching struct {
	Size     int
	MaxDelay time.Duration
}

// An Input is where a node's elements come from.
type Input struct {
	From *Node
	// Output is 0 unless From has several.
	Output int
	// Route must not be Forward unless both nodes have the same replication.
	Route flow.Route
	// Loose says that Forward will do instead, if both nodes turn out to have the same places.
	Loose bool
	// InTurn gives each replica all of one sender's elements before the next sender's.
	InTurn bool
}

// Then returns a node that follows n on the same replicas, and has an output like n's.
func (n *Node) Then(label string, at linkage.Position) *Node {
	return &Node{Label: label, At: at, Inputs: []Input{{From: n}}, Output: n.Output}
}

// Across puts an exchange before a node that Then has just made.
func (n *Node) Across(route flow.Route, to Replication) *Node {
	n.Inputs[0].Route, n.Replication, n.Ordered = route, to, false
	n.Grouped = route == flow.ByKey && to == Unlimited
	return n
}

// Gathered makes a node that Then has just made run on one replica, and see its input's order if that has one.
func (n *Node) Gathered() *Node {
	n.Inputs[0], n.Replication, n.Ordered, n.Grouped = Gather(n.Inputs[0].From), One, true, false
	return n
}

// Limited returns a node with the first elements of n, at most limit.
func (n *Node) Limited(label string, at linkage.Position, limit int) *Node {
	if limit == 0 {
		return Empty(label, at, n.Output)
	}
	first := n.Then(label, at)
	first.Operator, first.Params, first.Endless = op.Limit, flow.Encode(limit), false
	if n.Replication == One {
		return first
	}
	all := first.Then(label, at).Gathered()
	all.Operator, all.Params = first.Operator, first.Params
	return all
}

// Empty returns a source of no elements.
func Empty(label string, at linkage.Position, like Output) *Node {
	like.Endless = false
	return &Node{Label: label, At: at, Operator: op.Empty, Output: like}
}

// Gather returns the input by which a node with one replica sees a stream's order, if that has one.
func Gather(from *Node) Input {
	switch {
	case from.Replication == One:
		return Input{From: from, Route: flow.Forward}
	case from.Ordered:
		return Input{From: from, Route: flow.InOrder}
	}
	return Input{From: from, Route: flow.Spread}
}

// Toward returns the cheapest input for a node with the given replication.
func Toward(from *Node, to Replication) Input {
	if from.Replication == to {
		return Input{From: from, Route: flow.Forward}
	}
	return Input{From: from, Route: flow.Spread, Loose: true}
}

// Upstream lists the nodes that n cannot run without.
func (n *Node) Upstream() (nodes []*Node) {
	if n.Role == After {
		nodes = append(nodes, n.Serves.Leader)
	}
	for _, in := range n.Inputs {
		nodes = append(nodes, in.From)
	}
	return nodes
}

// A Stream is the users' handle on a node.
type Stream struct{ node *Node }

// NewStream returns a handle on a node, which must not change afterwards.
func NewStream(n *Node) *Stream { return &Stream{n} }

// Node returns nil for a stream that no source has made.
func (s *Stream) Node() *Node {
	if s == nil {
		return nil
	}
	return s.node
}
