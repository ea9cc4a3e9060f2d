package renoir

import (
	"errors"
	"reflect"
	"runtime"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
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
// So init must be neutral, like 0 for a sum, and one that merging with itself changes is refused.
//
//	words.FoldAssoc(0, func(n *int, w string) { *n += len(w) }, func(n *int, m int) { *n += m })
func (s *Stream) FoldAssoc(init, fold, merge any) *Stream {
	c := s.call("FoldAssoc")
	foldFn, mergeFn := c.foldAndMerge(fold, merge)
	local := c.folding(init, foldFn, c.in, op.Fold, "A", "T")
	c.checkNeutral(local.Inits[0], mergeFn)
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

// checkNeutral refuses an initial value that would count once for each replica.
func (c *call) checkNeutral(init, merge reflect.Value) {
	if isEmpty(init) {
		return
	}
	merged, t := flow.DeepCopy(init), codec.TypeOf(init.Type())
	if !returns(func() { merge.Call([]reflect.Value{merged.Addr(), flow.DeepCopy(init)}) }) {
		return // no job merges two that have both seen no element
	}
	if t.HashContent(merged.Addr().UnsafePointer()) != t.HashContent(init.Addr().UnsafePointer()) {
		c.refuse("starts from init on every replica, so it would count once for each core: "+
			"merging %s with itself gives %s; "+
			"start from a neutral value, such as 0 for a sum, and add the rest afterwards",
			flow.Show(init), flow.Show(merged))
	}
}

// returns reports whether f ends without a run-time error, such as a division by zero.
func returns(f func()) (returned bool) {
	defer func() {
		value := recover()
		err, _ := value.(error)
		if _, ok := errors.AsType[runtime.Error](err); value != nil && !ok {
			panic(value)
		}
	}()
	f()
	return true
}

// isEmpty reports whether v is zero, but for maps and slices that have been made and hold nothing.
func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Map, reflect.Slice:
		return v.Len() == 0
	case reflect.Struct:
		for _, field := range v.Fields() {
			if !isEmpty(field) {
				return false
			}
		}
		return true
	}
	return v.IsZero()
}

// folding returns a node that folds from's elements into values of the first letter's type.
func (c *call) folding(
	init any, fn reflect.Value, from *plan.Node, operator *op.Operator, letters ...string,
) *plan.Node {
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

// FoldScan maps each element with a func(T, A) U that also gets the whole stream's aggregate. That is made
// as by FoldAssoc, from a neutral init, a func(*A, T) and a func(*A, A).
// Meanwhile the elements wait, on disk if need be.
//
//	add := func(sum *float64, x float64) { *sum += x }
//	weights.FoldScan(0, add, add, func(x, sum float64) float64 { return x / sum })
func (s *Stream) FoldScan(init, fold, merge, f any) *Stream {
	c := s.call("FoldScan")
	foldFn, mergeFn := c.foldAndMerge(fold, merge)
	fn, _ := c.argument("last function", f, "func(T, A) U")
	local := c.folding(init, foldFn, c.in, op.Fold, "A", "T")
	c.checkNeutral(local.Inits[0], mergeFn)
	total := inReplicaOrder(c.applying(mergeFn, local, op.Combine, "A"))
	n := c.applying(fn, c.in, op.MapWithTotal, "T", "A", "U")
	n.Inputs, n.Aliases = append(n.Inputs, plan.Input{From: total, Route: flow.Broadcast}), true
	return newStream(n)
}
