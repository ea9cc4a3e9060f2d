// Package catalog records what a session's cells have declared.
//
// Any name may be declared again, while earlier code goes on using the earlier meaning. So code refers
// to entities, each one version of a name, and only new cells look names up.
package catalog

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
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

	Receiver *Entity   // of a Method
	Methods  []*Entity // of a Type: the current version of each method

	Address reflect.Value // of a Var: a pointer to it
}

var lastID atomic.Int64

// NewEntity returns an entity that is in no catalog yet.
func NewEntity(name string, kind Kind) *Entity {
	return &Entity{ID: lastID.Add(1), Name: name, Kind: kind}
}

// Mark is a letter that separates a generated name from its number. Cells may not use it in their names.
const Mark = "ˑ"

var versionSuffix = regexp.MustCompile(Mark + `\d*`)

// UniqueName returns an identifier that no other entity has.
func (e *Entity) UniqueName() string { return e.Name + Mark + strconv.FormatInt(e.ID, 10) }

// Plain returns text with the unique names in it turned back into the names that the user wrote.
func Plain(text string) string { return versionSuffix.ReplaceAllString(text, "") }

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
}

// New returns an empty catalog.
func New() *Catalog {
	return &Catalog{entities: map[string]*Entity{}, imports: map[string]string{}}
}

// Lookup returns the current version of name, or nil.
func (c *Catalog) Lookup(name string) *Entity { return c.entities[name] }

// Bind makes e the meaning of its name.
func (c *Catalog) Bind(e *Entity) {
	delete(c.imports, e.Name)
	c.entities[e.Name] = e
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
