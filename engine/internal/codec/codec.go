package codec

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"
)

// A Codec encodes and decodes the values of one type, held as E. It is safe
// for concurrent use.
type Codec[E any] struct {
	plan  *plan
	boxed bool
	types Types
}

// For returns the codec for type t. E is t itself, or any. Named types inside
// interface values are looked up in types, which may be nil.
func For[E any](t reflect.Type, types Types) Codec[E] {
	p, boxed := isBoxed[E](t)
	return Codec[E]{p, boxed, types}
}

// AppendBatch appends the encoding of batch to dst.
func (c Codec[E]) AppendBatch(dst []byte, batch []E) ([]byte, error) {
	return encodeBatch(dst, span{unsafe.Pointer(unsafe.SliceData(batch)), c.plan, len(batch)}, c.boxed, c.types)
}

// DecodeBatch appends the batch at the start of src to dst, and returns the
// bytes after it. The elements do not refer to src.
func (c Codec[E]) DecodeBatch(dst []E, src []byte) (batch []E, rest []byte, err error) {
	batch = dst
	rest, err = decodeBatch(src, c.plan, c.boxed, c.types, func(count int) unsafe.Pointer {
		batch = slices.Grow(dst, count)[:len(dst)+count]
		if c.boxed || c.plan.kind != kindFlat {
			clear(batch[len(dst):])
		}
		return unsafe.Pointer(unsafe.SliceData(batch[len(dst):]))
	})
	if err != nil {
		return dst, nil, err
	}
	return batch, rest, nil
}

// Append appends the encoding of v to dst.
func (c Codec[E]) Append(dst []byte, v E) ([]byte, error) { return c.AppendBatch(dst, []E{v}) }

// Decode reads the value that Append wrote at the start of src.
func (c Codec[E]) Decode(src []byte) (v E, rest []byte, err error) {
	batch, rest, err := c.DecodeBatch(nil, src)
	if err != nil {
		return v, nil, err
	}
	if len(batch) != 1 {
		return v, nil, errDamaged
	}
	return batch[0], rest, nil
}

// The work is done outside the generic methods, so that each type a job uses
// adds little to its build.

func encodeBatch(dst []byte, batch span, boxed bool, types Types) (out []byte, err error) {
	out = dst
	defer catch(&err)
	e := encoder{out: dst, hooks: Hooks{Types: types}}
	e.number(batch.count)
	p := batch.elem
	switch {
	case boxed:
		values := unsafe.Slice((*any)(batch.start), batch.count)
		for i := range values {
			if reflect.TypeOf(values[i]) != p.typ {
				return dst, fmt.Errorf("a stream of %s holds a %T", typeName(p.typ), values[i])
			}
			e.element(p, p.unbox(unsafe.Pointer(&values[i])))
		}
	case p.inert:
		e.values(batch)
	default:
		for i := range batch.count {
			e.element(p, p.index(batch.start, i))
		}
	}
	return e.out, nil
}

func decodeBatch(src []byte, p *plan, boxed bool, types Types, grow func(count int) unsafe.Pointer) (rest []byte, err error) {
	defer catch(&err)
	d := newDecoder(src, Hooks{Types: types})
	count := d.number()
	d.claim(count, p.minBytes)
	start := grow(count)
	switch {
	case boxed:
		values := unsafe.Slice((*any)(start), count)
		for i := range values {
			at := p.alloc(1)
			d.element(p, at)
			values[i] = p.box(at)
		}
	case p.inert:
		d.values(span{start, p, count})
	default:
		for i := range count {
			d.element(p, p.index(start, i))
		}
	}
	return d.in, nil
}
