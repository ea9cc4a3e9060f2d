package operator

import (
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// JoinParams describes a join. Its arrays have the left input first.
type JoinParams struct {
	// Unmatched says that the side's rows without a partner are paired with nil.
	Unmatched [2]bool
	Endless   [2]bool
	// SortMerge takes the right side first even if it is endless, so that the join can spill.
	SortMerge bool
}

// Join emits its closure's result for each pair of elements of its two keyed inputs that have equal keys.
// L and R are pointers where the other side keeps its unmatched rows.
func Join[L, R, T any](c *flow.Context) flow.Operator { return joining(c, pairCallOf[L, R, T](c)) }

// A join stores a row for as long as the other side may bring partners for it, and looks up the rows that
// the other side has stored. It takes one side whole before the other if it can, so that only that one is stored.
type join struct {
	JoinParams
	c      *flow.Context
	pairs  *pairer
	tables [2]joinTable
	// built is the side that goes first, or flow.None.
	built int

	account *state.Account
	// pinned, if not empty, says why the join cannot spill.
	pinned string
	// parts holds both sides, if the built one has not fitted at this level.
	parts *[2]*state.Partitions
	level int
}

// A joinTable holds the rows of one side that may still find partners.
type joinTable struct {
	*state.Rows
	// matched goes by slot, if the side keeps its unmatched rows.
	matched []bool
	ended   bool
	// kept says that the side is the same in each of a loop's rounds, and is stored in the first.
	kept bool
}

func (t *joinTable) reset() {
	t.Reset()
	t.matched = t.matched[:0]
}

func joining(c *flow.Context, call pairCall) flow.Operator {
	j := &join{JoinParams: flow.Params[JoinParams](c), c: c, built: right, account: c.NewAccount()}
	j.pairs = newPairer(c, call, [2]bool{j.Unmatched[right], j.Unmatched[left]})
	for side := range j.tables {
		j.tables[side].Rows = state.NewRows(c.InputShape(side))
	}
	switch {
	case c.FromOutside(right):
		j.tables[right].kept = true
	case c.FromOutside(left):
		j.built, j.tables[left].kept = left, true
	case j.SortMerge:
	case j.Endless[right] && j.Endless[left]:
		j.built = flow.None
	case j.Endless[right]:
		j.built = left
	}
	if j.built != flow.None {
		j.tables[j.built].Whole = true
	}
	j.pinned = j.whyPinned()
	return flow.Operator{
		Wants:    func(side int) bool { return j.built == flow.None || side == j.built || j.tables[j.built].ended },
		Keeps:    func(side int) bool { return j.tables[side].kept },
		Push:     func(b *batch.Batch) { j.push(c.Input(), b) },
		InputEnd: j.endInput,
		End: func() {
			for side := range j.tables {
				j.tables[side].ended = j.tables[side].kept
			}
		},
		Leave: func() {
			for side := range j.tables {
				j.tables[side].reset()
				j.tables[side].ended = false
			}
			if j.parts != nil {
				j.parts[j.built].Clear()
				j.parts = nil
			}
		},
	}
}

func (j *join) push(side int, b *batch.Batch) {
	if j.parts != nil {
		j.parts[side].Add(b)
		return
	}
	var partners []int32
	if side != j.built {
		partners = j.probe(side, b, j.tables[other(side)].ended)
	}
	if !j.tables[other(side)].ended {
		j.store(side, b, partners)
		j.makeRoom()
	}
}

// probe pairs a batch with the other side's stored rows, and returns their slots. If complete, no more will be stored.
func (j *join) probe(side int, b *batch.Batch, complete bool) []int32 {
	theirs := &j.tables[other(side)]
	slots := findPartners(theirs.Index, &b.Keys)
	alone, mark := complete && j.Unmatched[side], j.Unmatched[other(side)]
	j.pairs.start(side, b, &theirs.Batch)
	if theirs.Unique() && !mark && !slices.Contains(slots, state.Missing) {
		j.pairs.addEach(side, slots)
		return slots
	}
	for i, slot := range slots {
		if slot == state.Missing {
			if alone {
				j.pairs.add(side, int32(i), state.Missing)
			}
			continue
		}
		if mark {
			theirs.matched[slot] = true
		}
		for row, end := theirs.First(slot); row != state.Missing; row, end = theirs.Next(row) {
			j.pairs.addRun(side, int32(i), row, end)
		}
	}
	j.pairs.flush()
	return slots
}

// findPartners is Find, except that a key which is a nil pointer matches nothing, as in SQL.
func findPartners(index *state.Index, keys *batch.Column) []int32 {
	slots := index.Find(keys)
	if kind := keys.Type().Real.Kind(); kind == reflect.Pointer || kind == reflect.Interface {
		all := keys.Reflect()
		for i := range slots {
			key := all.Index(i)
			if kind == reflect.Interface {
				key = key.Elem()
			}
			if key.Kind() == reflect.Pointer && key.IsNil() {
				slots[i] = state.Missing
			}
		}
	}
	return slots
}

// store takes what probe has returned for the batch, if it was called.
func (j *join) store(side int, b *batch.Batch, partners []int32) {
	t := &j.tables[side]
	rows, keys := t.Batch.Len(), t.Index.Len()
	slots := t.Add(b)
	j.account.Pack(&t.Batch.Values, rows)
	j.account.PackKeys(t.Index, keys)
	if j.Unmatched[side] {
		t.matched = append(t.matched, make([]bool, t.Index.Len()-len(t.matched))...)
		for i, partner := range partners {
			t.matched[slots[i]] = t.matched[slots[i]] || partner != state.Missing
		}
	}
}

func (j *join) endInput(side int) {
	j.tables[side].ended = true
	j.tables[side].Seal()
	if j.parts != nil && side != j.built {
		j.joinParts()
	}
	j.release(other(side))
}

// release emits a side's stored rows that have found no partner, now that none can come.
func (j *join) release(side int) {
	t := &j.tables[side]
	j.pairs.start(side, &t.Batch, &j.tables[other(side)].Batch)
	for slot, matched := range t.matched {
		for row, end := t.First(int32(slot)); !matched && row != state.Missing; row, end = t.Next(row) {
			for own := row; own < end; own++ {
				j.pairs.add(side, own, state.Missing)
			}
		}
	}
	j.pairs.flush()
	clear(t.matched)
	if !t.kept {
		t.reset()
	}
}
