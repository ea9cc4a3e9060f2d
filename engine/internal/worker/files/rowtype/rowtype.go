// Package rowtype lists the fields of users' row types as files see them.
package rowtype

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// A Field is a field of a struct, or of a struct inside it.
type Field struct {
	Name    string // in files: from its tag, or else its own
	GoName  string
	Type    reflect.Type
	Options []string // what follows the name in its tag

	via    []hop
	offset uintptr
	depth  int

	embeddedPointer bool
}

// A hop is a pointer on the way to a field.
type hop struct {
	offset uintptr
	target reflect.Type
}

// In returns the field's address in the row, or nil if a pointer on the way is nil.
func (f *Field) In(row unsafe.Pointer) unsafe.Pointer {
	for _, h := range f.via {
		if row = *(*unsafe.Pointer)(unsafe.Add(row, h.offset)); row == nil {
			return nil
		}
	}
	return unsafe.Add(row, f.offset)
}

// Offset returns where the field lies in the row, unless a pointer is on the way.
func (f *Field) Offset() (offset uintptr, direct bool) { return f.offset, len(f.via) == 0 }

// Make returns the field's address in the row, filling the pointers on the way.
func (f *Field) Make(row unsafe.Pointer) unsafe.Pointer {
	if len(f.via) > 0 {
		row = f.makeWay(row)
	}
	return unsafe.Add(row, f.offset)
}

func (f *Field) makeWay(row unsafe.Pointer) unsafe.Pointer {
	for _, h := range f.via {
		pointer := (*unsafe.Pointer)(unsafe.Add(row, h.offset))
		if *pointer == nil {
			*pointer = reflect.New(h.target).UnsafePointer()
		}
		row = *pointer
	}
	return row
}

// HasOption reports whether the field's tag has an option such as omitempty.
func (f *Field) HasOption(option string) bool { return slices.Contains(f.Options, option) }

// Optional reports whether a writer may leave the field out.
func (f *Field) Optional() bool {
	return f.HasOption("omitempty") || f.HasOption("omitzero") || f.embeddedPointer
}

// IsStruct reports whether t, or what it points to, is read field by field.
func IsStruct(t reflect.Type) bool {
	t = Target(t)
	return t.Kind() == reflect.Struct && scalar.KindOf(t) == scalar.None
}

// Target returns what t points to, or t if it is no pointer.
func Target(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// Fields lists the fields of a struct or a pointer to one, lower-case ones too.
// Those of embedded structs count as its own. A field tagged "-" is left out.
func Fields(t reflect.Type, tag string) []Field {
	return unshadowed(lister{tag: tag}.list(Field{Type: t}))
}

// Columns lists the fields of a row for a flat table. Those of an inner struct
// are named like "Centre.X". A row that is no struct is one field, "value".
func Columns(t reflect.Type) []Field {
	if !IsStruct(t) {
		return []Field{{Name: "value", GoName: "value", Type: t}}
	}
	return unshadowed(lister{tag: "csv", flatten: true}.list(Field{Type: t}))
}

// CheckColumns refuses to write a flat table that would have no columns.
func CheckColumns(row reflect.Type) error {
	if len(Columns(row)) == 0 {
		return fmt.Errorf("cannot write %s: it has no fields", TypeName(row))
	}
	return nil
}

type lister struct {
	tag     string
	flatten bool
	outer   []reflect.Type
}

func (l lister) list(parent Field) (fields []Field) {
	t := Target(parent.Type)
	if t != parent.Type {
		parent.via, parent.offset = append(slices.Clip(parent.via), hop{parent.offset, t}), 0
	}
	l.outer = append(slices.Clip(l.outer), t)
	for i := range t.NumField() {
		sf := t.Field(i)
		name, options := l.nameOf(sf)
		if sf.Name == "_" || sf.Tag.Get(l.tag) == "-" {
			continue
		}
		f := Field{parent.Name + name, parent.GoName + sf.Name, sf.Type, options, parent.via, parent.offset + sf.Offset, parent.depth + 1, t != parent.Type && parent.depth > 0 || parent.embeddedPointer}
		switch inner := IsStruct(sf.Type) && !slices.Contains(l.outer, Target(sf.Type)); {
		case inner && sf.Anonymous && name == sf.Name && (!l.flatten || sf.Type.Kind() == reflect.Struct):
			f.Name, f.GoName = parent.Name, parent.GoName
			fields = append(fields, l.list(f)...)
		case inner && l.flatten && sf.Type.Kind() == reflect.Struct:
			f.Name, f.GoName = f.Name+".", f.GoName+"."
			fields = append(fields, l.list(f)...)
		default:
			fields = append(fields, f)
		}
	}
	return fields
}

func (l lister) nameOf(f reflect.StructField) (name string, options []string) {
	name = f.Tag.Get(l.tag)
	if l.flatten {
		// A column's name may hold commas.
		name = strings.TrimSuffix(name, ",omitempty")
	} else {
		parts := strings.Split(name, ",")
		name, options = parts[0], parts[1:]
	}
	if name == "" {
		name = f.Name
	}
	return name, options
}

// unshadowed keeps the shallowest field of each name, and gives a deeper one
// its place only where Go would.
func unshadowed(fields []Field) []Field {
	least := map[string]int{}
	for _, f := range fields {
		if depth, ok := least[f.Name]; !ok || f.depth < depth {
			least[f.Name] = f.depth
		}
	}
	return slices.DeleteFunc(fields, func(f Field) bool { return f.depth > least[f.Name] })
}

// Fold drops what names are matched without: case, spaces, _ and -.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '\ufeff' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// TypeName spells t as a cell would.
func TypeName(t reflect.Type) string { return gotype.Name(t) }
