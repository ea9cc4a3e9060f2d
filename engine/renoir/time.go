package renoir

import (
	"reflect"
	"time"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
)

// AddTimestamps gives each element the time that a func(T) time.Time returns, for windows, Reorder and IntervalJoin.
//
// A finite source loses nothing, in whatever order its times come. A live one, such as Chan, is taken
// to be complete up to the latest time so far less lateness, its watermark. An element from
// before the watermark is dropped only if its window has closed, and a note counts those.
//
//	readings.AddTimestamps(func(r Reading) time.Time { return r.At }, 5*time.Second)
func (s *Stream) AddTimestamps(timeOf any, lateness time.Duration, options ...Option) *Stream {
	c := s.call("AddTimestamps")
	c.options(options)
	c.outsideLoops("")
	c.types["Time"] = reflect.TypeFor[time.Time]()
	fn, _ := c.function(timeOf, "func(T) Time")
	if lateness < 0 {
		c.refuse("takes a lateness that is not negative, not %v", lateness)
	}
	n := c.applying(fn, c.in, op.Stamp, "T")
	n.Stamped, n.Params = true, flow.Encode(operator.StampParams{Endless: n.Endless, Lateness: lateness})
	return newStream(n)
}

// DropTimestamps returns the elements without their timestamps.
//
//	stamped.DropTimestamps().WindowAll(renoir.SessionWindow(time.Second)) // by the clock
func (s *Stream) DropTimestamps() *Stream {
	c := s.call("DropTimestamps")
	return newStream(unstamped(c.after(c.in, op.Pass)))
}

// Reorder puts elements in the order of their timestamps, on one replica.
// Each waits until the watermark has reached it.
// One that comes after the watermark has passed it is dropped, and a note counts those.
//
//	renoir.Chan(events).AddTimestamps(eventTime, time.Second).Reorder()
func (s *Stream) Reorder() *Stream {
	c := s.call("Reorder")
	c.outsideLoops("")
	c.needStamps(c.in, "", "this one")
	n := c.after(c.in, op.Reorder).Gathered()
	n.Params = flow.Encode(operator.ReorderParams{})
	return newStream(n)
}

// IntervalJoin is Join for two streams with timestamps. It takes a func(L) K and a func(R) K for the keys, and calls a
// func(L, R) T for the pairs whose right time is from before the left time until after it, both included.
// A result has the left element's timestamp. Only elements that may still find a partner are held.
//
//	adverts.IntervalJoin(purchases, viewer, buyer, 0, time.Hour,
//		func(a Advert, p Purchase) Sale { return Sale{a.ID, p.Price} })
func (s *Stream) IntervalJoin(other *Stream, leftKey, rightKey any, before, after time.Duration, pair any, options ...Option) *Stream {
	c := s.call("IntervalJoin")
	c.options(options)
	c.outsideLoops("")
	left, right := c.keyedSides(other, leftKey, rightKey)
	c.needStamps(left, "", "this one")
	c.needStamps(right, "", "the other one")
	if float64(before)+float64(after) < 0 {
		c.refuse("can find no pairs from %v before until %v after", before, after)
	}
	fn, _ := c.argument("last function", pair, "func(L, R) T")
	n := c.byKeys(c.applying(fn, left, op.IntervalJoin, "L", "R", "T"), right)
	n.Params = flow.Encode(operator.IntervalParams{Before: before, After: after})
	return newStream(n)
}

// outsideLoops refuses a call that is about time in a loop's body. The words, if any, say what makes it so.
func (c *call) outsideLoops(with string) {
	if len(c.scope.bodies) > 0 {
		c.refuse("%scannot be used in the body of a loop, whose rounds have no time", with)
	}
}

func (c *call) refuseMixedStamps() {
	c.refuse("takes two streams that both have timestamps, or that both have none; " +
		"use AddTimestamps or DropTimestamps on one")
}

func (c *call) needStamps(n *plan.Node, with, which string) {
	if !n.Stamped {
		c.refuse("%sneeds a stream with timestamps, and %s has none; "+
			"call AddTimestamps first, and after any fold, sort or join", with, which)
	}
}
