package renoir

import (
	"reflect"
	"time"

	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	leaf "github.com/renoir-go/renoir/engine/internal/worker/leaf/renoir"
)

// A Replica is one of the parallel instances of a block. Its Index runs from 0
// to Count-1, and Host names the machine or peer that it belongs to.
//
//	s.MapReplica(func(r renoir.Replica, _ int) string { return r.Host })
type Replica = leaf.Replica

// Replicas returns the number of replicas that an Unlimited block would get now.
//
//	fmt.Println(renoir.Replicas(), "replicas on", renoir.Hosts(), "hosts")
func Replicas() int { return experiment.Current().Place().Layout.Replicas() }

// Hosts returns the number of hosts that a job would get now: this one, and the peers.
//
//	renoir.Hosts() // 1, without peers
func Hosts() int { return len(experiment.Current().Place().Layout) }

// A Replication says how many replicas a block gets: Unlimited, One, Host or Limited(n).
//
//	s.Replication(renoir.Limited(4))
type Replication int

// The replications that need no argument.
//
//	s.Replication(renoir.One).Map(sendInTurn).Replication(renoir.Unlimited)
const (
	// Unlimited is one replica per core, on every host.
	Unlimited Replication = -1
	// Host is one replica per host.
	Host Replication = -2
	// One is a single replica.
	One Replication = 1
)

// Limited is one replica per core, but at most n.
//
//	urls.Replication(renoir.Limited(4)).Map(fetch)
func Limited(n int) Replication {
	newCall("Limited").atLeast(1, n, "a count")
	return Replication(n)
}

func (c *call) replication(r Replication) plan.Replication {
	switch {
	case r == Unlimited:
		return plan.Unlimited
	case r == Host:
		return plan.PerHost
	case r < One:
		c.refuse("takes renoir.Unlimited, renoir.Limited(n), renoir.One or renoir.Host, not %d", int(r))
	}
	return plan.Replication{Limit: int(r)}
}

// Shuffle sends each element to a random replica of an Unlimited block, which evens out the work.
//
//	renoir.Slice(files).Replication(renoir.One).FlatMap(read).Shuffle().Map(parse)
func (s *Stream) Shuffle() *Stream {
	c := s.call("Shuffle")
	return newStream(c.exchange(c.in, flow.Random, plan.Unlimited))
}

// Broadcast sends each element to every replica of an Unlimited block.
//
//	renoir.Range(0, 3).Broadcast().Count() // 3 * renoir.Replicas()
func (s *Stream) Broadcast() *Stream {
	c := s.call("Broadcast")
	return newStream(c.after(c.in, op.CountCopies).Across(flow.Broadcast, plan.Unlimited))
}

// Replication runs what follows on r replicas, and deals the elements out among them. One sees the stream's order.
//
//	s.Replication(renoir.Host).ForEach(store)
func (s *Stream) Replication(r Replication) *Stream {
	c := s.call("Replication")
	if r == One {
		return newStream(c.after(c.in, op.Pass).Gathered())
	}
	return newStream(c.exchange(c.in, flow.Spread, c.replication(r)))
}

// RepartitionBy runs what follows on r replicas, and sends each element to the one
// whose index is the result of a func(T) uint64, modulo their count.
//
//	orders.RepartitionBy(renoir.Unlimited, func(o Order) uint64 { return renoir.GroupByHash(o.Customer) })
func (s *Stream) RepartitionBy(r Replication, hash any) *Stream {
	c := s.call("RepartitionBy")
	to := c.replication(r)
	fn, _ := c.function(hash, "func(T) uint64")
	c.types["K"] = reflect.TypeFor[uint64]()
	var numbered *plan.Node
	if fn.Pointer() == reflect.ValueOf(GroupByHash).Pointer() && codec.CheckKey(c.in.Value) == nil {
		numbered = minor(c.after(c.in, op.KeyByHash)) // the same, without boxing each element
		numbered.Key = c.types["K"]
	} else {
		numbered = minor(c.keyed(fn, c.in, "T"))
	}
	n := c.exchange(numbered, flow.ByNumber, to)
	n.Key = nil
	return newStream(n)
}

// GroupByHash returns the hash by which GroupBy sends a key to a replica.
// It is the same on every host and in every mode.
//
//	words.RepartitionBy(renoir.Unlimited, renoir.GroupByHash)
func GroupByHash(key any) uint64 { return leaf.GroupByHash(key) }

// BatchMode sets how elements cross the exchanges from here on: in batches of up to
// size, none of which waits longer than maxDelay for more. The default is 1024 and 20 ms.
//
//	images.BatchMode(4, time.Second).Shuffle()
func (s *Stream) BatchMode(size int, maxDelay time.Duration) *Stream {
	const largest = 1 << 24
	c := s.call("BatchMode")
	if size < 1 || size > largest {
		c.refuse("takes a size from 1 to %d, not %d", largest, size)
	}
	if maxDelay < 0 {
		c.refuse("takes a delay that is not negative, not %v", maxDelay)
	}
	n := c.after(c.in, op.Pass)
	n.Batching = plan.Batching{Size: size, MaxDelay: maxDelay}
	return newStream(n)
}
