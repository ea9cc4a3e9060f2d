package operator

import (
	"fmt"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// KeepParams says what Keep sends to the session.
type KeepParams struct {
	// Key is that of the chunks, unless Rounds makes it the number of each round that is chosen.
	Key    int
	Rounds bool
	// Limit is the most bytes for all replicas together, or 0.
	Limit int64
}

const (
	chunkSize = 384 << 10
	// While its output is small, a loop's first rounds are all kept: looking at them then runs nothing again.
	smallPart, firstRounds = 16 << 10, 256
	// Later, the rounds between two checkpoints take leastInterval, and intervalPerCost times what sending one takes.
	leastInterval   = 50 * time.Millisecond
	intervalPerCost = 50
	// deliveryPerByte is about what carrying a byte to the session and storing it costs, which a replica cannot time.
	deliveryPerByte = 3 * time.Nanosecond
)

// Keep passes its input on, and sends a copy to the session.
//
// In a loop each replica chooses its own rounds, and a checkpoint needs them all. They agree
// often enough because each takes the multiples of a power of two, which only grows.
func Keep(c *flow.Context) flow.Operator {
	k := &keeper{
		c: c, KeepParams: flow.Params[KeepParams](c), names: codec.Recorder{Types: c.TypeNames()},
		pace: pace{stride: 1, since: time.Now()},
	}
	return flow.Operator{
		Begin: k.begin,
		Push: func(b *batch.Batch) {
			if k.keeping {
				k.add(b)
			}
			c.Emit(b)
		},
		End: k.end,
	}
}

type keeper struct {
	c *flow.Context
	KeepParams
	names codec.Recorder

	keeping bool
	next    flow.Chunk
	bytes   int64
	cost    time.Duration

	rounds int
	pace
}

// A pace spaces a replica's checkpoints.
type pace struct {
	stride int
	since  time.Time // the end of round number after
	after  int
}

// kept lengthens the stride as a round's checkpoint demands.
func (p *pace) kept(round int, now time.Time, bytes int64, encoding time.Duration) {
	perRound := max(now.Sub(p.since)/time.Duration(round-p.after), time.Microsecond)
	if round == 1 { // it waited for the loop's input, so it says little of the others
		p.since, p.after = now, round
	}
	if bytes <= smallPart && round < firstRounds {
		return
	}
	cost := encoding + time.Duration(bytes)*deliveryPerByte
	for time.Duration(p.stride)*perRound < max(leastInterval, intervalPerCost*cost) {
		p.stride *= 2
	}
}

func (k *keeper) begin() {
	k.rounds++
	if k.Rounds {
		k.Key = k.c.Round()
	}
	k.keeping, k.next, k.bytes, k.cost = k.rounds == 1 || k.Key%k.stride == 0, flow.Chunk{Key: k.Key}, 0, 0
}

func (k *keeper) add(b *batch.Batch) {
	start := time.Now()
	if len(k.next.Data) > smallPart {
		k.next.Data = batch.Reserve(k.next.Data, chunkSize+chunkSize/8)
	}
	data, err := flow.AppendBatch(k.next.Data, b, &k.names)
	if share := k.Limit / int64(k.c.Replica().Count); err == nil && k.Limit > 0 && k.bytes+int64(len(data)) > share {
		err = fmt.Errorf("they take more than %d MiB", k.Limit>>20)
	}
	if err != nil {
		k.c.Keep(flow.Chunk{Key: k.Key, Refusal: err.Error()})
		k.keeping, k.next, k.stride = false, flow.Chunk{}, min(16*k.stride, 1<<30)
		return
	}
	k.next.Data, k.next.Elements = data, k.next.Elements+int64(b.Len())
	if len(data) >= chunkSize {
		k.c.Keep(k.next)
		k.next, k.bytes = flow.Chunk{Key: k.Key}, k.bytes+int64(len(data))
	}
	k.cost += time.Since(start)
}

func (k *keeper) end() {
	if !k.keeping {
		return
	}
	k.next.Last, k.next.Types = true, k.names.Names
	k.c.Keep(k.next)
	k.kept(k.rounds, time.Now(), k.bytes+int64(len(k.next.Data)), k.cost)
}
