package catalog

import (
	"cmp"
	"go/types"
	"slices"
	"strings"
)

// A Definition is source text together with what each of its free names meant when it was checked.
// It never changes, so it can be spelled out again, under any names, long after its cell has run.
type Definition struct {
	Source *Source
	// Span covers one whole declaration, keyword included. A group of constants is one Definition.
	// For a cell's statements it is the whole cell.
	Span
	// Keyword is "type " for one member of a group of types, whose text lacks it.
	Keyword string
	// Header is where a function's body starts.
	Header int
	// Statements marks the Definition of a cell's top-level statements.
	Statements bool
	// Refs are in order of offset, and include the names being declared.
	Refs []Ref
	// Acts are what the text does besides computing.
	Acts []Act
}

// A Ref is an identifier that names something outside its function. One of its targets is set.
type Ref struct {
	Span
	Entity *Entity
	Import string     // the path of the package that the identifier names
	Hidden types.Type // a library type that source text cannot name; only in a variable's type
	// Literal is where the innermost function literal starts whose body holds the identifier, or NoLiteral.
	Literal int
	Access  Access
}

// NoLiteral is the Literal of what stands outside all function literals.
const NoLiteral = -1

// An Access is a set of the things that code does with a name.
type Access uint16

// The kinds of access.
const (
	Declares     Access = 1 << iota
	Calls               // the function is called here, and not kept as a value
	Lends               // the variable is an argument or the receiver of a cell's function, which may write through it
	LendsAddress        // its address is
	Writes              // the variable or a part of it may be set
	Replaces            // all of it is set, whatever branches the function takes
	InPlace             // the write is to memory that copies of the variable share
	Syncs               // the variable is a channel or a WaitGroup, by which goroutines meet here
	Blind               // the value that it had before the function or statement is not read here
)

// An Act is a call or statement that does more than compute a value.
type Act struct {
	Kind    ActKind
	Offset  int
	Literal int // as in Ref
	Name    string
}

// AChannel is the Name of the Effect that sending or receiving has.
const AChannel = "a channel"

// An ActKind says what an Act does.
type ActKind uint8

// The kinds of act. The Name of the first four is what messages call it.
const (
	Job      ActKind = iota
	Effect           // on the screen, a file or another goroutine
	Chance           // it reads the clock or draws a random number
	Spawn            // code goes on running after the statement
	Fill             // it writes through a parameter, and Name is the TypeKey of that
	Deliver          // the same, by handing the parameter to a sink
	Dispatch         // it may call any type's method of this Name
	Seek             // its result depends on whether the method with this full Name is declared
	Advance          // it draws from a generator, reads from a reader, or writes to a variable of an enclosing function
	Enclose          // it has a variable that one of its closures advances
	Wrap             // it makes a func by which a library advances something, as rng.Intn and iter.Pull do
	Detach           // it starts a job in the background
	Await            // it may wait for such a job, which fills the targets of its sinks
)

// RefsIn returns the references within s.
func (d *Definition) RefsIn(s Span) []Ref {
	from, _ := slices.BinarySearchFunc(d.Refs, s.Start, compareStart)
	to, _ := slices.BinarySearchFunc(d.Refs, s.End, compareStart)
	return d.Refs[from:to]
}

func compareStart(r Ref, offset int) int { return cmp.Compare(r.Start, offset) }

// Spell returns the text of s, with each reference replaced by what name gives for it.
func (d *Definition) Spell(s Span, name func(Ref) string) string {
	var text strings.Builder
	at := s.Start
	for _, ref := range d.RefsIn(s) {
		text.WriteString(d.Source.Text[at:ref.Start])
		text.WriteString(name(ref))
		at = ref.End
	}
	text.WriteString(d.Source.Text[at:s.End])
	return text.String()
}

// Repointed returns a copy of d in which each reference names what successor gives for it, unless that is nil.
func (d *Definition) Repointed(successor func(Ref) *Entity) *Definition {
	repointed := *d
	repointed.Refs = slices.Clone(d.Refs)
	for i, ref := range repointed.Refs {
		repointed.Refs[i].Entity = cmp.Or(successor(ref), ref.Entity)
	}
	return &repointed
}
