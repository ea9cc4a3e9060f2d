package renoir

import (
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// Join pairs each value with each of other's that has the same key, by a func(V, W) U, and keeps the key.
// As in [Stream.Join], other is the one that is held, so make it the smaller.
//
//	failures.Join(requests, func(failed, all int) float64 { return float64(failed) / float64(all) })
func (k *Keyed) Join(other *Keyed, pair any) *Keyed {
	c := k.call("Join")
	right := c.sameKeys(other)
	c.bind("W", right.Value, "the other's are")
	fn, _ := c.function(pair, "func(V, W) U")
	n := c.byKeys(c.applying(fn, c.in, op.Join, "V", "W", "U"), right)
	n.Key, n.Grouped = c.in.Key, true
	n.Params = flow.Encode(operator.JoinParams{Endless: [2]bool{c.in.Endless, right.Endless}})
	return newKeyed(unstamped(n))
}

// Merge returns the keys and values of two keyed streams of the same types, in no particular order.
//
//	monday.Merge(tuesday).Reduce(func(a, b int) int { return a + b })
func (k *Keyed) Merge(other *Keyed) *Keyed {
	c := k.call("Merge")
	right := c.sameKeys(other)
	n := new(*newStream(c.in).Merge(newStream(right)).node())
	n.Grouped = c.in.Grouped && right.Grouped
	return newKeyed(n)
}

// sameKeys returns the node of another keyed stream, whose keys must be of the receiver's type.
func (c *call) sameKeys(other *Keyed) *plan.Node {
	right := c.stream(other.node())
	if right.Key != c.in.Key {
		c.refuse("takes another stream with keys of type %s; this one's key is %s",
			gotype.Name(c.in.Key), c.describeType(right.Key))
	}
	return right
}
