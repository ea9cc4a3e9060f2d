package state

import (
	"encoding/binary"
	"math"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

// A field is a number, a string or a time at some offset in an element's key or value.
type field struct {
	column *batch.Column
	// indirect says that the column has pointers, none of them nil, to what has the field.
	indirect bool
	offset   uintptr
	typ      reflect.Type
}

const mostFields = 64

var timeType = reflect.TypeFor[time.Time]()

// appendFields adds the fields that lie within a part of the elements.
func appendFields(fields []field, part field) []field {
	within := func(t reflect.Type, offset uintptr) field {
		return field{part.column, part.indirect, part.offset + offset, t}
	}
	t := part.typ
	switch kind := t.Kind(); {
	case len(fields) == mostFields:
	case t == timeType || kind == reflect.String || reflect.Bool <= kind && kind <= reflect.Float64:
		return append(fields, part)
	case kind == reflect.Struct:
		for f := range t.Fields() {
			fields = appendFields(fields, within(f.Type, f.Offset))
		}
	case kind == reflect.Array:
		for i := range min(t.Len(), mostFields) {
			fields = appendFields(fields, within(t.Elem(), uintptr(i)*t.Elem().Size()))
		}
	}
	return fields
}

func (f *field) at(pick int32) unsafe.Pointer {
	element := f.column.Pointer(int(pick))
	if f.indirect {
		element = *(*unsafe.Pointer)(element)
	}
	return unsafe.Add(element, f.offset)
}

// digits sets numbers that rise with the field, though it may differ where they do not.
func (f *field) digits(picks []int32, numbers []uint64) {
	const sign = 1 << 63
	switch kind := f.typ.Kind(); kind {
	case reflect.String:
		f.textDigits(picks, numbers)
	case reflect.Struct:
		for i, pick := range picks {
			numbers[i] = uint64((*time.Time)(f.at(pick)).UnixNano()) ^ sign
		}
	case reflect.Float32:
		for i, pick := range picks {
			numbers[i] = floatDigits(float64(*(*float32)(f.at(pick))))
		}
	case reflect.Float64:
		for i, pick := range picks {
			numbers[i] = floatDigits(*(*float64)(f.at(pick)))
		}
	default:
		size, flip := f.typ.Size(), uint64(0)
		if reflect.Int <= kind && kind <= reflect.Int64 {
			flip = 1 << (8*size - 1)
		}
		for i, pick := range picks {
			numbers[i] = unsignedAt(f.at(pick), size) ^ flip
		}
	}
}

func unsignedAt(p unsafe.Pointer, size uintptr) uint64 {
	switch size {
	case 8:
		return *(*uint64)(p)
	case 4:
		return uint64(*(*uint32)(p))
	case 2:
		return uint64(*(*uint16)(p))
	}
	return uint64(*(*uint8)(p))
}

// floatDigits puts NaN first, as cmp.Compare does.
func floatDigits(x float64) uint64 {
	switch {
	case math.IsNaN(x):
		return 0
	case x < 0:
		return ^math.Float64bits(x)
	}
	return math.Float64bits(x) | 1<<63
}

// textDigits takes the eight bytes after those with which all the strings start.
func (f *field) textDigits(picks []int32, numbers []uint64) {
	common := *(*string)(f.at(picks[0]))
	f.eachText(picks, func(_ int, text string) {
		for !strings.HasPrefix(text, common) {
			common = common[:min(len(common)-1, len(text))]
		}
	})
	f.eachText(picks, func(i int, text string) {
		var padded [8]byte
		copy(padded[:], text[len(common):])
		numbers[i] = binary.BigEndian.Uint64(padded[:])
	})
}

func (f *field) eachText(picks []int32, visit func(i int, text string)) {
	for i, pick := range picks {
		if i%prefetched == 0 && len(picks) > prefetched {
			f.column.PrefetchAt(picks[i:min(i+prefetched, len(picks))])
		}
		visit(i, *(*string)(f.at(pick)))
	}
}
