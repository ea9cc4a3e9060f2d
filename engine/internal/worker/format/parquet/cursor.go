package parquet

import "github.com/renoir-go/renoir/engine/internal/worker/format/parquet/page"

// A cursor goes through the slots of one leaf column, one by one.
type cursor struct {
	page.Cursor
	column      int
	slot, value int     // the next, in the window
	present     []int32 // the memory of presentSlots
}

const windowSize = 1024

// ready reports whether a slot is left.
func (c *cursor) ready() bool { return c.slot < c.Slots || c.Left() > 0 && c.advance(windowSize) }

// advance moves on to a window of at most so many slots.
func (c *cursor) advance(most int) bool {
	c.Next(most)
	c.slot, c.value = 0, 0
	return true
}

// definition returns the next slot's level, which must exist.
func (c *cursor) definition() int32 {
	if c.slot == c.Slots {
		c.advance(windowSize)
	}
	if len(c.Definitions) == 0 {
		return c.MaxDefinition
	}
	return c.Definitions[c.slot]
}

// continues reports whether the next slot is a further entry of the list or map at a repetition level.
func (c *cursor) continues(level int32) bool { return c.ready() && c.Repetitions[c.slot] >= level }

// next passes over a slot, and returns its value if it has one.
func (c *cursor) next() (v value) {
	present := c.definition() >= c.MaxDefinition
	c.slot++
	if !present {
		return v
	}
	c.value++
	if len(c.Texts) > 0 {
		return value{text: c.Texts[c.value-1]}
	}
	return value{word: c.Words[c.value-1]}
}

// skipRows is for a cursor at the start of its chunk.
func (c *cursor) skipRows(rows int64) {
	c.slot, c.value = 0, 0
	if c.MaxRepetition == 0 {
		c.Skip(rows)
		return
	}
	for range rows {
		c.next()
		for c.continues(1) {
			c.next()
		}
	}
}
