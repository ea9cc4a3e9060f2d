// Package parquet reads and writes users' rows as Parquet. The library deals
// with pages and encodings; this package maps columns to Go values itself,
// because the library leaves out lower-case fields and, where a column is
// missing or of another type, gives zeros without a word.
package parquet

import (
	"errors"
	"fmt"
	"io"
	"strings"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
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
	column     *pq.Column
	children   []*node
	optional   bool
	defined    int // the definition level at which it is not null
	repetition int // of a list or a map: the level that continues it
}

// newNode describes c, given the levels of its parent.
func newNode(c *pq.Column, path string, defined, repetition int) *node {
	if c.Repeated() {
		item := presentNode(c, path, defined+1, repetition+1)
		return &node{kind: listNode, name: c.Name(), path: path, children: []*node{item}, defined: defined, repetition: repetition + 1}
	}
	if !c.Optional() {
		return presentNode(c, path, defined, repetition)
	}
	n := presentNode(c, path, defined+1, repetition)
	n.optional = true
	return n
}

// presentNode describes c, given its own levels.
func presentNode(c *pq.Column, path string, defined, repetition int) *node {
	n := &node{name: c.Name(), path: path, column: c, defined: defined, repetition: repetition + 1}
	if c.Leaf() {
		return n
	}
	parts := c.Columns()
	if len(parts) == 1 && parts[0].Repeated() {
		entry, inner := parts[0], parts[0].Columns()
		switch logicalType(c).(type) {
		case *format.MapType:
			if len(inner) == 2 {
				n.kind, n.children = mapNode, []*node{newNode(inner[0], path, defined+1, repetition+1), newNode(inner[1], path, defined+1, repetition+1)}
				return n
			}
		case *format.ListType:
			// Older writers have no wrapper around the item, and say so by these names.
			if len(inner) == 1 && entry.Name() != "array" && !strings.HasSuffix(entry.Name(), "_tuple") {
				n.kind, n.children = listNode, []*node{newNode(inner[0], path, defined+1, repetition+1)}
			} else {
				n.kind, n.children = listNode, []*node{presentNode(entry, path, defined+1, repetition+1)}
			}
			return n
		}
	}
	n.kind = structNode
	for _, part := range parts {
		n.children = append(n.children, newNode(part, strings.TrimPrefix(path+"."+part.Name(), "."), defined, repetition))
	}
	return n
}

func logicalType(c *pq.Column) format.LogicalTypeValue {
	if t := c.Type().LogicalType(); t != nil {
		return t.Value
	}
	return nil
}

func (n *node) childNames() (names []string) {
	for _, child := range n.children {
		names = append(names, child.name)
	}
	return names
}

// writerKey is in the metadata of this package's own files, with the version of
// its conventions: a zero time is null, and a duration counts nanoseconds.
const writerKey, writerVersion = "renoir.rows", "1"

// An openFile is a Parquet file whose footer has been read.
type openFile struct {
	*pq.File
	name string
	root *node
	own  bool
}

func open(f files.Share) (file *openFile, err error) {
	defer recoverDamage(f.Name, &err)
	var head, tail [len(magic)]byte
	if _, err := f.Content.ReadAt(head[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, files.Cannot("read", f.Name, err)
	} else if string(head[:]) != magic {
		return nil, fmt.Errorf("%s is not a Parquet file", f.Name)
	}
	if _, err := f.Content.ReadAt(tail[:], f.Size-int64(len(tail))); err != nil || string(tail[:]) != magic || f.Size < 12 {
		return nil, fmt.Errorf("%s is truncated: it lacks the footer of a Parquet file", f.Name)
	}
	opened, err := pq.OpenFile(f.Content, f.Size, pq.SkipPageIndex(true), pq.SkipBloomFilters(true), pq.ReadBufferSize(64<<10))
	if err != nil {
		return nil, damage(f.Name, err)
	}
	_, own := opened.Lookup(writerKey)
	return &openFile{opened, f.Name, presentNode(opened.Root(), "", 0, 0), own}, nil
}

// damage does not wrap its cause, which may be an io.EOF that is no end of rows.
func damage(name string, cause any) error {
	return fmt.Errorf("%s is a damaged Parquet file: %v", name, cause)
}

// recoverDamage turns a panic into an error: the library panics on some damaged files.
func recoverDamage(name string, err *error) {
	if cause := recover(); cause != nil {
		*err = damage(name, cause)
	}
}
