package operator

import (
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// MiniBatches starts a loop's body. It takes numbered elements once, and deals them into as many
// shares as its parameter says. Each round gets the next share, and touches no other.
func MiniBatches(c *flow.Context) flow.Operator {
	m := &miniBatches{c: c, count: flow.Params[int](c), shares: map[int]*miniBatch{}, scratch: c.Shape().New()}
	return flow.Operator{
		Keeps: func(int) bool { return true },
		Push:  m.deal,
		End:   m.emit,
		Leave: func() {
			for _, share := range m.shares {
				share.full.Clear()
			}
			clear(m.shares)
		},
	}
}

type miniBatches struct {
	c       *flow.Context
	count   int
	shares  map[int]*miniBatch
	scratch *batch.Batch
}

// A miniBatch has full batches, and then the rest of its elements.
type miniBatch struct {
	full *state.Buffer
	rest *batch.Batch
}

func (m *miniBatches) deal(b *batch.Batch) {
	for i, position := range batch.Values[int](&b.Keys) {
		share := m.shares[position%m.count]
		if share == nil {
			share = &miniBatch{m.c.NewBuffer(m.c.Shape()), m.c.Shape().Empty()}
			m.shares[position%m.count] = share
		}
		share.rest.Values.Append(b.Values.Slice(i, i+1))
		if share.rest.Len() == m.c.BatchSize() {
			share.full.AddCopy(share.rest)
			share.rest.Reset()
		}
	}
}

func (m *miniBatches) emit() {
	share := m.shares[(m.c.Round()-1)%m.count]
	if share == nil {
		return
	}
	for i := range share.full.Len() {
		b, _ := share.full.Peek(i)
		m.lend(b)
	}
	m.lend(share.rest)
}

// lend emits elements that later rounds need unchanged.
func (m *miniBatches) lend(b *batch.Batch) {
	if m.c.OutputWritten() {
		m.scratch.CopyOf(b)
		b = m.scratch
	}
	m.c.Emit(b)
}
