package operator

import (
	"math"
	"math/bits"
	"reflect"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/leaf/renoir"
)

// RangeParams gives Range's first element and their number.
type RangeParams struct {
	First int
	Count uint64
}

// Share returns the contiguous part of 0..count-1 that falls to a replica.
func Share(r renoir.Replica, count uint64) (lo, hi uint64) {
	boundary := func(index int) uint64 {
		upper, lower := bits.Mul64(count, uint64(index))
		quotient, _ := bits.Div64(upper, lower, uint64(r.Count))
		return quotient
	}
	return boundary(r.Index), boundary(r.Index + 1)
}

// Range emits consecutive integers.
func Range(c *flow.Context) flow.Operator {
	params := flow.Params[RangeParams](c)
	lo, hi := Share(c.Replica(), params.Count)
	var values []int
	return flow.Operator{Run: func() {
		for next := lo; ; next += uint64(len(values)) {
			c.Progress(int64(min(next-lo, math.MaxInt32<<16)), int64(min(hi-lo, math.MaxInt32<<16)))
			if next == hi {
				return
			}
			values = batch.Resize(values, int(min(hi-next, uint64(c.BatchSize()))))
			for i := range values {
				values[i] = params.First + int(next) + i
			}
			c.Derive(batch.ColumnOf(c.Shape().Value, values), nil)
		}
	}}
}

// Slice returns a source, for the session, of a slice's own elements.
// If they may point to captured objects, originals has shallow copies of the user's, and is otherwise zero.
func Slice(slice, originals reflect.Value) flow.Constructor {
	return func(c *flow.Context) flow.Operator {
		all := batch.Wrap(c.Shape().Value, slice)
		relinked := batch.NewColumn(all.Type())
		first, end := Share(c.Replica(), uint64(all.Len()))
		lo, hi := int(first), int(end)
		return flow.Operator{Run: func() {
			c.Progress(0, int64(hi-lo))
			for next := lo; next < hi; {
				n := min(hi-next, c.BatchSize())
				values := all.Slice(next, next+n)
				if originals.IsValid() {
					relinked.Truncate(0)
					relinked.Append(values)
					c.Relink(relinked, batch.Wrap(all.Type(), originals.Slice(next, next+n)))
					values = relinked
				}
				c.Derive(values, nil)
				next += n
				c.Progress(int64(next-lo), int64(hi-lo))
			}
		}}
	}
}

// Generate emits what its closure does.
func Generate[T any](c *flow.Context) flow.Operator {
	generate := flow.Closure[func(renoir.Replica, func(T))](c, 0)
	emit := flow.NewEmitter[T](c).Copying()
	var turn emitTurn
	return flow.Operator{Run: func() {
		turn.allow(true)
		defer turn.allow(false)
		defer c.DrainIfSilent(&turn)()
		generate(c.Replica(), func(value T) {
			defer turn.Unlock()
			turn.take(c)
			emit(value)
		})
	}}
}

// An emitTurn lets the goroutines that a closure starts emit, one at a time, until it returns.
type emitTurn struct {
	sync.Mutex
	allowed bool
}

func (t *emitTurn) allow(allowed bool) {
	t.Lock()
	defer t.Unlock()
	t.allowed = allowed
}

func (t *emitTurn) take(c *flow.Context) {
	t.Lock()
	if !t.allowed {
		c.Refuse("its function called emit after it had returned; it must wait for the goroutines that it starts")
	}
}

// Empty emits nothing.
func Empty(c *flow.Context) flow.Operator {
	c.Progress(0, 0)
	return flow.Operator{}
}
