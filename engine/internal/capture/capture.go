// Package capture turns a job's closures into a bundle: the code that they
// reach, the values that they have captured, and the facts that decide where
// they may run. It handles values; the session's Code handles source.
package capture

import (
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/internal/common/condition"
	"github.com/renoir-go/renoir/internal/linkage"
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
	// A channel stands for any value that could come out of it.
	Data []reflect.Value
	// Call is set for a call, whose results must refer to the session's own memory wherever they would have there.
	// Capture fails if it does not pass the variables.
	Call *codec.Vetter
}

// Facts says how the engine must treat one closure.
type Facts struct {
	// Bound says that it must run in the session, one call at a time.
	Bound bool
	// Lock is equal for bound closures that may share memory, and so must take turns.
	Lock int
	// States lists the Request's states that it reaches.
	States []int
	// LendsStateTo lists the functions of required packages that get one of those, and are trusted only to read it.
	LendsStateTo []string

	Prints           bool // to standard output or standard error
	Effects          bool // outside the job, so that it must not run twice
	Nondeterministic bool
	Loops            bool // or recurses, so that one call may take long
	Unordered        bool // it ranges over a map

	// Cause says why it has Effects, as in "it uses os.Remove", if that is known.
	Cause string
	// Assigns says that it may write to a captured variable, other than a channel, a file or the like.
	Assigns bool
	// Shared says why a bound closure would race with later cells, if it would, and
	// Uncopied why it would unless CopyBound copies it.
	Shared, Uncopied string
	// OnlyChannels says that nothing else binds it, so that its calls need not take turns.
	OnlyChannels bool
	// Varies names a call that is random or asks another system, and Reads one that reads files or the clock.
	Varies, Reads string

	// WritesArgument says, by parameter, whether it may write to memory that the argument refers to.
	WritesArgument []bool
	// SharesCaptured says that what it returns or emits may refer to captured
	// memory or loop state, and so must be copied before anything writes to it.
	SharesCaptured bool

	// UnreadFields and Accepts are as in linkage.Behaviour, but with the values that the variables have now.
	UnreadFields [][]int
	Accepts      condition.Condition
	// EmitsFromGoroutines says that goroutines which it starts may call its emit or yield.
	EmitsFromGoroutines bool
}

// A Bundle is a job's closures, examined.
type Bundle struct {
	// Facts has an entry for each of the Request's Funcs.
	Facts []Facts
	// Notes has a line for each reason why closures are session-bound.
	Notes []string

	code    linkage.Code
	request Request
	graph   *graph
	roots   []root
	// Once CopyBound has made copies, these give the same names to their types and to the session's.
	copiedTypes, ownTypes codec.Types
}

// A root is one of a request's closures.
type root struct {
	*closure
	// behaviour is nil if the closure's code could not be analysed.
	behaviour *linkage.Behaviour
	reach
}

// Capture examines a job's closures as the job starts. It refuses, with an
// *Error, a closure that writes to a loop's state or has kept a pointer into it.
// With a nil code nothing is bound, and the other facts assume the worst.
func Capture(code linkage.Code, request Request) (*Bundle, error) {
	b := &Bundle{Facts: make([]Facts, len(request.Funcs)), code: code, request: request}
	for i, fn := range request.Funcs {
		b.Facts[i] = unknownFacts(fn)
	}
	if code == nil {
		return b, nil
	}
	b.graph = newGraph(code, request.States)
	b.graph.vetter = request.Call
	b.graph.add(request.Funcs) // first, because a generic function's local types are named by way of its closures
	if b.graph.refusal != nil {
		return nil, b.graph.refusal
	}
	for _, t := range elementTypes(request) {
		// The analysis needs those that it can name, for their methods. Pack reports the others.
		_, _ = b.graph.linker.AddType(t)
	}
	for _, data := range request.Data {
		if data.Kind() == reflect.Chan {
			b.graph.linker.AddImplementers(data.Type().Elem())
		}
	}
	b.graph.linker.Boxed() // so that the analysis sees the types that Pack will add
	b.roots = b.graph.analyze(request.Funcs, false)
	for i, r := range b.roots {
		if err := b.graph.checkState(r); err != nil {
			return nil, err
		}
		if r.behaviour != nil {
			b.Facts[i] = Facts{
				Prints:           r.behaviour.Prints,
				Effects:          r.behaviour.Effects,
				Nondeterministic: r.behaviour.Nondeterministic,
				Loops:            r.behaviour.Loops,
				Unordered:        r.behaviour.Unordered,
				Varies:           r.behaviour.Varies,
				Reads:            r.behaviour.Reads,
				WritesArgument:   slices.Clone(r.behaviour.WritesArgument),
				SharesCaptured:   r.behaviour.SharesCaptured,
				UnreadFields:     r.behaviour.UnreadFields,
				Accepts:          b.graph.accepts(r),

				EmitsFromGoroutines: r.behaviour.EmitsFromGoroutines,
			}
			b.Facts[i].addCalls(r.behaviour)
			b.Facts[i].LendsStateTo = b.graph.borrowersOfState(r)
		}
		b.Facts[i].States = r.states()
	}
	b.nameErrors(b.bind())
	return b, nil
}

func (f *Facts) addCalls(behaviour *linkage.Behaviour) {
	if behaviour.Acts != "" {
		f.Cause = "it uses " + behaviour.Acts
	}
	for _, access := range behaviour.Accesses {
		// A generator that outlives the call has moved on by the next run, whatever its seed.
		if strings.HasPrefix(access.Through, "rand.") {
			f.Varies = access.Through
		}
	}
}

// unknownFacts assumes the worst of a closure whose code cannot be read.
func unknownFacts(fn reflect.Value) Facts {
	return Facts{
		Prints: true, Effects: true, Nondeterministic: true, Loops: true, SharesCaptured: true, Assigns: true,
		WritesArgument: slices.Repeat([]bool{true}, fn.Type().NumIn()),
	}
}
