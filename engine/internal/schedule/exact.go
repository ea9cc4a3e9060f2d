package schedule

import (
	"slices"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
)

// orderless lists operators whose elements do not depend on the order in which their input arrives.
var orderless = []*op.Operator{
	op.Pass, op.Map, op.MapOrFail, op.MapMemo, op.MapAsync, op.MapAsyncOrFail, op.Inspect, op.Route, op.Stamp,
	op.Filter, op.FilterMap, op.FlatMap, op.FlatMapOrFail, op.FlatMapEmit, op.Flatten,
	op.KeyBy, op.MapKeyed, op.FilterKeyed, op.FilterMapKeyed, op.FlatMapKeyedEmit, op.InspectKeyed,
	op.Join, op.Narrow, op.Widen,
	op.TakeCensus, op.Number, op.KeyByContent, op.NumberByContent, op.Draw, op.DrawEachRound,
}

// findExact marks the nodes that Sample need not wait for, although their source may never end. It looks only
// upstream: if what follows had a say, such as a Limit, two jobs would disagree about the parts of a split.
func (s *Schedule) findExact() {
	for id := range s.steps {
		t := &s.steps[id]
		t.exact = len(t.Bodies) == 0 && !t.any(func(f capture.Facts) bool { return f.Unordered })
		if len(t.Inputs) > 0 {
			assigns := t.any(func(f capture.Facts) bool { return f.Assigns })
			t.exact = t.exact && !assigns && slices.Contains(orderless, t.Operator)
		}
		t.generated = t.Operator == op.Generate || t.DrawnAtOnce
		for _, in := range t.Inputs {
			from := s.step(in.From)
			t.exact, t.generated = t.exact && from.exact, t.generated || from.generated
		}
	}
}

// DrawnAtOnce reports whether Sample would go by all the bits of a node's elements, and not wait to rank them.
func (s *Schedule) DrawnAtOnce(n *plan.Node) bool {
	t := s.step(n)
	return t.exact && (t.live || t.Endless || t.generated)
}
