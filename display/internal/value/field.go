package value

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// A Row is an element with its key.
type Row = sketch.Row

// What a row's key is called.
const (
	Key   = "Key"
	Round = "Round"
	Index = "Index"
)

// Schema describes rows.
type Schema struct {
	KeyName    string
	Key, Value reflect.Type
	// Order, if not nil, sorts the names of entries.
	Order func(a, b string) int
}

// CompareEntries orders the names of entries, alphabetically unless the rows' source knows better.
func (s Schema) CompareEntries(a, b string) int {
	if s.Order == nil {
		return strings.Compare(a, b)
	}
	return s.Order(a, b)
}

// Indexed is the schema of a sequence's elements.
func Indexed(element reflect.Type) Schema {
	return Schema{KeyName: Index, Key: reflect.TypeFor[int](), Value: element}
}

// Rounds is the schema of a loop's states.
func Rounds(state reflect.Type) Schema {
	return Schema{KeyName: Round, Key: reflect.TypeFor[int](), Value: state}
}

// A Field is a part of every row.
type Field struct {
	Name string
	Type reflect.Type
	sketch.Path
}

// InMap reports whether the field is a map's entry, which only the data can confirm.
func (f *Field) InMap() bool {
	return slices.ContainsFunc(f.Steps, func(s sketch.Step) bool { return s.Key != nil })
}

func (f Field) child(name string, t reflect.Type, s sketch.Step) Field {
	if f.Name != "" && !strings.HasPrefix(name, "[") && name != "" {
		name = "." + name
	}
	f.Name, f.Type, f.Steps = f.Name+name, t, append(slices.Clip(f.Steps), s)
	return f
}

func (s Schema) key() Field {
	return Field{Name: s.KeyName, Type: s.Key, Path: sketch.Path{InKey: true}}
}

// HasNamedEntries reports whether each element is a map from column names to
// values, as from a CSV file that is read without a struct.
func (s Schema) HasNamedEntries() bool {
	hasStringKeys := s.Value.Kind() == reflect.Map && s.Value.Key().Kind() == reflect.String
	return s.KeyName == Index && hasStringKeys && !HasText(s.Value)
}

// Entry is the field for one key of elements that have named entries.
func (s Schema) Entry(name string) Field {
	return Field{}.child(name, s.Value.Elem(), sketch.Step{Key: name})
}

// Columns lists the fields that a table shows: the key, unless it is an index,
// and then the value, with nested structs spread out.
func (s Schema) Columns() []Field {
	var columns []Field
	if s.KeyName != Index && s.Key.Size() > 0 {
		columns = spread(s.key(), false, nil)
	}
	name := "Value"
	if s.KeyName == Round {
		name = "State"
	}
	if IsRecord(s.Value) {
		name = ""
	}
	return append(columns, spread(Field{Name: name, Type: s.Value}, s.KeyName == Round, nil)...)
}

func spread(f Field, exported bool, outer []reflect.Type) []Field {
	const deepest = 3
	t := Pointee(f.Type)
	if !IsRecord(t) || len(outer) == deepest || slices.Contains(outer, t) {
		return []Field{f}
	}
	var leaves []Field
	fields := visibleFields(t, exported)
	for _, member := range fields {
		name := member.Name
		if member.Anonymous && IsRecord(member.Type) && promotesAll(t, member) {
			name = ""
		}
		child := f.child(name, member.Type, sketch.Step{Index: member.Index[0]})
		leaves = append(leaves, spread(child, exported, append(outer, t))...)
	}
	return leaves
}

// promotesAll reports whether every field of an embedded struct can be named without it.
func promotesAll(outer reflect.Type, embedded reflect.StructField) bool {
	if Pointee(embedded.Type) == outer {
		return false
	}
	for inner := range Pointee(embedded.Type).Fields() {
		if found, ok := outer.FieldByName(inner.Name); !ok || found.Index[0] != embedded.Index[0] {
			return false
		}
	}
	return true
}

// Lookup finds a field by a name such as "Loss", "Pos.X", "W[2]", "Key" or "Value".
func (s Schema) Lookup(name string) (Field, error) {
	whole := Field{Type: s.Value}
	if s.HasNamedEntries() && name != Index {
		return s.Entry(name), nil
	}
	path := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
	if len(path) > 0 {
		type start struct {
			root Field
			path []string
		}
		starts := []start{{whole, path}}
		if SameName(path[0], s.KeyName) {
			// A map's or a loop's key comes first; an index yields to a field of its name.
			at := 0
			if s.KeyName == Index {
				at = 1
			}
			starts = slices.Insert(starts, at, start{s.key(), path[1:]})
		}
		if SameName(path[0], "Value") || s.KeyName == Round && SameName(path[0], "State") {
			at := len(starts)
			if Pointee(s.Value).Kind() == reflect.Map {
				at = 0
			}
			starts = slices.Insert(starts, at, start{whole, path[1:]})
		}
		for _, from := range append(starts, start{s.key(), path}) {
			if f, ok := descend(from.root, from.path); ok {
				f.Name = name
				return f, nil
			}
		}
	}
	return Field{}, fmt.Errorf("%s has no field %q; there is %s", gotype.Name(s.Value), name, s.choices())
}

func (s Schema) choices() string {
	var names []string
	if s.KeyName == Index {
		names = append(names, Index)
	}
	columns := s.Columns()
	if t := Pointee(s.Value); t.Kind() == reflect.Struct && !IsRecord(t) && t != timeType {
		for _, member := range visibleFields(t, true) {
			columns = append(columns, Field{Name: member.Name})
		}
	}
	for _, f := range columns {
		names = append(names, f.Name)
	}
	return List(names)
}

func descend(f Field, path []string) (Field, bool) {
	for _, name := range path {
		switch t := Pointee(f.Type); t.Kind() {
		case reflect.Struct:
			member, ok := t.FieldByName(name)
			if !ok {
				member, ok = t.FieldByNameFunc(func(other string) bool { return SameName(name, other) })
			}
			if !ok {
				return f, false
			}
			for _, i := range member.Index {
				f = f.child("", member.Type, sketch.Step{Index: i})
			}
		case reflect.Slice, reflect.Array:
			i, err := strconv.Atoi(name)
			if err != nil || i < 0 || t.Kind() == reflect.Array && i >= t.Len() {
				return f, false
			}
			f = f.child("", t.Elem(), sketch.Step{Index: i})
		case reflect.Map:
			key, ok := parseKey(name, t.Key())
			if !ok {
				return f, false
			}
			f = f.child("", t.Elem(), sketch.Step{Key: key})
		default:
			return f, false
		}
	}
	return f, true
}

func parseKey(name string, t reflect.Type) (key any, ok bool) {
	if t.Kind() == reflect.String {
		return name, true
	}
	n, err := strconv.ParseInt(name, 10, 64)
	return n, err == nil && reflect.Zero(t).CanInt() && !t.OverflowInt(n)
}

var separators = strings.NewReplacer(" ", "", "_", "", "-", "")

// SameName matches names as CSV headers are matched.
func SameName(a, b string) bool {
	return strings.EqualFold(separators.Replace(a), separators.Replace(b))
}

// List joins names for a message, leaving out all but the first twenty.
func List(names []string) string {
	const most = 20
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
