package files

import (
	"cmp"
	"math"
	"strings"
	"sync/atomic"
)

// A ColumnOrder has the place of each of some files' columns. Places are negative, so that other names come last.
type ColumnOrder map[string]int

// Compare orders names as the files do, and others after those, alphabetically.
func (o ColumnOrder) Compare(a, b string) int {
	return cmp.Or(cmp.Compare(o[a], o[b]), strings.Compare(a, b))
}

// A Header remembers the order of a CSV source's columns, which rows that are maps lose.
// It is safe for concurrent use, and a nil one knows no columns.
type Header struct{ order atomic.Pointer[ColumnOrder] }

// Learn takes the order from an input's files, in the place of any earlier one.
func (h *Header) Learn(in *Input) {
	order := ColumnOrder{}
	for i := range in.Files {
		if table := in.Files[i].Table; table != nil {
			for _, column := range table.Columns {
				if _, known := order[column.Name]; !known {
					order[column.Name] = math.MinInt + len(order)
				}
			}
		}
	}
	h.order.Store(&order)
}

// Order returns what was learnt last.
func (h *Header) Order() ColumnOrder {
	if h == nil || h.order.Load() == nil {
		return nil
	}
	return *h.order.Load()
}
