package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// Fold folds all elements into a copy of init with a func(*A, T), on one replica and
// in the stream's order. The result is a stream of one A, or of none if there were no elements.
//
//	words.Fold("", func(text *string, w string) { *text += w })
func (s *Stream) Fold(init, fold any) *Stream {
	c := s.call("Fold")
	fn, _ := c.function(fold, "func(*A, T)")
	return newStream(c.folding(init, fn, c.in, op.Fold, "A", "T").Gathered())
}

// Reduce combines all elements with a func(T, T) T, on one replica and in the stream's
// order. The result is a stream of one element, or of none if there were none.
//
//	renoir.Range(1, 6).Reduce(func(a, b int) int { return a * b }) // 120
func (s *Stream) Reduce(reduce any) *Stream {
	c := s.call("Reduce")
	fn, _ := c.function(reduce, "func(T, T) T")
	return newStream(aggregate(c.applying(fn, c.in, op.Reduce, "T")).Gathered())
}

// FoldAssoc is Fold in parallel. Each replica folds its own elements into a copy of init
// with a func(*A, T), and a func(*A, A) merges their results in replica order.
// So init must be neutral, like 0 for a sum.
//
//	words.FoldAssoc(0, func(n *int, w string) { *n += len(w) }, func(n *int, m int) { *n += m })
func (s *Stream) FoldAssoc(init, fold, merge any) *Stream {
	c := s.call("FoldAssoc")
	foldFn, mergeFn := c.foldAndMerge(fold, merge)
	local := c.folding(init, foldFn, c.in, op.Fold, "A", "T")
	return newStream(inReplicaOrder(c.applying(mergeFn, local, op.Combine, "A")))
}

// ReduceAssoc is Reduce in parallel, for a func(T, T) T that is associative.
//
//	heights.ReduceAssoc(math.Max)
func (s *Stream) ReduceAssoc(reduce any) *Stream {
	c := s.call("ReduceAssoc")
	fn, _ := c.function(reduce, "func(T, T) T")
	local := aggregate(c.applying(fn, c.in, op.Reduce, "T"))
	return newStream(inReplicaOrder(c.applying(fn, local, op.Reduce, "T")))
}

// foldAndMerge binds A.
func (c *call) foldAndMerge(fold, merge any) (foldFn, mergeFn reflect.Value) {
	foldFn, _ = c.argument("fold", fold, "func(*A, T)")
	c.explain("A", "the fold makes")
	mergeFn, _ = c.argument("merge", merge, "func(*A, A)")
	return foldFn, mergeFn
}

// folding returns a node that folds from's elements into values of the first letter's type.
func (c *call) folding(init any, fn reflect.Value, from *plan.Node, operator *op.Operator, letters ...string) *plan.Node {
	n := aggregate(c.after(from, operator, letters...))
	n.Funcs, n.Inits = []reflect.Value{fn}, []reflect.Value{c.initial(init, letters[0])}
	n.Value = n.Inits[0].Type()
	return n
}

// inReplicaOrder makes a new node take the results of its input's replicas one after another.
func inReplicaOrder(n *plan.Node) *plan.Node {
	if n.Gathered().Inputs[0].Route != flow.Forward {
		n.Inputs[0].Route = flow.InOrder
	}
	return n
}
