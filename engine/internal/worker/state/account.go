package state

import (
	"fmt"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

// An Account is the part of a budget that one of an operator's tables takes. One goroutine uses it at a time.
type Account struct {
	budget *Budget
	owner  string
	bytes  int64

	separated batch.Batch
}

// NewAccount takes the name by which the user knows the operator.
func (b *Budget) NewAccount(owner string) *Account { return &Account{budget: b, owner: owner} }

// leastSpilled is the size up to which moving a table could gain nothing.
const leastSpilled = 4 << 10

// MustSpill takes the table's size, and reports whether it should make room. Of the tables that
// together take too much, those do that have more than an equal part of what buffers leave.
func (a *Account) MustSpill(size func() int64) bool {
	b := a.budget
	return a.exceeds(size, func() bool {
		room := b.room.Load()
		return b.held.Load()+b.buffered.Load() > room && a.bytes > max(leastSpilled, room/2/max(1, b.holders.Load()))
	})
}

// Require is MustSpill for a table that cannot. Such tables may take the host's whole budget.
// The error ends with why, which follows "because".
func (a *Account) Require(size func() int64, why string) error {
	b := a.budget
	isOverShare := func() bool { return b.held.Load() > b.host.Load() && a.bytes*b.holders.Load() >= b.held.Load() }
	if !a.exceeds(size, isOverShare) {
		return nil
	}
	return fmt.Errorf("it needs more than the memory budget of %v, which %%memory can raise; "+
		"it cannot spill to disk because %s",
		Size(b.host.Load()), why)
}

// exceeds measures again before it says yes, since one large value among the few sampled can mislead.
func (a *Account) exceeds(size func() int64, tooLarge func() bool) bool {
	const measurements = 3
	for range measurements {
		a.set(size())
		if !tooLarge() {
			return false
		}
	}
	return true
}

// set passes over small changes, since all replicas share the budget's counters.
func (a *Account) set(bytes int64) {
	if max(bytes-a.bytes, a.bytes-bytes) <= a.bytes/32 {
		return
	}
	if a.bytes == 0 {
		a.budget.holders.Add(1)
	} else if bytes == 0 {
		a.budget.holders.Add(-1)
	}
	a.budget.held.Add(bytes - a.bytes)
	a.bytes = bytes
}

// HasRoom reports whether buffers could keep that many more bytes in memory.
func (a *Account) HasRoom(bytes int64) bool { return a.budget.HasRoom(bytes) }

// Hold takes the size of a table that neither grows nor can make room.
func (a *Account) Hold(bytes int64) { a.set(bytes) }

// Release says that the table has given its memory back.
func (a *Account) Release() { a.set(0) }
