package operator

import (
	"cmp"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// A join whose built side does not fit divides both sides by key, and joins each pair of parts as it would the whole.

func (j *join) whyPinned() string {
	switch {
	case j.c.Leeway().Ordered:
		return "BroadcastRight keeps the left stream's order; leave that option out, or add SortMerge"
	case (j.Endless[left] || j.Endless[right]) && !j.SortMerge:
		return "its results cannot wait for the end of a live stream; if they can, add the option SortMerge"
	}
	return ""
}

func (j *join) bytes() int64 { return j.tables[left].Bytes() + j.tables[right].Bytes() }

func (j *join) makeRoom() {
	if j.pinned != "" || j.level == state.Levels || j.tables[j.built].Index.Len() == 1 {
		j.c.At = flow.None
		j.c.Check(j.account.Require(j.bytes,
			cmp.Or(j.pinned, "the side that it holds has too many elements with one key")))
		return
	}
	if j.account.MustSpill(j.bytes) {
		j.parts = new([2]*state.Partitions)
		for side := range j.parts {
			j.parts[side] = j.account.NewPartitions(j.c.InputShape(side), j.level)
		}
		built := &j.tables[j.built]
		built.Evict(j.c.BatchSize(), j.parts[j.built].Add)
		built.matched = nil
		j.account.Release()
	}
}

// joinParts follows the end of both sides. It leaves the parts of a side that is kept, for the next round.
func (j *join) joinParts() {
	parts, built, probing := j.parts, j.built, other(j.built)
	kept := j.tables[built].kept && j.level == 0
	j.parts = nil
	j.level++
	for part := range state.Parts {
		j.tables[built].ended, j.tables[probing].ended = false, false
		for _, side := range [...]int{built, probing} {
			buffer := parts[side].Part(part)
			read := buffer.Drain
			if side == built && kept {
				read = buffer.Each
			}
			read(func(b *batch.Batch) {
				j.c.Attend()
				j.push(side, b)
			})
			j.endInput(side)
		}
		j.tables[built].reset()
	}
	j.level--
	if kept {
		j.parts = parts
	}
}
