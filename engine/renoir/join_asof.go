package renoir

import (
	"reflect"
	"time"

	"github.com/renoir-go/renoir/engine/internal/op"
)

// AsOfJoin pairs each element of this stream, the left, with the latest element of other that has the same key
// and is not later. It takes a func(L) K and a func(R) K for the keys, a func(L) W and a func(R) W for the times, which
// are of type time.Time or integers, and a func(L, *R) T, which gets nil if there is no such element.
//
// Neither stream need be sorted, or fit in memory. Of right elements with the same time, the last in the source counts.
//
//	requests.AsOfJoin(deploys,
//		func(r Request) string { return r.Service }, func(d Deploy) string { return d.Service },
//		func(r Request) time.Time { return r.At }, func(d Deploy) time.Time { return d.At },
//		func(r Request, d *Deploy) Served { return Served{r, d} })
func (s *Stream) AsOfJoin(other *Stream, leftKey, rightKey, leftTime, rightTime, pair any) *Stream {
	c := s.call("AsOfJoin")
	left, right := c.keyedSides(other, leftKey, rightKey)
	leftFn, _ := c.argument("left time", leftTime, "func(L) W")
	zero := reflect.Zero(c.types["W"])
	if zero.Type() != reflect.TypeFor[time.Time]() && !zero.CanInt() && !zero.CanUint() {
		c.refuse("takes a function that returns a time.Time or an integer as its left time; this is %s",
			c.describe(leftTime))
	}
	c.explain("W", "the left time is")
	rightFn, _ := c.argument("right time", rightTime, "func(R) W")
	fn, _ := c.argument("last function", pair, "func(L, *R) T")
	c.types["P"] = reflect.PointerTo(right.Value)
	n := c.applying(fn, left, op.AsOfJoin, "L", "P", "T")
	n.Funcs, n.TypeArgs = append(n.Funcs, leftFn, rightFn), append(n.TypeArgs, right.Value, c.types["W"])
	c.byKeys(n, right).Inputs[1].InTurn = right.Ordered
	return newStream(aggregate(n))
}
