package operator

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// A Census is a replica's index, and the number of its elements.
type Census = [2]int

// TakeCensus emits the replica's Census.
func TakeCensus(c *flow.Context) flow.Operator {
	count := 0
	return flow.Operator{
		Push: func(b *batch.Batch) { count += b.Len() },
		End: func() {
			c.Derive(batch.ColumnOf(c.Shape().Value, []Census{{c.Replica().Index, count}}), nil)
			count = 0
		},
	}
}

// Number gives each element its position in the whole stream as its key, an int. With several replicas,
// its second input has each one's Census. Only those before its own matter, so the first replica never waits.
func Number(c *flow.Context) flow.Operator {
	const censuses = 1
	index := c.Replica().Index
	var next, unheard int
	var positions []int
	var numbered batch.Batch
	return flow.Operator{
		Begin: func() { next, unheard = 0, index },
		Wants: func(input int) bool { return input == censuses || unheard == 0 },
		Push: func(b *batch.Batch) {
			if c.Input() == censuses {
				for _, census := range batch.Values[Census](&b.Values) {
					if census[0] < index {
						next, unheard = next+census[1], unheard-1
					}
				}
				return
			}
			positions = batch.Resize(positions, b.Len())
			for i := range positions {
				positions[i] = next + i
			}
			next += b.Len()
			numbered = batch.Batch{Values: b.Values, Keys: batch.ColumnOf(c.Shape().Key, positions), Stamps: b.Stamps}
			c.Emit(&numbered)
		},
	}
}

// A replica makes the slices of Batch that start among its own elements. Those
// before its first such start are strays, and belong to an earlier replica's slice.
type strays struct {
	size    int
	started bool
}

// count returns the number of strays at the start of a batch of numbered elements.
func (s *strays) count(b *batch.Batch) int {
	if s.started {
		return 0
	}
	n := (s.size - batch.Values[int](&b.Keys)[0]%s.size) % s.size
	s.started = n < b.Len()
	return min(n, b.Len())
}

// Strays takes numbered elements, and emits those that another replica's Batch needs.
func Strays(c *flow.Context) flow.Operator {
	s := strays{size: flow.Params[int](c)}
	var part batch.Batch
	return flow.Operator{
		Begin: func() { s.started = false },
		Push: func(b *batch.Batch) {
			part = b.Slice(0, s.count(b))
			c.Emit(&part)
		},
	}
}

// Batch takes numbered elements, and emits slices of as many as its parameter says, and then of the rest.
// With several replicas, its second input has all of their Strays, in order.
func Batch(c *flow.Context) flow.Operator {
	const own = 0
	k := &batcher{c: c, strays: strays{size: flow.Params[int](c)}, slices: batch.NewColumn(c.Shape().Value)}
	k.open = batch.NewColumn(c.InputShape(own).Value)
	ownEnded := false
	return flow.Operator{
		Begin: func() { k.started, ownEnded = false, false },
		Wants: func(input int) bool { return input == own || ownEnded },
		Push: func(b *batch.Batch) {
			positions := batch.Values[int](&b.Keys)
			if c.Input() == own {
				k.add(b.Values.Slice(k.count(b), b.Len()))
				k.next = positions[len(positions)-1] + 1
			}
			for i := 0; c.Input() != own && k.open.Len() > 0 && i < len(positions); i++ {
				if positions[i] == k.next {
					k.add(b.Values.Slice(i, i+1))
					k.next++
				}
			}
			k.flush()
		},
		InputEnd: func(int) { ownEnded = true },
		End: func() {
			if k.open.Len() > 0 {
				k.close()
			}
			k.flush()
		},
	}
}

type batcher struct {
	strays
	c            *flow.Context
	open, slices batch.Column
	next         int // the position that the open slice takes next
}

func (k *batcher) add(values batch.Column) {
	for values.Len() > 0 {
		n := min(values.Len(), k.size-k.open.Len())
		k.open.Append(values.Slice(0, n))
		values = values.Slice(n, values.Len())
		if k.open.Len() == k.size {
			k.close()
		}
	}
}

func (k *batcher) close() {
	whole := k.open.Slice(0, k.open.Len())
	appendValue(&k.slices, whole.Reflect())
	k.open = batch.NewColumn(k.open.Type())
}

func (k *batcher) flush() {
	k.c.Derive(k.slices, nil)
	k.slices.Truncate(0)
}

func appendValue(column *batch.Column, value reflect.Value) {
	column.Extend(1)
	column.Reflect().Index(column.Len() - 1).Set(value)
}
