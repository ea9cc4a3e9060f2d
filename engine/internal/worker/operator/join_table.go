package operator

import "github.com/renoir-go/renoir/engine/internal/worker/batch"

// chains links the rows that have the same key, in the order in which they came.
type chains struct {
	index       *batch.Index
	first, last []int32 // by slot
	next        []int32 // by row, or batch.Missing
}

// link adds a row for each key, and returns their slots.
func (t *chains) link(keys *batch.Column) []int32 {
	slots := t.index.Insert(keys)
	t.first, t.last = batch.Reserve(t.first, t.index.Len()), batch.Reserve(t.last, t.index.Len())
	t.next = batch.Reserve(t.next, len(t.next)+len(slots))
	for _, slot := range slots {
		row := int32(len(t.next))
		t.next = append(t.next, batch.Missing)
		if int(slot) == len(t.first) {
			t.first, t.last = append(t.first, row), append(t.last, row)
		} else {
			t.next[t.last[slot]], t.last[slot] = row, row
		}
	}
	return slots
}

func (t *chains) reset() {
	t.index.Reset()
	t.first, t.last, t.next = t.first[:0], t.last[:0], t.next[:0]
}

// A joinTable holds the rows of one side that may still find partners.
//
// While rows come and are looked up in turn, chains lead to each key's. A side that is stored whole
// before the first look-up is sorted by slot instead: following a chain costs a cache miss for each row.
type joinTable struct {
	chains
	rows batch.Batch
	// whole says that the table is sorted when its side ends. Until then, unsorted has each row's slot.
	whole    bool
	unsorted []int32
	// starts has the first row of each slot and one more, unless each slot has only the row of its own number.
	starts []int32

	// matched goes by slot, if the side keeps its unmatched rows.
	matched []bool
	ended   bool
	// kept says that the side is the same in each of a loop's rounds, and is stored in the first.
	kept bool
}

// add returns the slots of the batch's keys.
func (t *joinTable) add(b *batch.Batch) []int32 {
	if t.rows.Values.Append(b.Values); !t.whole {
		return t.link(&b.Keys)
	}
	slots := t.index.Insert(&b.Keys)
	t.unsorted = append(batch.Reserve(t.unsorted, t.rows.Len()), slots...)
	return slots
}

// unique reports whether each key's only row has the number of its slot.
func (t *joinTable) unique() bool { return t.rows.Len() == t.index.Len() }

// sort keeps the order of each key's rows.
func (t *joinTable) sort() {
	if t.unique() {
		return
	}
	t.starts = batch.Resize(t.starts, t.index.Len()+1)
	clear(t.starts)
	for _, slot := range t.unsorted {
		t.starts[slot]++
	}
	for slot := range t.index.Len() {
		t.starts[slot+1] += t.starts[slot]
	}
	// Each entry is now the end of its slot's rows, and is counted down to their start.
	order := make([]int32, len(t.unsorted))
	for row := len(order) - 1; row >= 0; row-- {
		start := &t.starts[t.unsorted[row]]
		*start--
		order[*start] = int32(row)
	}
	sorted := batch.NewColumn(t.rows.Values.Type())
	sorted.Gather(&t.rows.Values, order)
	t.rows.Values, t.unsorted = sorted, nil
}

// firstRow and nextRow walk through a slot's rows, up to batch.Missing.
func (t *joinTable) firstRow(slot int32) int32 {
	switch {
	case t.unique():
		return slot
	case t.whole:
		return t.starts[slot]
	}
	return t.first[slot]
}

func (t *joinTable) nextRow(slot, row int32) int32 {
	switch {
	case !t.whole:
		return t.next[row]
	case !t.unique() && row+1 < t.starts[slot+1]:
		return row + 1
	}
	return batch.Missing
}

func (t *joinTable) clear() {
	t.reset()
	t.rows.Reset()
	t.unsorted, t.matched = t.unsorted[:0], t.matched[:0]
}
