package state

import "github.com/renoir-go/renoir/engine/internal/worker/batch"

// Rows holds any number of elements for each key, in the order in which they came.
//
// While rows come and are looked up in turn, chains lead to each key's. Rows that all come before the
// first look-up are sorted by slot instead: following a chain costs a cache miss for each row.
type Rows struct {
	Index *Index
	// Batch has the rows' values. The caller may add their keys and stamps.
	Batch batch.Batch
	// Whole says that Seal comes before the first look-up.
	Whole bool

	first, last []int32 // by slot, unless Whole
	next        []int32 // by row, or Missing

	unsorted []int32 // each row's slot, until Seal
	// starts has the first row of each slot and one more, unless the rows are Unique.
	starts []int32
}

// NewRows returns empty rows for the elements of a keyed stream.
func NewRows(shape *batch.Shape) *Rows {
	return &Rows{Index: NewIndex(shape.Key), Batch: *shape.Empty()}
}

// Add returns the slots of the batch's keys.
func (t *Rows) Add(b *batch.Batch) []int32 {
	t.Batch.Values.Append(b.Values)
	slots := t.Index.Insert(&b.Keys)
	if t.Whole {
		t.unsorted = append(batch.Reserve(t.unsorted, t.Batch.Len()), slots...)
		return slots
	}
	t.first, t.last = batch.Reserve(t.first, t.Index.Len()), batch.Reserve(t.last, t.Index.Len())
	t.next = batch.Reserve(t.next, t.Batch.Len())
	for _, slot := range slots {
		row := int32(len(t.next))
		t.next = append(t.next, Missing)
		if int(slot) == len(t.first) {
			t.first, t.last = append(t.first, row), append(t.last, row)
		} else {
			t.next[t.last[slot]], t.last[slot] = row, row
		}
	}
	return slots
}

// Unique reports whether each key has one row, which then has the number of its slot.
func (t *Rows) Unique() bool { return t.Batch.Len() == t.Index.Len() }

// Seal follows the last Add.
func (t *Rows) Seal() {
	if !t.Whole || t.Unique() {
		return
	}
	order, ends := BySlot(t.unsorted, t.Index.Len())
	t.starts = append(append(t.starts[:0], 0), ends...)
	sorted := batch.NewColumn(t.Batch.Values.Type())
	sorted.Gather(&t.Batch.Values, order)
	t.Batch.Values, t.unsorted = sorted, nil
}

// BySlot sorts the indices of slots, which are less than count, stably by their slot.
// It also returns where each slot's indices end.
func BySlot(slots []int32, count int) (order, ends []int32) {
	ends = make([]int32, count+1) // at first the starts
	for _, slot := range slots {
		ends[slot+1]++
	}
	for slot := range count {
		ends[slot+1] += ends[slot]
	}
	order = make([]int32, len(slots))
	for i, slot := range slots {
		order[ends[slot]] = int32(i)
		ends[slot]++
	}
	return order, ends[:count]
}

// First returns a key's first run of adjacent rows: from row up to end.
func (t *Rows) First(slot int32) (row, end int32) {
	switch {
	case t.Unique():
		return slot, slot + 1
	case t.Whole:
		return t.starts[slot], t.starts[slot+1]
	}
	return t.first[slot], t.first[slot] + 1
}

// Next returns the key's run after the one that starts at a row. It starts at Missing if there is none.
func (t *Rows) Next(after int32) (row, end int32) {
	if t.Whole {
		return Missing, 0
	}
	return t.next[after], t.next[after] + 1
}

// SkipTo leaves a key's rows before one of them out of later look-ups. It is not for Whole rows.
func (t *Rows) SkipTo(slot, row int32) { t.first[slot] = row }

// Bytes estimates the memory that the rows take.
func (t *Rows) Bytes() int64 {
	links := cap(t.first) + cap(t.last) + cap(t.next) + cap(t.unsorted) + cap(t.starts)
	return t.Index.Bytes() + BatchBytes(&t.Batch) + 4*int64(links)
}

// Evict lends out Whole rows with their keys, before Seal, and then frees them.
func (t *Rows) Evict(batchSize int, visit func(*batch.Batch)) {
	keys := t.Index.Keys()
	part := batch.Batch{Keys: batch.NewColumn(keys.Type())}
	for lo := 0; lo < t.Batch.Len(); lo += batchSize {
		hi := min(lo+batchSize, t.Batch.Len())
		part.Values = t.Batch.Values.Slice(lo, hi)
		part.Keys.Truncate(0)
		part.Keys.Gather(&keys, t.unsorted[lo:hi])
		visit(&part)
	}
	t.Index.Free()
	t.Batch.Values, t.unsorted = batch.NewColumn(t.Batch.Values.Type()), nil
}

// Reset forgets the rows.
func (t *Rows) Reset() {
	t.Index.Reset()
	t.Batch.Values.Clear()
	t.Batch.Reset()
	t.first, t.last, t.next, t.unsorted = t.first[:0], t.last[:0], t.next[:0], t.unsorted[:0]
}
