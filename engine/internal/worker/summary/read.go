package summary

import (
	"math"
	"reflect"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// cells are the addresses of one value for each element of a batch: at even steps, or else in a list.
type cells struct {
	count          int
	first          unsafe.Pointer
	stride, offset uintptr
	list           []unsafe.Pointer // with nil for a missing value
}

func cellsOf(column *batch.Column) cells {
	return cells{count: column.Len(), first: column.Pointer(0), stride: column.Type().Size()}
}

// at returns nil for a missing value.
func (c *cells) at(i int) unsafe.Pointer {
	if c.list == nil {
		return unsafe.Add(c.first, uintptr(i)*c.stride+c.offset)
	}
	if c.list[i] == nil {
		return nil
	}
	return unsafe.Add(c.list[i], c.offset)
}

// steps is for at least one cell, with no list.
func (c *cells) steps() (first unsafe.Pointer, stride uintptr) {
	return unsafe.Add(c.first, c.offset), c.stride
}

func nth[T any](first unsafe.Pointer, stride uintptr, i int32) *T {
	return (*T)(unsafe.Add(first, uintptr(i)*stride))
}

// A reader finds what a path leads to, a batch at a time.
type reader struct {
	typ  reflect.Type
	hops []func(cells) cells
}

func newReader(c *flow.Context, path Path) *reader {
	r := &reader{typ: c.InputShape(0).Value.Real}
	r.followPointers()
	for _, step := range path {
		switch {
		case step.Getter != "":
			r.get(getters[r.typ][step.Getter])
		case step.Call:
			r.call(c, step.Index)
		default:
			field := r.typ.Field(step.Index)
			r.typ = field.Type
			r.hops = append(r.hops, func(from cells) cells {
				from.offset += field.Offset
				return from
			})
		}
		r.followPointers()
	}
	return r
}

// then adds a hop that replaces each value that is not missing.
func (r *reader) then(next func(i int, at unsafe.Pointer) unsafe.Pointer) {
	var list []unsafe.Pointer
	r.hops = append(r.hops, func(from cells) cells {
		list = batch.Resize(list, from.count)
		for i := range list {
			list[i] = from.at(i)
			if list[i] != nil {
				list[i] = next(i, list[i])
			}
		}
		return cells{count: from.count, list: list}
	})
}

func (r *reader) followPointers() {
	for r.typ.Kind() == reflect.Pointer {
		r.typ = r.typ.Elem()
		r.then(func(_ int, at unsafe.Pointer) unsafe.Pointer { return *(*unsafe.Pointer)(at) })
	}
}

// makeRoom adds a hop that gives each element a place for a method's result, of type t.
func (r *reader) makeRoom(t reflect.Type) *batch.Column {
	r.typ = t
	results := batch.NewColumn(batch.TypeOf(t))
	r.hops = append(r.hops, func(from cells) cells {
		results.Truncate(0)
		results.Extend(from.count)
		return from
	})
	return &results
}

func (r *reader) get(g getter) {
	results := r.makeRoom(g.result)
	r.then(func(i int, at unsafe.Pointer) unsafe.Pointer {
		g.get(results.Pointer(i), at)
		return results.Pointer(i)
	})
}

func (r *reader) call(c *flow.Context, closure int) {
	method, signature, receiver := c.Reflected(closure), c.ClosureType(closure), r.typ
	if receiver.Kind() == reflect.Interface {
		r.skipNil()
	}
	results := r.makeRoom(signature.Out(0))
	arguments := make([]reflect.Value, 1)
	r.then(func(i int, at unsafe.Pointer) unsafe.Pointer {
		c.At, arguments[0] = i, reflect.NewAt(receiver, at).Elem()
		if signature.In(0) != receiver { // it takes a pointer, and the batch must not change
			own := reflect.New(receiver)
			own.Elem().Set(arguments[0])
			arguments[0] = own
		}
		results.Reflect().Index(i).Set(method(arguments)[0])
		return results.Pointer(i)
	})
}

// skipNil is for an interface, a slice or a map, whose first word is zero only if it is nil.
func (r *reader) skipNil() {
	r.then(func(_ int, at unsafe.Pointer) unsafe.Pointer {
		if *(*unsafe.Pointer)(at) == nil {
			return nil
		}
		return at
	})
}

// skipping makes NaN, and a nil that is not a pointer, count as missing too.
func (r *reader) skipping() *reader {
	var missing func(at unsafe.Pointer) bool
	switch r.typ.Kind() {
	case reflect.Float64:
		missing = func(at unsafe.Pointer) bool { return math.IsNaN(*(*float64)(at)) }
	case reflect.Float32:
		missing = func(at unsafe.Pointer) bool { return math.IsNaN(float64(*(*float32)(at))) }
	case reflect.Slice, reflect.Map:
		r.skipNil()
		return r
	case reflect.Interface:
		missing = func(at unsafe.Pointer) bool {
			held := reflect.NewAt(r.typ, at).Elem().Elem()
			return !held.IsValid() || held.CanFloat() && math.IsNaN(held.Float())
		}
	default:
		return r
	}
	r.then(func(_ int, at unsafe.Pointer) unsafe.Pointer {
		if missing(at) {
			return nil
		}
		return at
	})
	return r
}

// read returns cells that are valid until the next call.
func (r *reader) read(b *batch.Batch) cells {
	found := cellsOf(&b.Values)
	for _, hop := range r.hops {
		found = hop(found)
	}
	return found
}

// numbers are those of a batch that are not missing, each with its element's slot. A bool is 0 or 1.
type numbers[N int64 | float64] struct {
	*reader
	slots  []int32
	values []N
}

func (n *numbers[N]) load(b *batch.Batch, slots []int32) {
	n.slots, n.values = batch.Resize(n.slots, len(slots)), batch.Resize(n.values, len(slots))
	switch found := n.read(b); n.typ.Kind() {
	case reflect.Float64:
		convert[float64](n, found, slots)
	case reflect.Float32:
		convert[float32](n, found, slots)
	case reflect.Int, reflect.Int64:
		convert[int64](n, found, slots)
	case reflect.Int32:
		convert[int32](n, found, slots)
	case reflect.Int16:
		convert[int16](n, found, slots)
	case reflect.Int8:
		convert[int8](n, found, slots)
	case reflect.Bool, reflect.Uint8:
		convert[uint8](n, found, slots)
	case reflect.Uint16:
		convert[uint16](n, found, slots)
	case reflect.Uint32:
		convert[uint32](n, found, slots)
	default:
		convert[uint64](n, found, slots)
	}
}

type realNumber interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

func convert[From realNumber, N int64 | float64](n *numbers[N], from cells, slots []int32) {
	if from.list == nil && convertAll[From](n.values, from) {
		copy(n.slots, slots)
		return
	}
	kept, values, count := n.slots, n.values, 0
	for i, slot := range slots {
		at := (*From)(from.at(i))
		if at == nil {
			continue
		}
		if x := *at; x == x { // it is not NaN
			kept[count], values[count] = slot, N(x)
			count++
		}
	}
	n.slots, n.values = kept[:count], values[:count]
}

// convertAll is the quick way for values at even steps. It gives up at a NaN.
func convertAll[From realNumber, N int64 | float64](values []N, from cells) bool {
	first, stride := from.steps()
	for i := range values {
		x := *nth[From](first, stride, int32(i))
		if x != x {
			return false
		}
		values[i] = N(x)
	}
	return true
}

// A copier assigns one value of a type to another.
type copier func(to, from unsafe.Pointer)

func copierOf(t reflect.Type) copier {
	switch kind := t.Kind(); {
	case kind == reflect.String:
		return copyAs[string]
	case kind == reflect.Int || kind == reflect.Int64 || kind == reflect.Float64:
		return copyAs[uint64]
	case t == reflect.TypeFor[time.Time]():
		return copyAs[time.Time]
	}
	return func(to, from unsafe.Pointer) { reflect.NewAt(t, to).Elem().Set(reflect.NewAt(t, from).Elem()) }
}

func copyAs[T any](to, from unsafe.Pointer) { *(*T)(to) = *(*T)(from) }
