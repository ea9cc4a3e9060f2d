package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
)

// Describe returns the struct that suits a file's rows.
func Describe(f files.Share) (_ *rowtype.Sketch, err error) {
	defer recoverDamage(f.Name, &err)
	file, err := open(f)
	if err != nil {
		return nil, err
	}
	return file.root.sketch(file.mayHoldNull), nil
}

// mayHoldNull goes by the statistics, since most writers declare every column optional.
func (f *openFile) mayHoldNull(n *node) bool { return n.optional && f.mayLackValues(n) }

// mayLackValues also looks at required columns, which lack a value where their group is null.
func (f *openFile) mayLackValues(n *node) bool {
	if n.kind != leafNode {
		return slices.ContainsFunc(n.children, f.mayLackValues)
	}
	return slices.ContainsFunc(f.RowGroups, func(group rowGroup) bool {
		nulls := group.Columns[n.index].Metadata.Statistics.Nulls
		return group.NumRows > 0 && (!nulls.Valid || nulls.V > 0)
	})
}

func (n *node) sketch(nullable func(*node) bool) *rowtype.Sketch {
	if n.kind == mapNode && n.children[0].kind != leafNode { // such a key may not suit a Go map
		n = n.asList()
	}
	s := &rowtype.Sketch{Name: n.name, Nullable: nullable(n)}
	for _, child := range n.children {
		s.Parts = append(s.Parts, child.sketch(nullable))
	}
	switch n.kind {
	case leafNode:
		s.Type = leafOf(n).goType
		if n.element.converted(deprecated.Interval) {
			s.Remark = "make it a string if any interval has months, which the footer does not tell"
		}
	case structNode:
		s.Type = rowtype.StructSketch
	case listNode:
		s.Type = rowtype.SliceSketch
	case mapNode:
		s.Type = rowtype.MapSketch
	}
	return s
}

// describe spells a column's type for a message.
func (n *node) describe() string {
	if n.kind == leafNode {
		return leafOf(n).goType + " values"
	}
	return [...]string{structNode: "structs", listNode: "lists", mapNode: "maps"}[n.kind]
}
