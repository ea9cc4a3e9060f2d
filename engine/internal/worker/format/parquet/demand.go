package parquet

import (
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/internal/common/condition"
)

// ownerOf returns the index of the struct's own field that is, or embeds, one that files see.
// It is -1 behind a pointer.
func ownerOf(row reflect.Type, f rowtype.Field) int {
	offset, direct := f.Offset()
	if !direct || row.Kind() != reflect.Struct {
		return -1
	}
	return slices.IndexFunc(slices.Collect(row.Fields()), func(own reflect.StructField) bool {
		return own.Offset <= offset && offset < own.Offset+own.Type.Size()
	})
}

// GroupsToSkip implements files.Columnar, by the row groups' statistics.
func (Format) GroupsToSkip(
	whole files.Share, row reflect.Type, rows condition.Condition,
) (skipped []int, all int, err error) {
	defer recoverDamage(whole.Name, &err)
	file, err := open(whole)
	if err != nil || !rowtype.IsStruct(row) {
		return nil, 0, err
	}
	columns := map[int]*node{} // by field
	for _, f := range rowtype.Fields(row, "parquet") {
		found, owner := rowtype.Match(f.Name, file.root.childNames()), ownerOf(row, f)
		if len(found) == 1 && owner >= 0 && !f.IsPath() && row.Field(owner).Type == f.Type &&
			isOrderedAs(file.root.children[found[0]], f.Type) {
			columns[owner] = file.root.children[found[0]]
		}
	}
	for i, group := range file.RowGroups {
		if !rows.MayHold(func(field int) (least, greatest any) { return group.bounds(columns[field]) }) {
			skipped = append(skipped, i)
		}
	}
	return skipped, len(file.RowGroups), nil
}

// isOrderedAs reports whether a column's values become values of type t without a change in their order.
func isOrderedAs(n *node, t reflect.Type) bool {
	if n.kind != leafNode {
		return false
	}
	switch kind := scalar.KindOf(t); kind {
	case scalar.Int, scalar.Time:
		return leafOf(n).kind == kind && n.column.Type != format.Int96
	case scalar.Float, scalar.String:
		return isVerbatim(n, t)
	}
	return false
}

// bounds is a condition.Bounds for a column, which may be nil.
// A null would become a zero value or an error, so it must have none.
func (group *rowGroup) bounds(n *node) (least, greatest any) {
	if n == nil {
		return nil, nil
	}
	s := group.Columns[n.index].Metadata.Statistics
	if n.optional && (!s.Nulls.Valid || s.Nulls.V > 0) || s.Least == nil || s.Greatest == nil {
		return nil, nil
	}
	return bound(n, s.Least), bound(n, s.Greatest)
}

func bound(n *node, plain []byte) any {
	var v value
	switch {
	case n.column.HasTexts():
		return string(plain)
	case n.column.Type == format.Int32 && len(plain) == 4:
		v.word = uint64(int32(binary.LittleEndian.Uint32(plain)))
	case n.column.Type != format.Int32 && len(plain) == 8:
		v.word = binary.LittleEndian.Uint64(plain)
	default:
		return nil
	}
	switch l := leafOf(n); l.kind {
	case scalar.Int:
		return l.whole(v)
	case scalar.Time:
		return l.time(v)
	default:
		return l.float(v)
	}
}
