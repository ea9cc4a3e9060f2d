package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// DeltaInit is an option of Iterate and Replay: each delta starts from a copy of d, rather than from zero.
//
//	lower := func(least *int, n int) { *least = min(*least, n) }
//	s.Replay(1, math.MaxInt, body, lower, lower, always, renoir.DeltaInit(math.MaxInt))
func DeltaInit(d any) Option { return Option{"DeltaInit", d} }

// MergeDeltas is an option of Iterate and Replay: a func(*D, D) first merges the replicas' deltas.
// Then globalFold runs exactly once a round, and can take a whole step on any number of cores.
//
//	renoir.MergeDeltas(func(a *Mean, b Mean) { a.Sum += b.Sum; a.N += b.N })
func MergeDeltas(merge any) Option { return Option{"MergeDeltas", merge} }

// SumDeltas is an option of Iterate and Replay: MergeDeltas with a function that adds up all numbers in the delta,
// through structs, arrays, slices, maps and pointers. A sum of integers that does not fit fails the loop.
//
//	points.Replay(100, Model{}, gradients, accumulate, step, always, renoir.SumDeltas)
var SumDeltas = Option{name: "SumDeltas"}

// MiniBatches is an option of Replay: round r gets only the elements whose position in the input,
// from 0, is r-1 modulo n. So n rounds make an epoch, and a round costs only its share.
//
//	points.Replay(10*100, Model{}, gradients, accumulate, step, always, renoir.MiniBatches(100))
func MiniBatches(n int) Option { return Option{"MiniBatches", n} }

// KeepState is an option of loops: the states of the RichMap, RichFilterMap and RichFlatMap
// that the body calls last from round to round, rather than starting afresh in each.
//
//	visits.Iterate(10, 0, func(s *renoir.Stream, _ *int) *renoir.Stream {
//		return s.GroupBy(vertex).RichMap(false, firstVisit).DropKey().FlatMap(neighbours)
//	}, count, add, always, renoir.KeepState)
var KeepState = Option{name: "KeepState"}

// checkSummable refuses SumDeltas unless the deltas are all numbers, and start from zero.
func (l *loopCall) checkSummable(init reflect.Value) {
	if _, both := l.given["MergeDeltas"]; both {
		l.refuse("takes SumDeltas or MergeDeltas, but not both")
	}
	if part := notNumbers(init.Type(), map[reflect.Type]bool{}); part != nil {
		l.refuse("cannot add up its deltas, since they hold %s; use MergeDeltas",
			gotype.WithArticle(gotype.Name(part)))
	}
	twice := flow.DeepCopy(init)
	if operator.AddNumbers(twice, flow.DeepCopy(init)) != nil || len(record.Diff(init, twice)) > 0 {
		l.refuse("cannot add up deltas that start from %s, which would count once for each core", flow.Show(init))
	}
}

// notNumbers returns a part of a type that cannot be added, or nil.
func notNumbers(t reflect.Type, seen map[reflect.Type]bool) reflect.Type {
	if zero := reflect.Zero(t); seen[t] || zero.CanInt() || zero.CanUint() || zero.CanFloat() || zero.CanComplex() {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Array, reflect.Slice, reflect.Map, reflect.Pointer:
		return notNumbers(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if !field.IsExported() && gotype.IsStandard(t.PkgPath()) {
				return t
			}
			if part := notNumbers(field.Type, seen); part != nil {
				return part
			}
		}
		return nil
	}
	return t
}

// replayHead returns the node that gives each of Replay's rounds its input.
func (l *loopCall) replayHead() *plan.Node {
	l.in = l.withoutStamps(l.in)
	count, ok := l.given["MiniBatches"].(int)
	if !ok {
		return l.serving(plan.Inside, l.in, op.Pass)
	}
	l.atLeast(1, count, "a number of mini-batches")
	head := l.serving(plan.Inside, l.numbered(), op.MiniBatches)
	head.Key, head.Params, head.Heads = nil, flow.Encode(count), true
	return head
}

// lasting makes the states of a new node, which are of type A, last if the loop whose body has called it says so.
func (c *call) lasting(n *plan.Node) *plan.Node {
	bodies := c.scope.bodies
	if len(bodies) == 0 || !bodies[len(bodies)-1].KeepsState {
		return n
	}
	loop := bodies[len(bodies)-1]
	n.Serves, n.Role, n.Params = loop, plan.Inside, flow.Encode(0)
	if len(bodies) > 1 || loop.Hidden || codec.CheckElement(c.types["A"]) != nil {
		loop.Lasting = append(loop.Lasting, plan.Lasting{Node: n})
		return n
	}
	const firstShelf = 2 // after those that loops use themselves
	n.Params = flow.Encode(firstShelf + len(loop.Lasting))
	like := n.Output
	like.Value, like.Stamped = c.types["A"], false
	initial := minor(plan.Empty(c.name, c.at, like))
	final := minor(plan.Empty(c.name, c.at, like))
	final.Operator, final.Serves, final.Role, final.Params = op.FinalStates, loop, plan.After, n.Params
	final.Funcs = n.Funcs // never called; if they are session-bound, the states are in the session too

	elements := minor(c.after(n.Inputs[0].From, op.Pass))
	elements.Inputs, elements.WantsOrder = n.Inputs, n.WantsOrder
	elements.Replication, elements.Ordered, elements.Grouped = n.Replication, n.Ordered, n.Grouped
	n.Inputs, n.WantsOrder = []plan.Input{{From: elements}, {From: initial}}, false
	loop.Lasting = append(loop.Lasting, plan.Lasting{Node: n, Initial: initial, Final: final})
	return n
}
