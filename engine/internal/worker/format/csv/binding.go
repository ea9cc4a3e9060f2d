package csv

import (
	"bytes"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/format/jsonl"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// A binding fills one field from one column.
type binding struct {
	column int
	field  rowtype.Field
	parser *scalar.Parser
	slab   *scalar.Slab   // for a pointer field
	json   *jsonl.Decoder // for a slice, a map or the like, which a cell holds as JSON
	// missing is the error for a cell with no value, or nil if the field can do without.
	missing error
	// isMarked, if not nil, knows the user's marks of a missing value.
	isMarked func(text []byte) bool
	// guarded says that the file may be WriteCSV's, with its apostrophes.
	guarded bool
}

func newBinding(column int, field rowtype.Field, notation scalar.Notation, arena *scalar.Arena) binding {
	target := rowtype.Target(field.Type)
	b := binding{column: column, field: field, parser: scalar.NewParser(target, notation, arena)}
	if b.parser.Kind == scalar.None {
		b.json = jsonl.NewDecoder(target, notation.Layout, arena)
	}
	switch field.Type.Kind() {
	case reflect.Pointer:
		b.slab = scalar.NewSlab(target)
	case reflect.Slice, reflect.Map, reflect.Interface:
	default:
		b.missing = fmt.Errorf("is a missing value, which the field %s cannot hold; make it a pointer, *%s, to get nil",
			field.GoName, gotype.Name(target))
	}
	return b
}

// set takes a cell whose guard is off.
func (b *binding) set(dst unsafe.Pointer, cell *Cell) error {
	text := cell.Text
	if b.parser.Kind == scalar.String {
		if len(text) == 0 && !cell.Quoted || b.isMarked != nil && b.isMarked(text) {
			return nil
		}
		if b.slab != nil && cell.Quoted && b.guarded && onlyApostrophes(text) {
			text = text[1:]
		}
	} else {
		if cell.Quoted {
			text = bytes.TrimSpace(text)
		}
		if scalar.IsMissing(text) || b.isMarked != nil && b.isMarked(text) {
			return b.setMissing(dst, text)
		}
	}
	if b.slab != nil {
		*(*unsafe.Pointer)(dst) = b.slab.New()
		dst = *(*unsafe.Pointer)(dst)
	}
	if b.json != nil {
		return b.setJSON(dst, text)
	}
	return b.parser.Parse(dst, text)
}

func (b *binding) setMissing(dst unsafe.Pointer, text []byte) error {
	// A type that reads its own text may have a meaning for this one.
	if b.missing != nil && b.parser.Kind == scalar.Text && b.parser.Parse(dst, text) == nil {
		return nil
	}
	return b.missing
}

func (b *binding) setJSON(dst unsafe.Pointer, text []byte) error {
	err := b.json.Decode(dst, text)
	if err != nil && b.field.Type == reflect.TypeFor[any]() {
		*(*any)(dst), err = string(text), nil
	}
	if err != nil {
		return fmt.Errorf("is not JSON for a %s: %w", gotype.Name(b.field.Type), err)
	}
	return nil
}
