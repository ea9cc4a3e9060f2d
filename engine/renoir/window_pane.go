package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
)

// byPanes returns a quicker plan for the counts or sums of a finite stream's windows of time, or else the node itself.
// The replicas that have the elements add them up by key and pane, so that only those sums are exchanged and sorted.
func (c *call) byPanes(windows *plan.Node) *plan.Node {
	params, wide := windowParams(windows), operator.WideType(windows.Value)
	if params.Kind != operator.TimeWindows || params.Clocked || mayBeLate(windows) || wide.Kind() == reflect.Complex128 {
		return windows
	}
	reorder := windows.Inputs[0].From
	grouped := reorder.Inputs[0].From
	values, counts := beforeExchange(grouped), windows.Operator == op.WindowCount
	if !counts {
		values = minor(c.applying(windows.Funcs[0], values, op.Map, "V", "R"))
		values.Label = windows.Label
	}
	panes := c.after(values, op.SumByPane)
	panes.Label, panes.Value = windows.Label, wide
	panes.Params = flow.Encode(operator.PaneParams{
		Length: greatestDivisor(params.Size, params.Slide), Calendar: params.Calendar, Counts: counts,
	})

	sorted := minor(c.after(panes, op.Reorder))
	sorted.Label, sorted.Params = reorder.Label, reorder.Params
	if grouped.Replication == plan.One {
		sorted.Gathered()
	} else if !panes.Grouped {
		sorted.Across(flow.ByKey, plan.Unlimited)
	}
	totals := *windows
	totals.Operator, totals.TypeArgs, totals.Funcs, totals.Inputs = op.WindowTotal, nil, nil, []plan.Input{{From: sorted}}
	return &totals
}

// beforeExchange returns a keyed node's elements where they were, if all that it does is to bring them together.
func beforeExchange(n *plan.Node) *plan.Node {
	switch {
	case n.Operator == op.Pass && len(n.Inputs) == 1 && n.Inputs[0].Route == flow.ByKey:
		return n.Inputs[0].From
	case n.Operator == op.KeyByNothing:
		local, from := *n, n.Inputs[0].From
		local.Inputs, local.Replication, local.Ordered = []plan.Input{{From: from}}, from.Replication, from.Ordered
		return &local
	}
	return n
}

func greatestDivisor(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
