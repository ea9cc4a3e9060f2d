package vm

import (
	"fmt"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// maxTrace bounds the places that a Panic remembers.
const maxTrace = 8

// A Panic is how a panic looks outside interpreted code: its value, and where it came from.
type Panic struct {
	Value any
	// Raised is set if a cell called panic itself.
	Raised bool
	// Trace lists distinct places in cells, innermost first.
	Trace []catalog.Position

	packagePlace string
	// fatal marks what would end a compiled program. Cells cannot recover from it.
	fatal bool
	// pending is the task that expects this panic to be recovered or reported.
	pending *Task
}

func (p *Panic) Error() string { return fmt.Sprint(p.Value) }

// Unwrap returns the value if it is an error.
func (p *Panic) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

// Where returns the innermost place in a cell, or the place that the value itself names.
func (p *Panic) Where() (file string, line, column int) {
	if placed, ok := p.Value.(interface{ Where() (string, int, int) }); ok {
		file, line, column = placed.Where()
		if file != "" {
			return file, line, column
		}
	}
	if len(p.Trace) > 0 {
		return p.Trace[0].Where()
	}
	return "", 0, 0
}

// PackagePlace returns the FILE:LINE at which a package of the user's has caused it, or "".
func (p *Panic) PackagePlace() string { return p.packagePlace }

// Fatal reports whether the panic stands for what ends a compiled program, such as os.Exit.
// Whoever recovers it should raise it again.
func (p *Panic) Fatal() bool { return p.fatal }

func (p *Panic) passThrough(at catalog.Position) {
	if at.IsValid() && len(p.Trace) < maxTrace && !slices.Contains(p.Trace, at) {
		p.Trace = append(p.Trace, at)
	}
}

// announce tells the task that deferred calls are about to run. One of them may let the cell finish
// (wg.Done), and the cell should still fail with this panic.
func (p *Panic) announce(t *Task) {
	if p != nil && p.pending == nil {
		p.pending = t
		t.unsettled.Add(1)
	}
}

func (p *Panic) settle() {
	if p != nil && p.pending != nil {
		p.pending.unsettled.Add(-1)
		p.pending = nil
	}
}

// An Exit is the value of the Panic that stands for os.Exit.
type Exit struct{ Code int }

func (e *Exit) Error() string { return fmt.Sprintf("os.Exit(%d) was called", e.Code) }

func (p *Panic) isExit() bool {
	if p == nil {
		return false
	}
	_, is := p.Value.(*Exit)
	return is
}

func exit(code int) { panic(&Panic{Value: &Exit{code}, fatal: true}) }

// The following fail as compiled code does, by committing the same fault.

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

// FailCheck panics with the runtime's error for the misuse of a range over a
// function that package ssa words as message.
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
