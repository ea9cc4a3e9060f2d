// Package parquet reads and writes users' rows as Parquet. It takes the format's structures and
// encodings from parquet-go, but not its rows: those go through reflection for each value, leave out
// lower-case fields and, where a column is missing or of another type, give zeros without a word.
package parquet

import (
	"strings"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/renoir-go/renoir/engine/internal/worker/format/parquet/page"
)

type nodeKind uint8

const (
	leafNode nodeKind = iota
	structNode
	listNode // its one child is the item
	mapNode  // its children are the key and the value
)

// A node is a part of a file's schema, with Parquet's several spellings of
// lists and maps reduced to one.
//
// Each value of a leaf column comes with two levels. The definition level
// counts the optional and repeated nodes above it that are present, so it tells
// a null or an empty list, and where. The repetition level says which enclosing
// list the value continues; 0 starts a row.
type node struct {
	kind       nodeKind
	name, path string
	children   []*node
	optional   bool
	defined    int32 // the definition level at which it is not null
	repetition int32 // of a list or a map: the level that continues it

	// The rest is for leaves.
	element *element
	column  page.Column
	index   int
	unit    time.Duration // if Arrow's metadata says that it holds durations
}

// An element is a part of the schema as the file has it.
type element struct {
	*format.SchemaElement
	children []*element
}

func (e *element) is(repetition format.FieldRepetitionType) bool {
	return e.RepetitionType.V == repetition
}

func (e *element) converted(t deprecated.ConvertedType) bool {
	return e.ConvertedType.Valid && e.ConvertedType.V == t
}

// deepestSchema is the deepest nesting that is read or written. Levels are kept in bytes.
const deepestSchema = 250

// readElement takes an element and its descendants off a list, which has them depth first.
func readElement(list *[]format.SchemaElement, depth int) *element {
	if depth > deepestSchema {
		panic(page.Unsupported("columns nested more than 250 deep"))
	}
	e := &element{SchemaElement: &(*list)[0]}
	*list = (*list)[1:]
	for range e.NumChildren.V {
		e.children = append(e.children, readElement(list, depth+1))
	}
	return e
}

func (f *openFile) readSchema() *node {
	list := f.Schema
	root := f.structNode(readElement(&list, 0), "", 0, 0)
	if arrow, ok := lookUp(f.Keys, "ARROW:schema"); ok {
		if units := arrowUnits(arrow); len(units) == len(f.leaves) {
			for i, leaf := range f.leaves {
				leaf.unit = units[i]
			}
		}
	}
	return root
}

// newNode describes e, given the levels of its parent.
func (f *openFile) newNode(e *element, path string, defined, repetition int32) *node {
	if e.is(format.Repeated) {
		item := f.presentNode(e, path, defined+1, repetition+1)
		return &node{
			kind: listNode, name: e.Name, path: path, children: []*node{item},
			defined: defined, repetition: repetition + 1,
		}
	}
	if e.is(format.Required) {
		return f.presentNode(e, path, defined, repetition)
	}
	n := f.presentNode(e, path, defined+1, repetition)
	n.optional = true
	return n
}

// presentNode describes e, given its own levels.
func (f *openFile) presentNode(e *element, path string, defined, repetition int32) *node {
	n := &node{name: e.Name, path: path, defined: defined, repetition: repetition + 1}
	if len(e.children) == 0 && e.Type.Valid {
		n.element, n.index = e, len(f.leaves)
		n.column = page.Column{
			Type: e.Type.V, Length: int(e.TypeLength.V), MaxDefinition: defined, MaxRepetition: repetition,
		}
		f.leaves = append(f.leaves, n)
		return n
	}
	_, isList := e.LogicalType.Value.(*format.ListType)
	_, isMap := e.LogicalType.Value.(*format.MapType)
	isMap = isMap || e.converted(deprecated.Map) || e.converted(deprecated.MapKeyValue)
	if len(e.children) != 1 || !e.children[0].is(format.Repeated) ||
		!isMap && !isList && !e.converted(deprecated.List) {
		return f.structNode(e, path, defined, repetition)
	}
	entry := e.children[0]
	n.kind = listNode
	if isMap && len(entry.children) == 2 {
		n.kind = mapNode
	}
	// Older writers have no wrapper around a list's item, and say so by these names.
	isWrapper := len(entry.children) == 1 && !entry.children[0].is(format.Repeated) &&
		entry.Name != "array" && !strings.HasSuffix(entry.Name, "_tuple")
	if n.kind == listNode && !isWrapper {
		n.children = []*node{f.presentNode(entry, path, defined+1, repetition+1)}
		return n
	}
	for _, part := range entry.children {
		n.children = append(n.children, f.newNode(part, path, defined+1, repetition+1))
	}
	return n
}

func (f *openFile) structNode(e *element, path string, defined, repetition int32) *node {
	n := &node{kind: structNode, name: e.Name, path: path, defined: defined}
	for _, part := range e.children {
		partPath := strings.TrimPrefix(path+"."+part.Name, ".")
		n.children = append(n.children, f.newNode(part, partPath, defined, repetition))
	}
	return n
}

// asList returns a map as a list of structs with a key and a value. Those keep any kind of key, and repeated ones.
func (n *node) asList() *node {
	list := *n
	list.kind = listNode
	list.children = []*node{{kind: structNode, path: n.path, children: n.children, defined: n.defined + 1}}
	return &list
}

func (n *node) childNames() (names []string) {
	for _, child := range n.children {
		names = append(names, child.name)
	}
	return names
}

// logicalType also understands the older annotations, which have no structure.
func (e *element) logicalType() format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := format.TimeUnit{Value: new(format.MilliSeconds)}, format.TimeUnit{Value: new(format.MicroSeconds)}
	switch old := e.ConvertedType.V; old {
	case deprecated.UTF8, deprecated.Enum:
		return new(format.StringType)
	case deprecated.Json:
		return new(format.JsonType)
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{BitWidth: 8 << (old - deprecated.Uint8)}
	}
	return nil
}
