package vm

import (
	"fmt"
	"strings"
)

// Lowered code calls these when one of its checks fails. Most commit the same fault again,
// so that the panic is the runtime's own.

// NilDereference panics.
func NilDereference() {
	var nothing *int
	sink = *nothing
}

var sink int //nolint:unused // storing to it keeps the compiler from dropping the faults

// IndexOutOfRange panics.
func IndexOutOfRange(index, length int) { _ = make([]struct{}, length)[index] }

// SliceOutOfRange panics.
func SliceOutOfRange(low, high, capacity int) { _ = make([]struct{}, capacity)[low:high] }

// FullSliceOutOfRange panics.
func FullSliceOutOfRange(low, high, limit, capacity int) {
	_ = make([]struct{}, capacity)[low:high:limit]
}

// SubstringOutOfRange panics. Arrays fail in the same words.
func SubstringOutOfRange(low, high, length int) { _ = strings.Repeat(" ", length)[low:high] }

// LengthOutOfRange panics as make does.
func LengthOutOfRange(_, length, capacity int) { _ = make([]struct{}, length, capacity) }

// NegativeShift panics.
func NegativeShift() {
	count := -1
	sink <<= count
}

// SliceTooShort panics.
func SliceTooShort(length, wanted int) {
	panic(runtimeError(fmt.Sprintf("runtime error: cannot convert slice "+
		"with length %d to array or pointer to array with length %d", length, wanted)))
}

// FailCheck panics for a misused range over a function. It puts package ssa's message in the runtime's words.
func FailCheck(message any) {
	switch message {
	case "yield function called after range loop exit":
		message = "range function continued iteration after function for loop body returned false"
	case "iterator call did not preserve panic":
		message = "range function recovered a loop body panic and did not resume panicking"
	}
	panic(runtimeError(fmt.Sprint("runtime error: ", message)))
}

// runtimeError stands in for those that only the runtime can make.
type runtimeError string

func (e runtimeError) Error() string { return string(e) }

// RuntimeError makes it a runtime.Error.
func (runtimeError) RuntimeError() {}
