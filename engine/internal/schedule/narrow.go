package schedule

import (
	"slices"

	"github.com/renoir-go/renoir/engine/internal/op"
)

// keptFields returns the fields that a step's batches are to hold, if it is op.Narrow or only sorts what that has
// emitted. It leaves out only those that a source has, since a failure knows not to show these.
func (s *Schedule) keptFields(t *step) (kept []int) {
	if t.Operator == op.Reorder {
		return s.keptFields(s.step(t.Inputs[0].From))
	}
	if t.Operator != op.Narrow {
		return nil
	}
	unread := s.unreadFields()[s.typeID(t.Value)]
	if len(unread) == 0 {
		return nil
	}
	size := uintptr(0)
	for field := range t.Value.NumField() {
		if !slices.Contains(unread, field) || s.isRead(t, field, map[*step]bool{}) {
			kept, size = append(kept, field), size+t.Value.Field(field).Type.Size()
		}
	}
	if 3*size > 2*t.Value.Size() { // not worth two copies
		return nil
	}
	if kept == nil { // only the keys matter
		return []int{0}
	}
	return kept
}
