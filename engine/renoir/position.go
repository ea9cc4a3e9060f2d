package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
)

// Enumerate is Map for a func(int, T) U, which is told each element's position in the stream, from 0.
//
//	lines.Enumerate(func(i int, line string) string { return fmt.Sprint(i+1, ": ", line) })
func (s *Stream) Enumerate(f any) *Stream {
	c := s.call("Enumerate")
	fn, _ := c.function(f, "func(int, T) U")
	n := c.applying(fn, c.numbered(), op.MapKeyed, "int", "T", "U")
	n.Key = nil
	return newStream(n)
}

// numbered returns the receiver's elements with their positions as keys.
func (c *call) numbered() *plan.Node {
	c.types["int"] = reflect.TypeFor[int]()
	n := minor(c.after(c.in, op.Number))
	n.Key, n.Grouped = c.types["int"], false
	switch {
	case n.Replication == plan.One:
	case n.Endless: // no replica could wait for the counts of the others
		n.Gathered()
	default:
		census := minor(aggregate(c.after(c.in, op.TakeCensus)))
		census.Value = reflect.TypeFor[operator.Census]()
		n.Inputs = append(n.Inputs, plan.Input{From: census, Route: flow.Broadcast})
	}
	return n
}

// Batch returns a stream of []T: the first n elements, the next n, and so on, and at last the rest.
//
//	renoir.Range(0, 5).Batch(2) // [0 1] [2 3] [4]
func (s *Stream) Batch(n int) *Stream {
	c := s.call("Batch")
	c.atLeast(1, n, "a size")
	numbered := c.numbered()
	slices := unstamped(c.after(numbered, op.Batch))
	slices.Value, slices.Key, slices.Params = reflect.SliceOf(c.in.Value), nil, flow.Encode(n)
	if slices.Replication != plan.One {
		strays := minor(c.after(numbered, op.Strays))
		strays.Params = slices.Params
		slices.Inputs = append(slices.Inputs, plan.Input{From: strays, Route: flow.Broadcast, InTurn: true})
	}
	return newStream(slices)
}

// Limit keeps the first n elements, and stops the source once it has them.
// What follows runs on one replica.
//
//	renoir.Range(0, math.MaxInt).Limit(3) // 0 1 2
func (s *Stream) Limit(n int) *Stream {
	c := s.call("Limit")
	c.atLeast(0, n, "a count")
	return newStream(c.limited(c.in, n))
}

// Skip drops the first n elements, in the stream's order if it has one.
//
//	renoir.Lines("table.txt").Skip(1) // without the heading
func (s *Stream) Skip(n int) *Stream {
	c := s.call("Skip")
	c.atLeast(0, n, "a count")
	rest := c.after(c.numbered(), op.Skip)
	rest.Key, rest.Params = nil, flow.Encode(n)
	return newStream(rest)
}
