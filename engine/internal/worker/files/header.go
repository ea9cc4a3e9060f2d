package files

import (
	"cmp"
	"math"
	"strings"
	"sync/atomic"

	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// A ColumnOrder has the place of each of some files' columns. Places are negative, so that other names come last.
type ColumnOrder map[string]int

// Compare orders names as the files do, and others after those, alphabetically.
func (o ColumnOrder) Compare(a, b string) int {
	return cmp.Or(cmp.Compare(o[a], o[b]), strings.Compare(a, b))
}

// A Header remembers the order and the notations of a CSV source's columns, which rows that are maps lose.
// It is safe for concurrent use, and a nil one knows no columns.
type Header struct {
	order     atomic.Pointer[ColumnOrder]
	notations atomic.Pointer[map[string]scalar.Notation]
}

// Learn takes them from an input's files, in the place of any earlier ones.
func (h *Header) Learn(in *Input) {
	order, notations := ColumnOrder{}, map[string]scalar.Notation{}
	for i := range in.Files {
		if table := in.Files[i].Table; table != nil {
			for _, column := range table.Columns {
				if _, known := order[column.Name]; !known {
					order[column.Name] = math.MinInt + len(order)
					notations[column.Name] = column.Notation
				}
				notations[column.Name] = agreed(notations[column.Name], column.Notation)
			}
		}
		for _, c := range in.Files[i].Constants {
			if _, known := order[c.Name]; !known {
				order[c.Name] = math.MinInt + len(order)
			}
		}
	}
	h.order.Store(&order)
	h.notations.Store(&notations)
}

// agreed leaves open what two files do differently, so that no value is taken the wrong way.
func agreed(a, b scalar.Notation) scalar.Notation {
	if a.Mark != b.Mark {
		a.Mark = scalar.UnknownMark
	}
	if a.Order != b.Order {
		a.Order = scalar.UnknownOrder
	}
	return a
}

// Notations returns each column's, by its name. The map must not be changed.
func (h *Header) Notations() map[string]scalar.Notation {
	if h == nil || h.notations.Load() == nil {
		return nil
	}
	return *h.notations.Load()
}

// Order returns what was learnt last.
func (h *Header) Order() ColumnOrder {
	if h == nil || h.order.Load() == nil {
		return nil
	}
	return *h.order.Load()
}
