package state

import (
	"runtime/metrics"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

// A string is often a small part of a line or a page, and keeps all of that alive. Sizes count only the part,
// so a few of a file's rows could hold on to all of it. Copying prevents that. It takes time, and so waits
// until memory is short.

// packedBytes is how much memory copied strings share.
const packedBytes = 4 << 10

// isTight reports whether the process's heap has ever outgrown the room for state.
func (b *Budget) isTight() bool {
	if b.tight.Load() {
		return true
	}
	const callsPerLook = 8 // looking takes a lock
	if b.asked.Add(1)%callsPerLook != 1 {
		return false
	}
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	if heap[0].Value.Uint64() > uint64(b.room.Load()) {
		b.tight.Store(true)
	}
	return b.tight.Load()
}

func (b *Budget) pack(c *batch.Column, start int) {
	if start < c.Len() && c.Type().HasStrings() && b.isTight() {
		c.CopyStrings(start, packedBytes)
	}
}

// Pack makes the values from start on, which the caller is going to keep together, hold no more than they count for.
func (a *Account) Pack(c *batch.Column, start int) { a.budget.pack(c, start) }

// PackKeys is Pack for the keys of an index, from a slot on.
func (a *Account) PackKeys(x *Index, start int) {
	if x.kind != stringKeys { // those are always copied
		a.Pack(&x.keys, start)
	}
}

// Separate is Pack for a batch of which the caller may keep any few values.
// It returns b, or a copy that lasts until the next call.
func (a *Account) Separate(b *batch.Batch) *batch.Batch {
	if !b.Values.Type().HasStrings() || !a.budget.isTight() {
		return b
	}
	if a.separated.Values.Type() != b.Values.Type() {
		a.separated.Values = batch.NewColumn(b.Values.Type())
	}
	a.separated.Keys, a.separated.Stamps = b.Keys, b.Stamps
	a.separated.Values.Truncate(0)
	a.separated.Values.Append(b.Values)
	a.separated.Values.CopyStrings(0, 0)
	return &a.separated
}
