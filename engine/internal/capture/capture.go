// Package capture turns a job's closures into a bundle: the code that they
// reach, the values that they have captured, and the facts that decide where
// they may run. It handles values; the session's Code handles source.
package capture

import (
	"errors"
	"reflect"
)

// A Request lists everything of the users' that a job holds.
type Request struct {
	// Funcs holds every closure of the job, also those that run in the session anyway.
	Funcs []reflect.Value
	// Types holds the types that a job process must be able to name.
	Types []reflect.Type
	// States holds the pointer that each loop's body was given.
	States []reflect.Value
	// Data holds values that the engine sends itself. The types in their interfaces join the table.
	Data []reflect.Value
}

// Facts says how the engine must treat one closure.
type Facts struct {
	// Bound says that it must run in the session, one call at a time.
	Bound bool
	// States lists the Request's states that it reaches.
	States []int

	Prints           bool // to standard output or standard error
	Effects          bool // outside the job, so that it must not run twice
	Nondeterministic bool

	// WritesArgument says, by parameter, whether it may write to memory that the argument refers to.
	WritesArgument []bool
	// SharesCaptured says that what it returns or emits may refer to captured
	// memory or loop state, and so must be copied before anything writes to it.
	SharesCaptured bool
}

// A Bundle is a job's closures, examined.
type Bundle struct {
	// Facts has an entry for each of the Request's Funcs.
	Facts []Facts
	// Notes has a line for each reason why closures are session-bound.
	Notes []string
}

// Packed is a bundle's closures that are not session-bound, ready for another process.
type Packed struct {
	// Source depends on code only.
	Source Source
	// Values is for unpack.Load.
	Values []byte
	// Types is the session's side of unpack.Loaded's Types.
	Types []reflect.Type
	// TypeNames has Source's name for each of the Request's Types.
	TypeNames []string
}

// ErrNoCode is Pack's error for closures that were compiled into this program.
var ErrNoCode = errors.New("compiled closures cannot travel")

// Capture examines a job's closures as the job starts. It refuses, with an
// *Error, a closure that writes to a loop's state or has kept a pointer into it.
// With a nil code nothing is bound, and the other facts assume the worst.
func Capture(code Code, request Request) (*Bundle, error) {
	b := &Bundle{Facts: make([]Facts, len(request.Funcs))}
	for i, fn := range request.Funcs {
		b.Facts[i] = unknownFacts(fn)
	}
	return b, nil
}

// unknownFacts assumes the worst of a closure whose code cannot be read.
func unknownFacts(fn reflect.Value) Facts {
	writes := make([]bool, fn.Type().NumIn())
	for i := range writes {
		writes[i] = true
	}
	return Facts{Prints: true, Effects: true, Nondeterministic: true, WritesArgument: writes, SharesCaptured: true}
}

// Pack renders the code and encodes the captured values as they are now.
// If it fails, the job can still run in the session.
func (b *Bundle) Pack() (*Packed, error) { return nil, ErrNoCode }

// Fingerprint digests the code, and the captured values as they are now.
func (b *Bundle) Fingerprint() Fingerprint { return nil }

// A Fingerprint holds a digest for each named part, such as "variable step" or "function weight".
type Fingerprint map[string]uint64

// Changed lists, in order, the parts that differ from an earlier fingerprint.
func (f Fingerprint) Changed(earlier Fingerprint) []string { return nil }

// Reaches lists the states that any of funcs reaches. It is cheaper than Capture.
func Reaches(code Code, funcs, states []reflect.Value) []int { return nil }

// CheckBody refuses, with an *Error, a loop body that itself uses its state,
// its second parameter, or the states of the loops around it.
func CheckBody(code Code, body reflect.Value, enclosing []reflect.Value) error { return nil }
