package effects

import (
	"go/token"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/required"
)

// A contract says what a library function may do. Whatever it says, the function
// may read all that its arguments lead to, call the funcs among that and the
// methods of its interface parameters, and return parts of it.
type contract struct {
	writes positions // arguments whose own elements or fields it may write
	fills  positions // arguments through which it may write anywhere
	doubts positions // arguments through which it is not known to write, nor known not to
	// returns holds the arguments whose private memory a result may refer to. With copies, a result may be one of them.
	returns positions
	does    traits
	// These are as in required.Behaviour.
	keepsUp, dependsOn []int
}

// positions is a set of arguments. A receiver is argument 0.
type positions uint16

const (
	first positions = 1 << iota
	second
	third
	fourth
	every = ^positions(0)
)

func (p positions) has(i int) bool { return p>>min(i, 15)&1 != 0 }

// traits is a set of the things that a library function may do.
type traits uint16

const (
	prints       traits = 1 << iota
	acts                // on the world outside the process
	varies              // from call to call
	needsSession        // it uses something that a job process lacks
	copies              // the slice, map or pointer that it returns is new
	exposes             // it returns a pointer into its receiver
	generic             // it calls no methods of its elements
	reflects            // it calls marshalling methods, taking addresses if need be
	keeps               // its arguments, so that a later call may return them
	defers              // the funcs that it is given: it does not call them yet
	callsAny            // exported method, by name
	observes            // files, the clock or the environment
	unordered           // it gives a map's entries
	copiesDeeply        // its results share nothing with its arguments
)

// printsAtOnce is for all but fmt.Print and the like, whose text alone the engine can hold back or drop
// when it starts a job again.
const printsAtOnce = prints | acts

var (
	reads     = contract{}
	untrusted = contract{fills: every, does: keeps | reflects}
)

const displayPath = "github.com/renoir-go/renoir/display"

// functionContract returns the contract of a library's function, or of its method "Type.Name".
func functionContract(path, name string, byPointer, inBody bool) contract {
	if path == linkage.RenoirPath || strings.HasPrefix(path, "github.com/renoir-go/renoir/") {
		return productContract(path, name, inBody)
	}
	pkg, known := packages[path]
	if !known {
		pkg = unlistedPackage(path)
	}
	c, listed := pkg.lookup(name)
	switch _, method, isMethod := strings.Cut(name, "."); {
	case listed:
	case !pkg.trusted:
		c = untrusted
		c.does |= pkg.others
	case isMethod:
		c = trustedMethod(method, byPointer)
		c.does |= pkg.others
	case strings.HasPrefix(name, "Append") || strings.HasPrefix(name, "Put"):
		c = contract{writes: first, does: pkg.others}
	default:
		c.does = pkg.others
	}
	c.does |= pkg.all
	return c
}

// productContract covers packages renoir and display.
func productContract(path, name string, inBody bool) contract {
	switch {
	case path != displayPath && name == "GroupByHash":
		return reads
	case path == displayPath:
		return contract{does: needsSession | prints}
	case !inBody:
		return contract{fills: every, does: keeps | needsSession}
	case name == "Execute" || name == "Start" || name == "Try" || name == "Sweep":
		return contract{does: needsSession}
	}
	return contract{does: needsSession | defers | generic | copies}
}

// trustedMethod judges a method of a trusted package by its name and receiver.
func trustedMethod(name string, byPointer bool) contract {
	c, conventional := conventionalMethod(name)
	if !conventional && byPointer {
		c.writes = first
	}
	if !byPointer {
		c.writes &^= first
	}
	return c
}

// methodContract judges a method of a library's type that is known only through an interface.
func methodContract(name string) contract {
	if c, conventional := conventionalMethod(name); conventional {
		return c
	}
	return untrusted
}

// conventionalMethod knows the names that mean the same throughout the standard library.
func conventionalMethod(name string) (contract, bool) {
	switch name {
	case "String", "GoString", "Error", "Unwrap", "Is", "Len", "Cap", "Size", "BlockSize", "Less",
		"Timeout", "Temporary",
		"Sum32", "Sum64", "Uint16", "Name", "Kind", "IsDir", "Mode", "ModTime",
		"At", "Bounds", "RGBA", "Width", "Precision", "Flag":
		return reads, true
	case "MarshalText", "MarshalJSON", "MarshalBinary", "GobEncode":
		return contract{does: copies}, true
	case "Write", "WriteString", "WriteByte", "WriteRune", "Reset", "Flush", "Close", "Swap":
		return contract{writes: first}, true
	case "Read", "ReadAt":
		return contract{writes: first | second}, true
	case "Sum":
		return contract{writes: second}, true
	}
	if strings.HasPrefix(name, "Append") || strings.HasPrefix(name, "Put") {
		return contract{writes: second}, true
	}
	return contract{}, false
}

// variableContract says what using a library's variable implies.
func variableContract(path, name string) contract {
	if p := required.Lookup(path); p != nil {
		return requiredContract(p.Behaviours[name])
	}
	switch qualified := path + "." + name; {
	case qualified == "os.Stdout" || qualified == "os.Stderr":
		return contract{does: printsAtOnce}
	case qualified == "os.Stdin" || qualified == "os.Args" || path == "flag":
		return contract{does: needsSession | observes}
	case qualified == "crypto/rand.Reader":
		return contract{does: varies}
	case strings.HasPrefix(path, "github.com/renoir-go/renoir/"):
		return contract{does: needsSession}
	}
	return reads
}

var (
	printingHooks    = []string{"String", "GoString", "Error", "Format", "Unwrap", "Is", "As", "LogValue"}
	marshallingHooks = []string{
		"MarshalJSON", "MarshalText", "MarshalBinary", "MarshalXML", "MarshalXMLAttr",
		"AppendText", "AppendBinary", "GobEncode", "IsZero",
	}
	fillingHooks = []string{
		"UnmarshalJSON", "UnmarshalText", "UnmarshalBinary", "UnmarshalXML", "UnmarshalXMLAttr", "GobDecode", "Scan",
	}
	// streamingHooks are found by asserting an interface parameter to a wider one.
	streamingHooks = []string{
		"WriteString", "WriteByte", "WriteTo", "ReadFrom", "ReadByte", "ReadRune", "UnreadByte", "UnreadRune",
		"Close", "Flush", "Seek", "Uint64",
	}
)

// looksFor reports whether the function may call a method of that name on what it is given.
func (c contract) looksFor(name string, fills bool) bool {
	return slices.Contains(printingHooks, name) ||
		c.does&reflects != 0 && slices.Contains(marshallingHooks, name) ||
		fills && (slices.Contains(fillingHooks, name) || slices.Contains(streamingHooks, name)) ||
		c.does&callsAny != 0 && token.IsExported(name)
}
