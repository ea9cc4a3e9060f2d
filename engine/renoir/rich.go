package renoir

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/signature"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// RichMap is Map for a func(*A, T) U with a state, which starts as a copy of init on each replica.
// If init is nil or zero, the state may hold what elements cannot, such as a *rand.Rand.
// For one state over the whole stream in its order, call it after Limit, SortedBy or Seq, which have one replica.
//
//	runningTotal := func(sum *int, n int) int { *sum += n; return *sum }
//	renoir.Range(1, 4).SortedBy(cmp.Compare[int]).RichMap(0, runningTotal) // 1 3 6
func (s *Stream) RichMap(init, f any) *Stream {
	c := s.call("RichMap")
	fn, _ := c.function(f, "func(*A, T) U")
	return c.rich(op.RichMap, init, fn)
}

// RichFilterMap is FilterMap for a func(*A, T) (U, bool) with a state, which starts as a copy of init on each replica.
//
//	readings.RichFilterMap(0, func(highest *int, n int) (int, bool) {
//		record := n > *highest
//		*highest = max(*highest, n)
//		return n, record
//	})
func (s *Stream) RichFilterMap(init, f any) *Stream {
	c := s.call("RichFilterMap")
	fn, _ := c.function(f, "func(*A, T) (U, bool)")
	return c.rich(op.RichFilterMap, init, fn)
}

// RichFlatMap is FlatMap for a func(*A, T) []U or a func(state *A, x T, emit func(U)),
// with a state that starts as a copy of init on each replica.
//
//	readings.RichFlatMap(0, func(last *int, n int, emit func(int)) {
//		for ; *last < n; *last++ {
//			emit(*last)
//		}
//	})
func (s *Stream) RichFlatMap(init, f any) *Stream {
	c := s.call("RichFlatMap")
	fn, form := c.function(f, "func(*A, T) []U", "func(*A, T, func(U))")
	return c.rich([]*op.Operator{op.RichFlatMap, op.RichFlatMapEmit}[form], init, fn)
}

func (c *call) rich(operator *op.Operator, init any, fn reflect.Value) *Stream {
	c.types["P"] = fn.Type().In(0)
	n := c.applying(fn, c.in, operator, "P", "T", "U")
	n.Inits = c.privateState(init)
	return newStream(c.lasting(n))
}

// privateState returns the Inits of a node whose state, an A, never leaves its
// replica. So that may be of a type which cannot be copied, if it starts from zero.
func (c *call) privateState(init any) []reflect.Value {
	t := c.types["A"]
	if value, ok := signature.Convert(init, t); (init == nil || ok && value.IsZero()) && codec.CheckElement(t) != nil {
		return nil
	}
	return []reflect.Value{c.initial(init, "A")}
}
