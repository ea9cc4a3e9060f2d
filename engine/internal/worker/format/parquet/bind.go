package parquet

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/format/jsonl"
	"github.com/renoir-go/renoir/engine/internal/worker/format/parquet/page"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// A readFunc takes a node's next value from the cursors and stores it in the zero value at dst.
type readFunc func(dst unsafe.Pointer)

// bind returns the function that reads n as t, and adds cursors for the columns that it needs.
func (r *Rows) bind(n *node, t reflect.Type) (readFunc, error) {
	first := len(r.cursors)
	read, err := r.bindPresent(n, t)
	if err != nil || !n.optional {
		return read, err
	}
	missing := jsonl.RefusalOfNull(t, "parquet")
	if r.file.own && scalar.KindOf(t) == scalar.Time { // the zero time is written as null
		missing = nil
	}
	cursors := r.cursorsFrom(first)
	return func(dst unsafe.Pointer) {
		if !absent(cursors, n.defined) {
			read(dst)
		} else if missing != nil {
			r.blame(n, missing)
		}
	}, nil
}

func (r *Rows) cursorsFrom(first int) []*cursor { return slices.Clone(r.cursors[first:]) }

// absent reports whether the next value is not defined up to a level. Each
// column below then holds one placeholder for it, which is passed over.
func absent(cursors []*cursor, level int32) bool {
	if cursors[0].definition() >= level {
		return false
	}
	for _, c := range cursors {
		c.next()
	}
	return true
}

func (r *Rows) bindPresent(n *node, t reflect.Type) (readFunc, error) {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer && (n.kind != leafNode || t.Elem().Kind() != reflect.Pointer):
		slab := scalar.NewSlab(t.Elem())
		read, err := r.bindPresent(n, t.Elem())
		return func(dst unsafe.Pointer) {
			*(*unsafe.Pointer)(dst) = slab.New()
			read(*(*unsafe.Pointer)(dst))
		}, err
	case n.kind == leafNode:
		return r.bindLeaf(n, t)
	case n.kind == structNode && rowtype.IsStruct(t):
		return r.bindStruct(n, t)
	case n.kind == listNode && (kind == reflect.Slice || kind == reflect.Array):
		return r.bindList(n, t)
	case n.kind == mapNode && kind == reflect.Map && t.Key().Kind() != reflect.Interface:
		return r.bindMap(n, t)
	case n.kind == mapNode && kind == reflect.Slice:
		return r.bindList(n.asList(), t)
	}
	return nil, r.mismatch(n, t)
}

func (r *Rows) mismatch(n *node, t reflect.Type) error {
	if n == r.file.root {
		return fmt.Errorf("%s has %s, so its rows need a struct, not %s; %%schema FILE prints one",
			r.file.Name, english.PlainPlural(len(n.children), "column"), gotype.Name(t))
	}
	return fmt.Errorf("%s: the column %s holds %s, which cannot be read as %s",
		r.file.Name, n.path, n.describe(), gotype.Name(t))
}

func (r *Rows) bindLeaf(n *node, t reflect.Type) (readFunc, error) {
	l := leafOf(n)
	store := r.storeFor(l, n, t)
	if store == nil {
		return nil, r.mismatch(n, t)
	}
	c := &cursor{Cursor: page.Cursor{Column: n.column}, column: n.index}
	r.cursors = append(r.cursors, c)
	return func(dst unsafe.Pointer) {
		v := c.next()
		if err := store(dst, v); err != nil {
			r.blame(n, fmt.Errorf("%s %w", files.Quote(l.text(nil, v)), err))
		}
	}, nil
}

// A lackingField has no column in the file. The session decides whether it can do without.
type lackingField struct {
	rowtype.Field
	noColumn error
}

// eachField calls bind with each field of a struct, and the child of n that it takes.
func (r *Rows) eachField(n *node, t reflect.Type, bind func(*node, rowtype.Field) error) error {
	names := n.childNames()
	for _, f := range rowtype.Fields(t, "parquet") {
		found := f.Match(names)
		if len(found) == 0 || f.IsPath() {
			noColumn := rowtype.NoColumn(r.file.Name, t, f, "parquet", names)
			if n != r.file.root { // so that it is taken for no field of the row itself
				f.Name, f.Plain = n.path+"."+f.Name, n.path+"."+f.Plain
			}
			r.lacking = append(r.lacking, lackingField{f, noColumn})
			continue
		} else if len(found) > 1 && names[found[0]] == names[found[1]] {
			panic(page.Unsupported(fmt.Sprintf("two columns of one name, %q", names[found[0]])))
		} else if len(found) > 1 {
			return fmt.Errorf("%s has several columns for the field %s; "+
				"choose one with the tag `parquet:%q` or `parquet:%q`",
				r.file.Name, f.GoName, names[found[0]], names[found[1]])
		}
		if err := bind(n.children[found[0]], f); err != nil {
			return err
		}
	}
	return nil
}

func (r *Rows) bindStruct(n *node, t reflect.Type) (readFunc, error) {
	var reads []readFunc
	err := r.eachField(n, t, func(child *node, f rowtype.Field) error {
		read, err := r.bind(child, f.Type)
		reads = append(reads, func(dst unsafe.Pointer) { read(f.Make(dst)) })
		return err
	})
	if len(reads) == 0 && err == nil && len(rowtype.Fields(t, "parquet")) > 0 {
		return nil, r.lacking[len(r.lacking)-1].noColumn
	} else if len(reads) == 0 && err == nil {
		return nil, r.mismatch(n, t)
	}
	return func(dst unsafe.Pointer) {
		for _, read := range reads {
			read(dst)
		}
	}, err
}

// eachEntry calls read for each entry of a list or a map that is not null.
func eachEntry(n *node, cursors []*cursor, read func()) {
	for more := !absent(cursors, n.defined+1); more; {
		read()
		more = cursors[0].continues(n.repetition)
	}
}

func (r *Rows) bindList(n *node, t reflect.Type) (readFunc, error) {
	first := len(r.cursors)
	readItem, err := r.bind(n.children[0], t.Elem())
	cursors := r.cursorsFrom(first)
	if item := n.children[0]; err == nil && t.Kind() == reflect.Slice && item.kind == leafNode &&
		!item.column.HasTexts() && isVerbatim(item, t.Elem()) {
		return readWords(n, cursors, readItem), nil
	}
	items := reflect.New(reflect.SliceOf(t.Elem())).Elem()
	return func(dst unsafe.Pointer) {
		items.Clear()
		items.SetLen(0)
		eachEntry(n, cursors, func() {
			items.Grow(1)
			items.SetLen(items.Len() + 1)
			readItem(items.Index(items.Len() - 1).Addr().UnsafePointer())
		})
		list := reflect.NewAt(t, dst).Elem()
		if t.Kind() == reflect.Slice {
			list.Set(reflect.MakeSlice(t, items.Len(), items.Len()))
		}
		reflect.Copy(list, items)
		if list.Len() != items.Len() {
			r.blame(n, fmt.Errorf("the list has %s, but the field is a %s",
				english.PlainPlural(items.Len(), "item"), gotype.Name(t)))
		}
	}, err
}

// readWords reads a slice of numbers that need no conversion, such as a model's features.
func readWords(n *node, cursors []*cursor, readItem readFunc) readFunc {
	c := cursors[0]
	var words []uint64
	return func(dst unsafe.Pointer) {
		words = words[:0]
		eachEntry(n, cursors, func() {
			if len(c.Definitions) > 0 {
				words = append(words, 0)
				readItem(unsafe.Pointer(&words[len(words)-1]))
				return
			}
			end := c.slot + 1
			for end < c.Slots && c.Repetitions[end] >= n.repetition {
				end++
			}
			words = append(words, c.Words[c.slot:end]...)
			c.slot, c.value = end, end
		})
		*(*[]uint64)(dst) = slices.Clip(append([]uint64{}, words...))
	}
}

func (r *Rows) bindMap(n *node, t reflect.Type) (readFunc, error) {
	first := len(r.cursors)
	readKey, err := r.bind(n.children[0], t.Key())
	if err != nil {
		return nil, err
	}
	readValue, err := r.bind(n.children[1], t.Elem())
	cursors := r.cursorsFrom(first)
	key, value := reflect.New(t.Key()), reflect.New(t.Elem())
	return func(dst unsafe.Pointer) {
		m := reflect.MakeMap(t)
		eachEntry(n, cursors, func() {
			key.Elem().SetZero()
			value.Elem().SetZero()
			readKey(key.UnsafePointer())
			readValue(value.UnsafePointer())
			m.SetMapIndex(key.Elem(), value.Elem())
		})
		reflect.NewAt(t, dst).Elem().Set(m)
	}, err
}
