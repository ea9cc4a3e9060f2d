package plan

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/linkage"
)

// A Job holds copies of the nodes that some sinks depend on, and numbers what they refer to.
type Job struct {
	// Nodes come after their inputs, and a loop's leader before the nodes that run after the loop.
	Nodes []*Node
	// Roots has the copy of each node that the job was made for.
	Roots []*Node
	// Loops starts with the Running ones, from the outermost. The rest are only
	// listed so that closures which reach their states can be refused.
	Loops   []*Loop
	Running int
	// Rounds starts as each running loop's own.
	Rounds []Rounds
	// Funcs holds every node's closures, in the nodes' order.
	Funcs []reflect.Value
	Types []reflect.Type

	copies map[*Node]*Node
	ids    map[*Node]int
}

// NewJob copies the plan behind roots, with some nodes replaced. It runs and reads nothing.
func NewJob(roots []*Node, replaced map[*Node]*Node) *Job {
	j := &Job{copies: map[*Node]*Node{}, ids: map[*Node]int{}}
	for _, root := range roots {
		j.Roots = append(j.Roots, j.add(root, replaced))
	}
	j.dropIdleShelves()
	j.listLoops()
	for _, n := range j.Nodes {
		j.Funcs = append(j.Funcs, n.Funcs...)
		j.addTypes(n.Value, n.Key)
		j.addTypes(n.TypeArgs...)
		for _, init := range n.Inits {
			j.addTypes(init.Type())
		}
	}
	for _, l := range j.Loops {
		j.addTypes(l.Init.Type())
	}
	return j
}

func (j *Job) add(original *Node, replaced map[*Node]*Node) *Node {
	if n, ok := j.copies[original]; ok {
		return n
	}
	n := new(*cmp.Or(replaced[original], original))
	if n.Role == After {
		j.add(n.Serves.Leader, replaced)
	}
	n.Inputs = slices.Clone(n.Inputs)
	for i := range n.Inputs {
		n.Inputs[i].From = j.add(n.Inputs[i].From, replaced)
	}
	if n.WantsOrder {
		keepOrder(n)
	}
	j.copies[original] = n
	j.Nodes = append(j.Nodes, n)
	return n
}

// keepOrder changes the exchange before one of the job's nodes.
// Later senders must then wait in buffers, so only some ask for it.
func keepOrder(n *Node) {
	for len(n.Inputs) == 1 && n.Inputs[0].Route == flow.Forward {
		n = n.Inputs[0].From
	}
	if len(n.Inputs) == 1 && n.Inputs[0].Route == flow.ByKey && n.Inputs[0].From.Ordered {
		n.Inputs[0].InTurn = true
	}
}

// dropIdleShelves leaves out the optional nodes that keep what nothing will take.
func (j *Job) dropIdleShelves() {
	taken := map[*Loop]bool{}
	for _, n := range j.Nodes {
		taken[n.Serves] = taken[n.Serves] || n.Role == After
	}
	idle := func(n *Node) bool { return n.Optional && !taken[n.Serves] }
	j.Nodes = slices.DeleteFunc(j.Nodes, idle)
	for id, n := range j.Nodes {
		j.ids[n] = id
		n.Inputs = slices.DeleteFunc(n.Inputs, func(in Input) bool { return idle(in.From) })
	}
}

func (j *Job) listLoops() {
	for _, n := range j.Nodes {
		if n.Role == Leads {
			j.Loops = append(j.Loops, n.Serves)
		}
	}
	slices.SortFunc(j.Loops, func(a, b *Loop) int { return cmp.Compare(a.Serial, b.Serial) })
	j.Running = len(j.Loops)
	for _, l := range j.Loops {
		j.Rounds = append(j.Rounds, l.Rounds)
	}
	for _, n := range j.Nodes {
		for _, l := range append(slices.Clip(n.Bodies), n.Serves) {
			if l != nil && !slices.Contains(j.Loops, l) {
				j.Loops = append(j.Loops, l)
			}
		}
	}
}

func (j *Job) addTypes(types ...reflect.Type) {
	for _, t := range types {
		if t != nil && !slices.Contains(j.Types, t) {
			j.Types = append(j.Types, t)
		}
	}
}

// ID returns the index of one of the job's nodes.
func (j *Job) ID(n *Node) int { return j.ids[n] }

// CopyOf returns the job's copy of a node, or nil.
func (j *Job) CopyOf(original *Node) *Node { return j.copies[original] }

// Copies returns each node's copy, by its original.
func (j *Job) Copies() iter.Seq2[*Node, *Node] { return maps.All(j.copies) }

// Originals returns each node's original, by its copy.
func (j *Job) Originals() map[*Node]*Node {
	originals := map[*Node]*Node{}
	for original, n := range j.copies {
		originals[n] = original
	}
	return originals
}

// Request lists what the job holds of the users'.
func (j *Job) Request() capture.Request {
	request := capture.Request{Funcs: j.Funcs, Types: j.Types}
	for _, l := range j.Loops {
		request.States = append(request.States, l.State)
	}
	for _, rounds := range j.Rounds {
		request.Data = append(request.Data, rounds.Init)
	}
	for _, n := range j.Nodes {
		request.Data = append(append(request.Data, n.Inits...), n.Holds...)
	}
	return request
}

// A positioned error keeps its position out of its text.
type positioned struct {
	error
	at linkage.Position
}

func (e positioned) Where() (file string, line, column int) { return e.at.File, e.at.Line, e.at.Column }

func (e positioned) Unwrap() error { return e.error }

// ErrorAt returns an error that the session shows with a cell's line, if at is not zero.
func ErrorAt(at linkage.Position, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	if at.Line == 0 {
		return err
	}
	return positioned{err, at}
}
