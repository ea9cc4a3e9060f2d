// Package conformance compares what cells print with what the Go compiler's programs print.
// Its tests do so for a corpus, for the toolchain's Example functions, and for the random programs made here.
package conformance

import (
	"fmt"
	"slices"
	"strings"
)

type kind int

const (
	integer kind = iota
	float
	text
	boolean
	structure
	array
	slice
	mapping
	pointer
	function
	boxed // an interface
)

// A goType is a type that random programs use.
type goType struct {
	name      string
	kind      kind
	elem, key *goType // a function takes key and returns elem
	fields    []variable
	length    int
	// comparable and printable are false where a pointer or function is inside.
	comparable, printable bool
	hasMethods            bool
}

type variable struct {
	name     string
	typ      *goType
	readOnly bool
}

func basic(name string, k kind) *goType {
	return &goType{name: name, kind: k, comparable: true, printable: true}
}

var (
	intType    = basic("int", integer)
	boolType   = basic("bool", boolean)
	stringType = basic("string", text)
	anyType    = &goType{name: "any", kind: boxed, printable: true}
	scorerType = &goType{name: "scorer", kind: boxed, printable: true}
)

func (g *generator) declareTypes() {
	g.types = []*goType{intType, intType, boolType, stringType, basic("float64", float), basic("float32", float)}
	for _, name := range []string{"int8", "int16", "int32", "int64", "uint", "uint8", "uint16", "uint32", "uint64"} {
		if g.chance(40) {
			g.types = append(g.types, basic(name, integer))
		}
	}
	for i := range 14 {
		t := g.composite()
		if i < 2 || t.kind == structure || t.kind != pointer && g.chance(30) {
			t = g.named(t, i)
		}
		g.types = append(g.types, t)
	}
	g.types = append(g.types, anyType, scorerType)
}

func (g *generator) composite() *goType {
	elem := pick(g, g.types)
	key := g.typeWhere(func(t *goType) bool { return t.kind == integer || t.kind == text })
	switch choice := g.random.IntN(10); {
	case choice == 0 || len(g.scorers) == 0:
		return g.typeWhere(func(t *goType) bool { return t.kind <= boolean })
	case choice == 1:
		n := 1 + g.random.IntN(3)
		return &goType{
			name:       fmt.Sprintf("[%d]%s", n, elem.name),
			kind:       array,
			elem:       elem,
			length:     n,
			comparable: elem.comparable,
			printable:  elem.printable,
		}
	case choice <= 3:
		return &goType{name: "[]" + elem.name, kind: slice, elem: elem, printable: elem.printable}
	case choice == 4:
		return &goType{
			name:      "map[" + key.name + "]" + elem.name,
			kind:      mapping,
			key:       key,
			elem:      elem,
			printable: elem.printable,
		}
	case choice == 5:
		return &goType{name: "*" + elem.name, kind: pointer, elem: elem}
	case choice == 6:
		return &goType{name: "func(" + key.name + ") " + elem.name, kind: function, key: key, elem: elem}
	}
	return g.structure()
}

func (g *generator) structure() *goType {
	t := &goType{kind: structure, comparable: true, printable: true}
	var lines []string
	for range 1 + g.random.IntN(4) {
		field := variable{name: g.fresh(pick(g, []string{"F", "f"})), typ: pick(g, g.types)}
		line := field.name + " " + field.typ.name
		if field.typ.kind == structure && !slices.Contains(lines, field.typ.name) && g.chance(50) {
			field.name, line = field.typ.name, field.typ.name
		}
		t.fields, lines = append(t.fields, field), append(lines, line)
		t.comparable, t.printable = t.comparable && field.typ.comparable, t.printable && field.typ.printable
	}
	t.name = "struct{ " + strings.Join(lines, "; ") + " }"
	return t
}

// named declares a type. Printable ones get the methods of a scorer, and some a String method.
func (g *generator) named(underlying *goType, i int) *goType {
	t := *underlying
	t.name, t.hasMethods = fmt.Sprint(pick(g, []string{"T", "t"}), "ype", i), t.printable
	declaration := fmt.Sprintf("type %s %s\n", t.name, underlying.name)
	if t.hasMethods {
		declaration += fmt.Sprintf("func (x %s) score(n int) int { return n + len(fmt.Sprint(x)) }\n", t.name)
		declaration += fmt.Sprintf("func (x *%s) set(to %[1]s) { *x = to }\n", t.name)
		g.scorers = append(g.scorers, &t)
	}
	if t.hasMethods && t.kind == integer {
		declaration += fmt.Sprintf("func (x %s) String() string { return fmt.Sprint(%q, int64(x)) }\n",
			t.name, t.name+"#")
	}
	g.cells = append(g.cells, declaration)
	return &t
}

func (g *generator) typeWhere(wanted func(*goType) bool) *goType {
	return pick(g, slices.DeleteFunc(slices.Clone(g.types), func(t *goType) bool { return !wanted(t) }))
}
