package linkage

import "github.com/renoir-go/renoir/internal/common/condition"

// A Question asks what some closures may do.
type Question struct {
	// Roots holds the factories of the closures that the engine calls.
	Roots []int
	// Held says what code can be called through each variable.
	Held map[Slot]Holding
	// Body says that the roots are loop bodies. Their reads are reported too,
	// and the closures that they give to operators count as not called.
	Body bool
}

// A Slot is a variable as code sees it: the closures of one factory share it.
type Slot struct {
	Factory int // or Global, or Parameter
	Index   int
}

// The Factory of Slots that no closure has captured.
const (
	Global    = -1
	Parameter = -2 // of the root whose Behaviour it is
)

// A Holding lists the code that can be called through a Slot's values.
type Holding struct {
	Factories []int // of the func values in them
	Types     []int // of the values in their interfaces
	Opaque    bool  // some func or type there has no source
	Open      bool  // they lead to a loop's state, which may come to hold any type
}

// A Behaviour is what a closure may do when the engine calls it.
type Behaviour struct {
	Accesses []Access
	// Loans are its accesses of the kind Lend.
	Loans   []Access
	Globals []int // the top-level variables that it uses
	// Declarations lists the functions, methods and constants that it uses.
	Declarations []Declaration
	// Types lists the cells' types that it uses. They cannot change under a closure, but may in another session.
	Types []Declaration

	// Needs names something that it uses and only the session has, as in "display.Show".
	Needs string

	Prints           bool
	Effects          bool // on files, the network or other processes
	Nondeterministic bool
	Loops            bool // or recurses, so that one call may take long
	Unordered        bool // it ranges over a map
	UsesTime         bool // the package, and so perhaps time.Local

	// These name a call, as in "os.Remove": one that has Effects, one that reads files, the clock or
	// the environment, and one that is Nondeterministic in another way. They are empty if it makes none.
	Acts, Reads, Varies string

	// WritesArgument has an entry for each parameter.
	WritesArgument []bool
	// ArgumentWrites says where. Beyond is set only where the path's end does not tell the memory's type.
	ArgumentWrites []Access
	// SharesCaptured says that captured memory may end up in a result, an
	// emitted value or an argument.
	SharesCaptured bool

	// UnreadFields lists, for each parameter that is a struct or points to one, the fields that it never looks at.
	UnreadFields [][]int
	// Accepts holds whenever a func(Row) bool returns true. A Value in it may be the Slot of a variable.
	Accepts condition.Condition
	// EmitsFromGoroutines says that goroutines which it starts may call a func that is its argument.
	EmitsFromGoroutines bool
}

// A Declaration is a piece of code whose change makes a loop run again.
type Declaration struct {
	Name string // as in "function weight"
	Text string
}

// An Access is a use of memory that exists before the closure is called.
type Access struct {
	Kind AccessKind
	Slot Slot
	Path Path
	// Beyond says that any memory reached from the path's end may be meant too.
	Beyond bool
	// Through names the library function that is trusted with the memory, if any, or is Append.
	Through string
	At      Position
}

// AccessKind says how memory is used.
type AccessKind uint8

// The kinds of access. All but Write and Lend are reported for loop bodies only.
const (
	Write AccessKind = iota // it may be written
	Read
	Point // the address of a part of it is taken
	Keep  // a pointer to it is stored where it outlives the call
	Lend  // a required package gets it, whose source shows no write to it but rules none out
)

// A Path leads from a variable to memory. Each step is Indirect or the index of
// a struct's field. Arrays and interfaces take no step, and a map's entries
// count as structs of key and value.
type Path []int

// Indirect is the step through a pointer, slice, map or channel.
const Indirect = -1

// Append is the Through of a write to a slice's spare capacity.
const Append = "append"
