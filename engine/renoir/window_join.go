package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
)

// Join calls a func(L, R) T for each value with each of other's that has the same key and window, when that closes.
// Both streams must have the same EventTimeWindow, CalendarWindow, ProcessingTimeWindow or SessionWindow.
// The values of both make up a session.
//
//	hourly := renoir.EventTimeWindow(time.Hour, time.Hour)
//	views.GroupBy(viewer).Window(hourly).Join(sales.GroupBy(buyer).Window(hourly),
//		func(v View, s Sale) string { return v.Page })
func (w *Windowed) Join(other *Windowed, pair any) *Keyed {
	c := w.call("Join")
	right := c.sameKeys((*Keyed)(other))
	window := c.commonWindow(c.in, right)
	c.bind("L", c.in.Value, "this stream's values are")
	c.bind("R", right.Value, "the other's are")
	fn, _ := c.function(pair, "func(L, R) T")

	either := operator.EitherType(c.in.Value, right.Value)
	merged := minor(c.byKeys(c.after(c.asEither(c.in, either, 0), op.Pass), c.asEither(right, either, 1)))
	merged.Key, merged.Grouped, merged.Header = c.in.Key, true, nil
	c.in = c.windowed(merged, window).node()
	return newKeyed(c.perWindow(op.WindowJoin, []reflect.Value{fn}, "T", "L", "R", "T"))
}

func (c *call) commonWindow(left, right *plan.Node) Window {
	params, others := windowParams(left), windowParams(right)
	switch {
	case params.Kind != operator.TimeWindows && params.Kind != operator.SessionWindows:
		c.refuse("cannot pair the windows of %s, since each stream would have its own; "+
			"use windows of time, or Merge the streams first", left.Label)
	case left.Label != right.Label:
		c.refuse("takes another stream with the same windows; this one has %s, and the other %s",
			left.Label, right.Label)
	case params.Clocked != others.Clocked:
		c.refuseMixedStamps()
	case params != others:
		c.refuse("takes another stream with the same windows; the other's %s was given other arguments", right.Label)
	}
	return Window{name: left.Label, params: params}
}

// asEither returns the elements that a Windowed's node would get,
// before they are exchanged and sorted, as one side of a join.
func (c *call) asEither(windows *plan.Node, either reflect.Type, side int) *plan.Node {
	keyed := windows.Inputs[0].From
	if !windowParams(windows).Clocked {
		keyed = keyed.Inputs[0].From
	}
	n := minor(c.after(beforeExchange(keyed), op.Either))
	n.Value, n.Stamped, n.Params = either, windows.Stamped, flow.Encode(side)
	return n
}
