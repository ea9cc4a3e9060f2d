package operator

import (
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// DrawParams picks the elements whose draw, a number from 0 up to 1, is from From up to To.
type DrawParams struct {
	Seed     int64
	From, To float64
}

// ContentParams is for KeyByContent and NumberByContent.
type ContentParams struct {
	// Draws counts the earlier ones: with the same numbers, a second draw by one seed would repeat the first.
	Draws int
	// Inexact says that two jobs may differ in an element's rounding, or in the order of its lists.
	Inexact bool
}

// ranks reports whether elements are told apart by their ranks, which takes all of them.
func ranks(c *flow.Context) bool {
	return flow.Params[ContentParams](c).Inexact && !c.Leeway().Live && !c.Leeway().Exact
}

// KeyByContent gives each element a hash of what it holds as its key.
func KeyByContent(c *flow.Context) flow.Operator {
	t := codec.TypeOf(c.Shape().Value.Real)
	hash := t.HashContent
	switch {
	case ranks(c):
		hash = t.HashOutline
	case c.Leeway().Exact:
		hash = t.HashExactly
	}
	var hashes []uint64
	return keying(c, func(b *batch.Batch) batch.Column {
		hashes = batch.Resize(hashes, b.Len())
		for i := range hashes {
			hashes[i] = hash(b.Values.Pointer(i))
		}
		return batch.ColumnOf(c.Shape().Key, hashes)
	})
}

// NumberByContent stands in for Number where positions differ from run to run. It follows KeyByContent, and
// gives each element a number that depends only on its key and on its turn among those with that key.
func NumberByContent(c *flow.Context) flow.Operator {
	salt := uint64(flow.Params[ContentParams](c).Draws) << 48
	if ranks(c) {
		return numberingByRank(c, salt)
	}
	t := state.NewTable[uint64](c.InputShape(0).Key)
	var numbers []int
	op := keying(c, func(b *batch.Batch) batch.Column {
		slots := t.Insert(&b.Keys)
		hashes, counts := batch.Values[uint64](&b.Keys), state.ValuesOf[uint64](t)
		numbers = batch.Resize(numbers, b.Len())
		for i, slot := range slots {
			numbers[i] = int(hashes[i] + salt + counts[slot])
			counts[slot]++
		}
		return batch.ColumnOf(c.Shape().Key, numbers)
	})
	return streaming(c, t, whyPinned(c), op.Push)
}

// Draw takes numbered elements, and emits those that DrawParams picks. A draw depends on the seed and the number alone.
func Draw(c *flow.Context) flow.Operator { return drawing(c, func() []int { return nil }) }

// DrawEachRound is Draw, but draws anew in each round of the loops around it.
func DrawEachRound(c *flow.Context) flow.Operator { return drawing(c, c.Rounds) }

func drawing(c *flow.Context, rounds func() []int) flow.Operator {
	params, values := flow.Params[DrawParams](c), batch.NewColumn(c.Shape().Value)
	var picks []int32
	return flow.Operator{Push: func(b *batch.Batch) {
		seed := codec.HashInt(uint64(params.Seed))
		for _, round := range rounds() {
			seed = codec.HashInt(seed + uint64(round))
		}
		picks = picks[:0]
		for i, position := range batch.Values[int](&b.Keys) {
			draw := float64(codec.HashInt(seed+uint64(position))>>11) / (1 << 53)
			if params.From <= draw && draw < params.To {
				picks = append(picks, int32(i))
			}
		}
		if len(picks) > 0 {
			values.Truncate(0)
			values.Gather(&b.Values, picks)
			c.Derive(values, picks)
		}
	}}
}
