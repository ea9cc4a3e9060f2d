package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
)

// These return quicker plans for a finite stream's windows of time or sessions, or else the node itself.
// The replicas that have the elements leave out what the windows do not need, before it is exchanged and sorted.

// summedByPanes is for counts and sums.
func (c *call) summedByPanes(windows *plan.Node) *plan.Node {
	values, params := beforeSorting(windows)
	wide := operator.WideType(windows.Value)
	if values == nil || wide.Kind() == reflect.Complex128 {
		return windows
	}
	params.Counts = windows.Operator == op.WindowCount
	if !params.Counts {
		values = minor(c.applying(windows.Funcs[0], values, op.Map, "V", "R"))
		values.Label = windows.Label
	}
	panes := c.after(values, op.SumByPane)
	panes.Label, panes.Value, panes.Params = windows.Label, wide, flow.Encode(params)
	totals := c.fedBy(panes, windows)
	totals.Operator, totals.TypeArgs, totals.Funcs = op.WindowTotal, nil, nil
	return totals
}

// pickedByPanes is for the first, last, least and greatest values.
func (c *call) pickedByPanes(windows *plan.Node) *plan.Node {
	values, params := beforeSorting(windows)
	if values == nil {
		return windows
	}
	params.Greatest = windows.Operator == op.WindowLast || windows.Operator == op.WindowMax
	picks := c.after(values, op.PickByPane)
	if len(windows.Funcs) > 0 {
		picks = c.applying(windows.Funcs[0], values, op.BestByPane, "V")
	}
	picks.Label, picks.Params = windows.Label, flow.Encode(params)
	return c.narrowlyFedBy(minor(picks), windows)
}

// narrowed is for folds, which need every element, but perhaps not every field.
func (c *call) narrowed(windows *plan.Node) *plan.Node {
	values, _ := beforeSorting(windows)
	if values == nil {
		return windows
	}
	return c.narrowlyFedBy(values, windows)
}

// beforeSorting returns the windows' values where they were at first, or nil if the windows are of another kind.
func beforeSorting(windows *plan.Node) (values *plan.Node, panes operator.PaneParams) {
	switch params := windowParams(windows); {
	case params.Clocked || mayBeLate(windows):
		return nil, panes
	case params.Kind == operator.TimeWindows:
		panes = operator.PaneParams{Length: greatestDivisor(params.Size, params.Slide), Calendar: params.Calendar}
	case params.Kind == operator.SessionWindows:
		panes.Length = 1
	default:
		return nil, panes
	}
	reorder := windows.Inputs[0].From
	return beforeExchange(reorder.Inputs[0].From), panes
}

// fedBy returns a copy of the windows that gets other values, brought together and sorted as its own were.
func (c *call) fedBy(values, windows *plan.Node) *plan.Node {
	reorder := windows.Inputs[0].From
	sorted := minor(c.after(values, op.Reorder))
	sorted.Label, sorted.Params = reorder.Label, reorder.Params
	if reorder.Replication == plan.One {
		sorted.Gathered()
	} else if !values.Grouped {
		sorted.Across(flow.ByKey, plan.Unlimited)
	}
	fed := *windows
	fed.Inputs = []plan.Input{{From: sorted}}
	return &fed
}

func (c *call) narrowlyFedBy(values, windows *plan.Node) *plan.Node {
	fed := c.fedBy(minor(c.after(values, op.Narrow)), windows)
	fed.Inputs[0].From = minor(c.after(fed.Inputs[0].From, op.Widen))
	return fed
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
