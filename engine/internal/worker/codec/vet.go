package codec

import (
	"errors"
	"reflect"
	"unsafe"
)

// costOfReference is the time that a pointer, a slice or a map's entry takes to send, in bytes of plain data.
const costOfReference = 400

// ErrTooLarge says that variables have used up a Vetter's Bytes.
var ErrTooLarge = errors.New("its values take too long to copy")

// A Vetter takes the first look at the variables of a call, which nobody has asked to have copied.
// So it looks no further than it must, and never at memory that a lock or a channel may guard:
// a goroutine may be writing to that, and to read a map meanwhile is fatal.
type Vetter struct {
	// Bytes is how much plain data could be sent in the time that is left.
	Bytes int64
}

// Refused returns words such as "a mutex" if values of type t may hold something live, or else "".
func Refused(t reflect.Type) string {
	_, part := findPart(planOf(t), map[*plan]bool{}, func(p *plan) bool { return p.kind == kindRefused })
	if part == nil {
		return ""
	}
	return part.what
}

// Vet takes a pointer to a variable whose type is not Refused. It stops at the first interface value whose type is.
func (v *Vetter) Vet(variable reflect.Value) (refused string, err error) {
	defer catch(&err)
	spend := func(cost int64) {
		v.Bytes -= cost
		if v.Bytes < 0 {
			panic(failure{ErrTooLarge})
		}
	}
	harmless := map[reflect.Type]bool{}
	w := walker{exact: true, intoErrors: true, entries: func(n int) { spend(int64(n) * costOfReference) }}
	w.Memory = func(_ unsafe.Pointer, size uintptr) { spend(int64(size) + costOfReference) }
	w.Dynamic = func(t reflect.Type) {
		if harmless[t] {
			return
		}
		refused = Refused(t)
		if refused != "" {
			panic(failure{})
		}
		harmless[t] = true
	}
	w.reach(variableSpan(variable))
	w.drain()
	return "", nil
}
