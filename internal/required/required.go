// Package required describes the packages that a session's executable has beyond the standard ones and Renoir's.
//
// Package interp/internal/modules works a Manifest out, and builds it into that executable. There the interpreter
// learns from it what cells can import, and the engine how to build jobs with the very same code.
package required

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/internal/lazy"
)

// A Manifest is complete in itself: it needs no file but those in Go's module cache.
type Manifest struct {
	// GoMod lacks the module's own name, and the place of Renoir's source.
	GoMod, GoSum []byte
	Tags         string // the user's -tags flag, or ""
	// Snapshot holds the sources that came from folders, as they were then.
	Snapshot gotool.Files
	// Packages holds all that are linked, by import path.
	Packages map[string]*Package
}

// A Package is one of a Manifest's.
type Package struct {
	Path, Name, Dir string
	Module          string
	GoVersion       string
	// Digest identifies its code, and that of all that it imports.
	Digest  string
	Imports []string
	// RegistersWith lists the packages that its init changes, as a driver's does database/sql.
	RegistersWith []string
	// Watched lists the variables in whose memory any change is a cell's doing.
	Watched []string
	// Interned lists its types that count as a used function's Interns from the start, since the call may not show.
	Interned []string
	// VariableFiles are its part of the package that VariablesPackage returns.
	VariableFiles gotool.Files
	// Asked says that the user has named it or its module, and Importable that cells may use it.
	Asked, Importable bool
	InFolder          bool
	Cgo               bool // it, or a package that it imports, has C code

	// Symbols has an entry for each value that Table returns.
	Symbols []Symbol
	// Generics holds files with its generic members, and with bare declarations of all else that those refer to.
	Generics []string
	// Forwards holds, for each member of an internal package that is Importable, a file by which a Bridge offers it.
	Forwards map[string]string
	// Lifted lists the exported functions that stand for its func values which have no exported names.
	Lifted []Lifted
	// Behaviours says what its functions, its methods "Type.Name", and what its variables hold, may do.
	// Those that it lacks only compute.
	Behaviours map[string]Behaviour
}

// A Lifted is a function that has been added to a package, by which a job can call a literal or the like.
// Such a func value is a word for its code, followed by the function's leading arguments.
type Lifted struct {
	Name string
	// Captured names a literal's variables. The leading arguments point to them.
	Captured []string
	// Method is the name of a method value's. The one leading argument is its receiver.
	Method string
}

// LiftedPrefix starts the names of the members that have been added to a package.
const LiftedPrefix = "Renoir_"

// CapturedPrefix starts the names of a lifted literal's leading parameters.
const CapturedPrefix = "renoir_"

// Leading counts the leading arguments.
func (l Lifted) Leading() int {
	if l.Method != "" {
		return 1
	}
	return len(l.Captured)
}

// Sample names the function that returns a func value with the same code as those that l stands for.
func (l Lifted) Sample() string { return l.Name + "_sample" }

// A Symbol is a member of a package, or a lower-case method "Type.name".
type Symbol struct{ Name, Kind string }

// A Behaviour is what a function may do, as far as its source tells.
type Behaviour struct {
	// Writes has a bit for each argument through which it writes. A receiver is argument 0.
	Writes uint16
	// Returns has one for each argument whose memory its results may refer to.
	Returns uint16
	// MakesResults says that they are new memory, or else those arguments themselves.
	MakesResults bool
	Does         Actions

	// Sets lists the packages whose settings it changes.
	Sets []string
	// KeepsUp lists its other stores in packages' variables, such as caches. DependsOn lists those
	// whose results it may read, and that it leaves to other functions. The numbers are the Manifest's own.
	KeepsUp, DependsOn []int
	// Interns lists the types of which it may make objects that a package keeps, and knows by their addresses.
	Interns []TypeName
}

// A TypeName names a type of a Package.
type TypeName struct{ Path, Name string }

// Actions is a set of the things that a function may do.
type Actions uint8

// The actions.
const (
	Acts         Actions = 1 << iota // on files, the network or other processes
	Prints                           // to the standard files
	Varies                           // from call to call
	Observes                         // files, the clock or the environment
	NeedsSession                     // it uses something that a job process lacks
	CallsMethods                     // that its parameters' types do not list
	RunsJobs
)

// Encode returns the form that Install takes.
func (m *Manifest) Encode() ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(m)
	return encoded.Bytes(), err
}

var installed struct {
	manifest  string
	tables    map[string]func() []any
	variables []Variable
}

// Install is called as an executable with required packages starts. Each table lists the values of a package's Symbols.
func Install(manifest string, tables map[string]func() []any, variables []Variable) {
	installed.manifest, installed.tables, installed.variables = manifest, tables, variables
}

// Linked returns this executable's manifest, which is empty unless one was installed.
func Linked() *Manifest { return linked() }

var linked = sync.OnceValue(func() *Manifest {
	m := new(Manifest)
	if installed.manifest == "" {
		return m
	}
	if err := gob.NewDecoder(strings.NewReader(installed.manifest)).Decode(m); err != nil {
		panic(err) // the same source wrote it
	}
	return m
})

// Lookup returns the linked package at path, or nil.
func Lookup(path string) *Package { return Linked().Packages[path] }

// InFolders returns the first of some places, each written FILE:LINE, that lies in one of the user's folders, or "".
func InFolders(places ...string) string {
	for _, place := range places {
		file := place[:max(strings.LastIndexByte(place, ':'), 0)]
		if Linked().Snapshot[filepath.FromSlash(file)] != nil {
			return place
		}
	}
	return ""
}

// PanicPlace returns where a package in a folder has caused the panic that is under way, or "".
func PanicPlace() string {
	if len(Linked().Snapshot) == 0 {
		return ""
	}
	return InFolders(reflection.Stack()...)
}

// Table returns the values of a linked package's Symbols.
func (p *Package) Table() []any {
	if table := installed.tables[p.Path]; table != nil {
		return table()
	}
	return nil
}

// Reach returns the packages at some paths, and all that they import, in the order of their paths.
func (m *Manifest) Reach(paths ...string) (reached []*Package) {
	found := map[string]*Package{}
	var add func(paths []string)
	add = func(paths []string) {
		for _, path := range paths {
			if p := m.Packages[path]; p != nil && found[path] == nil {
				found[path] = p
				add(p.Imports)
			}
		}
	}
	add(paths)
	for _, path := range slices.Sorted(maps.Keys(found)) {
		reached = append(reached, found[path])
	}
	return reached
}

// hosted matches the modules whose paths end where their hosts' repositories do.
var hosted = lazy.Regexp(`^((github\.com|bitbucket\.org|codeberg\.org)/[^/]+|` +
	`golang\.org/x|gonum\.org/v1|google\.golang\.org)/[^/]+(/v\d+\b)?`)

// ModuleOf guesses at the module of a package from its path alone.
// Failing that it returns the path, which %require takes too.
func ModuleOf(path string) string { return cmp.Or(hosted().FindString(path), path) }
