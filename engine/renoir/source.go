package renoir

import (
	"math"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
)

// Range returns the integers from lo up to, but not including, hi. Each replica takes a contiguous share.
//
//	renoir.Range(0, 5) // 0 1 2 3 4
func Range(lo, hi int) *Stream {
	params := operator.RangeParams{First: lo}
	if hi > lo {
		params.Count = uint64(hi) - uint64(lo)
	}
	n := newCall("Range").source(op.Range, reflect.TypeFor[int]())
	n.Params, n.Size = flow.Encode(params), int64(min(params.Count, math.MaxInt64))
	return newStream(n)
}

// Slice returns the elements of a slice or an array, as they are at the call. Each replica takes a contiguous share.
//
//	renoir.Slice([]string{"to", "be"})
func Slice(xs any) *Stream {
	c := newCall("Slice")
	given := reflect.ValueOf(xs)
	if given.Kind() != reflect.Slice && given.Kind() != reflect.Array {
		c.refuse("takes a slice; this is %s", c.describe(xs))
	}
	c.types["T"] = given.Type().Elem()
	n := c.source(nil, c.element("T"))
	own := reflect.MakeSlice(reflect.SliceOf(n.Value), given.Len(), given.Len())
	reflect.Copy(own, given)
	var originals reflect.Value
	if capture.MayPoint(n.Value) {
		originals = reflect.AppendSlice(reflect.Zero(own.Type()), own)
	}
	codec.TypeOf(n.Value).Detach(own.UnsafePointer(), own.Len())
	n.Local, n.Holds, n.Size, n.Aliases = operator.Slice(own, originals), []reflect.Value{own}, int64(own.Len()), true
	return newStream(n)
}

// Generate returns what each replica emits from a func(r Replica, emit func(T)).
// The stream's order is that of the replicas. The function may call emit
// from goroutines that it starts, but must wait for them before it returns.
//
//	renoir.Generate(func(r renoir.Replica, emit func(int)) {
//		for n := r.Index; n < 100; n += r.Count {
//			emit(n)
//		}
//	})
func Generate(generate any) *Stream {
	c := newCall("Generate")
	fn, _ := c.function(generate, "func(Replica, func(T))")
	n := c.source(op.Generate, c.element("T"), "T")
	n.Funcs = []reflect.Value{fn}
	return newStream(n)
}
