// Package rowtype lists the fields of users' row types as files see them.
package rowtype

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// A Field is a field of a struct, or of a struct inside it.
type Field struct {
	// Name is the field's name in files: from its tag, or else its own.
	// Names that would collide are qualified, as in "Boat.ID".
	Name string
	// Plain is the Name without that qualifier. It is read too.
	Plain   string
	GoName  string
	Type    reflect.Type
	Options []string // what follows the name in its tag
	Tagged  bool     // its tag has a name
	// Shadowed says that a shallower field has the Plain name, so this one is read only by its Name.
	Shadowed bool

	via    []hop
	offset uintptr
	depth  int

	embeddedPointer bool
}

// A hop is a pointer or a slice on the way to a field.
type hop struct {
	offset uintptr
	target reflect.Type
	length int // of a slice, whose target is its array
}

// In returns the field's address in the row, or nil if a pointer on the way is nil.
func (f *Field) In(row unsafe.Pointer) unsafe.Pointer {
	for _, h := range f.via {
		row = *(*unsafe.Pointer)(unsafe.Add(row, h.offset))
		if row == nil {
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
			made := reflect.New(h.target).UnsafePointer()
			if h.length > 0 {
				// All slices are laid out alike.
				*(*[]byte)(unsafe.Pointer(pointer)) = unsafe.Slice((*byte)(made), h.length)
			} else {
				*pointer = made
			}
		}
		row = *pointer
	}
	return row
}

// HasOption reports whether the field's tag has an option such as omitempty.
func (f *Field) HasOption(option string) bool { return slices.Contains(f.Options, option) }

// Omittable reports whether the field's tag lets a writer leave it out.
func (f *Field) Omittable() bool { return f.HasOption("omitempty") || f.HasOption("omitzero") }

// Optional reports whether a row may lack the field.
func (f *Field) Optional() bool { return f.Omittable() || f.embeddedPointer || f.Shadowed }

// CanBeNil reports whether the field's type has a value that stands for none.
func (f *Field) CanBeNil() bool {
	kind := f.Type.Kind()
	return kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface
}

// IsPath reports whether the field takes its file's path, and no column.
func (f *Field) IsPath() bool { return f.HasOption("file") }

// Spreads reports whether the field is a list with a name such as "p*", which stands for a column for each item.
func (f *Field) Spreads() bool {
	kind := f.Type.Kind()
	return (kind == reflect.Slice || kind == reflect.Array) && strings.Contains(f.Name, "*")
}

// Item returns the i-th of the n items of a field that Spreads.
func (f *Field) Item(i, n int) Field {
	item, number := *f, strconv.Itoa(i)
	item.Name, item.GoName = strings.Replace(f.Name, "*", number, 1), f.GoName+"["+number+"]"
	item.Type = f.Type.Elem()
	if f.Type.Kind() == reflect.Slice {
		item.via, item.offset = append(slices.Clip(f.via), hop{f.offset, reflect.ArrayOf(n, item.Type), n}), 0
	}
	item.offset += uintptr(i) * item.Type.Size()
	return item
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
	return markShadowed(lister{tag: tag}.list(Field{Type: t}))
}

// Columns lists the fields of a row for a flat table. Those of an inner struct
// are named like "Centre.X". A row that is no struct is one field, "value".
func Columns(t reflect.Type) []Field {
	if !IsStruct(t) {
		return []Field{{Name: "value", Plain: "value", GoName: "value", Type: t}}
	}
	return markShadowed(lister{tag: "csv", flatten: true}.list(Field{Type: t}))
}

// CheckColumns refuses to write a flat table that would have no columns.
func CheckColumns(row reflect.Type) error {
	if len(Columns(row)) == 0 {
		return fmt.Errorf("cannot write %s: it has no fields", gotype.Name(row))
	}
	return nil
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
