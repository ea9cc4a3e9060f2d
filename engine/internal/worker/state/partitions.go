package state

import "github.com/renoir-go/renoir/engine/internal/worker/batch"

// Partitions divides a keyed stream by its keys' hashes, so that each part's table fits where the whole one did not.
// A part keeps its elements' order. One that is still too large is divided again, at the next level.
type Partitions struct {
	level   int
	parts   [Parts]*Buffer
	pending [Parts]*batch.Batch
	picks   [Parts][]int32
	hashes  []uint64
}

const (
	// Parts is the number of parts at each level.
	Parts = 64
	// Levels divide any data that a disk can hold. What is too large after them lies under a few keys.
	Levels = 4

	pendingBytes, pendingElements = 32 << 10, 1024
	// PendingBytes is more than partitions hold outside their buffers.
	PendingBytes = 4 * Parts * pendingBytes
)

// NewPartitions returns empty partitions, at a level from 0.
func (a *Account) NewPartitions(shape *batch.Shape, level int) *Partitions {
	p, first := &Partitions{level: level}, a.budget.NewBuffer(shape, a.owner)
	for i := range p.parts {
		p.parts[i] = first.sibling()
	}
	return p
}

// Add takes shallow copies of a batch's elements.
func (p *Partitions) Add(b *batch.Batch) {
	p.hashes = b.Keys.Hashes(p.hashes)
	for i, hash := range p.hashes {
		part := hash >> (58 - 6*p.level) % Parts // exchanges go by the lowest bits
		p.picks[part] = append(p.picks[part], int32(i))
	}
	full := ElementsIn(pendingBytes, b, pendingElements)
	for part, picks := range p.picks {
		if len(picks) == 0 {
			continue
		}
		if p.pending[part] == nil {
			p.pending[part] = p.parts[part].shape.New()
		}
		if p.pending[part].Len()+len(picks) > full {
			p.pending[part] = p.Part(part).shape.New()
		}
		p.pending[part].Gather(b, picks)
		p.picks[part] = picks[:0]
	}
}

// Part returns one part's elements so far.
func (p *Partitions) Part(i int) *Buffer {
	if b := p.pending[i]; b != nil && b.Len() > 0 {
		p.parts[i].Add(b)
	}
	p.pending[i] = nil
	return p.parts[i]
}

// Clear empties all parts.
func (p *Partitions) Clear() {
	for i, part := range p.parts {
		p.pending[i] = nil
		part.Clear()
	}
}
