// Package catalog records what a session's cells have declared.
//
// Any name may be declared again, while earlier code goes on using the earlier meaning. So code refers
// to entities, each one version of a name, and only new cells look names up.
package catalog

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/renoir-go/renoir/internal/lazy"
)

// A Kind says what an Entity declares.
type Kind int

// The kinds of entity.
const (
	Const Kind = iota
	Var
	Type
	Func
	Method
)

func (k Kind) String() string { return [...]string{"const", "var", "type", "func", "method"}[k] }

// An Entity is one version of a top-level name, or of a method.
type Entity struct {
	ID   int64 // unique in the process, and rising
	Name string
	Kind Kind
	// Definition is replaced when a function is declared again with the same type.
	// A variable's is made up: the text "var name T".
	Definition *Definition
	// Generic is set for generic types, their methods, and generic functions.
	Generic bool
	// TypeKey is equal for two entities if their types are identical.
	TypeKey string
	// Fingerprint is equal for two versions of a name that mean the same: constants with one type and value,
	// or functions with one type and text. A variable has none.
	Fingerprint string

	Receiver *Entity   // of a Method
	Methods  []*Entity // of a Type: the current version of each method

	Address reflect.Value // of a Var: a pointer to it
	// IsCode is set for a Var that holds streams or functions, and not just data.
	IsCode bool
	// Pending is set for a Var while the cell that declares it runs.
	Pending bool
	// Successor is the later Var, of another type, that code should use in this one's place.
	Successor *Entity
}

var lastID atomic.Int64

// NewEntity returns an entity that is in no catalog yet.
func NewEntity(name string, kind Kind) *Entity {
	return &Entity{ID: lastID.Add(1), Name: name, Kind: kind}
}

// Mark is a letter that separates a generated name from its number. Cells may not use it in their names.
const Mark = "ˑ"

var versionSuffix = lazy.Regexp(Mark + `\d*`)

// UniqueName returns an identifier that no other entity has.
func (e *Entity) UniqueName() string { return e.Name + Mark + strconv.FormatInt(e.ID, 10) }

// FullName returns the name as messages give it: a method's starts with its type's.
func (e *Entity) FullName() string {
	if e.Kind == Method {
		return e.Receiver.Name + "." + e.Name
	}
	return e.Name
}

// Latest returns the last of e's successors, or e.
func (e *Entity) Latest() *Entity {
	for e.Successor != nil {
		e = e.Successor
	}
	return e
}

// Plain returns text with the unique names in it turned back into the names that the user wrote.
func Plain(text string) string { return versionSuffix().ReplaceAllString(text, "") }

// Method returns the current version of a type's method, or nil.
func (e *Entity) Method(name string) *Entity {
	for _, method := range e.Methods {
		if method.Name == name {
			return method
		}
	}
	return nil
}

// SetMethod makes method the current version of its name.
func (e *Entity) SetMethod(method *Entity) {
	others := slices.DeleteFunc(slices.Clone(e.Methods), func(m *Entity) bool { return m.Name == method.Name })
	e.Methods = append(others, method)
}

// A Catalog says what each top-level name means now: an entity or an imported package.
type Catalog struct {
	entities map[string]*Entity
	imports  map[string]string
	// methods holds the latest method of each full name, even if its type has been replaced.
	methods map[string]*Entity
	// variables holds every variable that a cell has declared, by its name and TypeKey.
	variables map[[2]string]*Entity
}

// New returns an empty catalog.
func New() *Catalog {
	return &Catalog{
		entities: map[string]*Entity{}, imports: map[string]string{},
		methods: map[string]*Entity{}, variables: map[[2]string]*Entity{},
	}
}

// Clone returns a catalog in which names can be given other meanings, by Pin, Hide and Import.
func (c *Catalog) Clone() *Catalog {
	clone := *c
	clone.entities, clone.imports = maps.Clone(c.entities), maps.Clone(c.imports)
	return &clone
}

// Lookup returns the current version of name, or nil.
func (c *Catalog) Lookup(name string) *Entity { return c.entities[name] }

// Current returns what e's full name means now, or nil.
func (c *Catalog) Current(e *Entity) *Entity {
	if e.Kind != Method {
		return c.entities[e.Name]
	}
	if receiver := c.entities[e.Receiver.Name]; receiver != nil {
		return receiver.Method(e.Name)
	}
	return nil
}

// Replaced reports whether e's name has come to mean something else.
func (c *Catalog) Replaced(e *Entity) bool {
	now := c.Current(e)
	return now != e && !e.Pending && (now == nil || e.Kind == Var || now.Fingerprint != e.Fingerprint)
}

// Outdated returns an entity that d uses and that has been replaced, or nil.
func (c *Catalog) Outdated(d *Definition) *Entity {
	for _, ref := range d.Refs {
		if ref.Entity != nil && ref.Access&Declares == 0 && c.Replaced(ref.Entity) {
			return ref.Entity
		}
	}
	return nil
}

// Bind makes e the meaning of its name.
func (c *Catalog) Bind(e *Entity) {
	if e.Kind == Method {
		e.Receiver.SetMethod(e)
		c.methods[e.FullName()] = e
		return
	}
	delete(c.imports, e.Name)
	c.entities[e.Name], e.Successor = e, nil
	if e.Kind == Var {
		c.AddVariable(e)
	}
}

// Variable returns the variable that has this name and type, or nil. There is only one, even if the name has meant
// another since, or if the cell that declared it failed. So earlier code sees each value of the type that it knows.
func (c *Catalog) Variable(name, typeKey string) *Entity {
	return c.variables[[2]string{name, typeKey}]
}

// AddVariable makes e the Variable of its name and type.
func (c *Catalog) AddVariable(e *Entity) { c.variables[[2]string{e.Name, e.TypeKey}] = e }

// Release lets go of all variables. Types and their methods are never freed, and lead to the entities of their cells.
func (c *Catalog) Release() {
	for _, e := range c.variables {
		if e.Address.IsValid() {
			e.Address = reflect.New(e.Address.Type().Elem())
		}
	}
}

// Pin makes a variable the meaning of its name in a Clone.
func (c *Catalog) Pin(e *Entity) { c.entities[e.Name] = e }

// Hide makes name mean what it does before any cell.
func (c *Catalog) Hide(name string) {
	delete(c.imports, name)
	delete(c.entities, name)
}

// Import makes name stand for the package at path.
func (c *Catalog) Import(name, path string) {
	delete(c.entities, name)
	c.imports[name] = path
}

// Imported returns the path of the package that a cell imported as name, or "".
func (c *Catalog) Imported(name string) string { return c.imports[name] }

// Imports returns the paths of the imported packages by name.
func (c *Catalog) Imports() map[string]string { return maps.Clone(c.imports) }

// Entities returns the current version of every name, sorted by name.
func (c *Catalog) Entities() []*Entity {
	return slices.SortedFunc(maps.Values(c.entities), func(a, b *Entity) int { return cmp.Compare(a.Name, b.Name) })
}

// Code returns the current constants, types, functions and methods that are wanted, from the oldest.
// It includes the methods that a changed type has not got back.
func (c *Catalog) Code(wanted func(*Entity) bool) []*Entity {
	var code []*Entity
	for _, e := range c.entities {
		if e.Kind != Var && wanted(e) {
			code = append(code, e)
		}
	}
	for _, method := range c.methods {
		if receiver := c.entities[method.Receiver.Name]; receiver != nil && receiver.Kind == Type && wanted(method) {
			code = append(code, method)
		}
	}
	slices.SortFunc(code, func(a, b *Entity) int { return cmp.Compare(a.ID, b.ID) })
	return code
}
