package files

import (
	"cmp"
	"math"
	"strings"
	"sync/atomic"
)

// A Header remembers the order of a CSV source's columns, which rows that are maps lose.
// It is safe for concurrent use, and a nil one knows no columns.
type Header struct {
	places atomic.Pointer[map[string]int] // negative, so that unknown names come last
}

// Learn takes the order from an input's files, in the place of any earlier one.
func (h *Header) Learn(in *Input) {
	places := map[string]int{}
	for i := range in.Files {
		if table := in.Files[i].Table; table != nil {
			for _, column := range table.Columns {
				if _, known := places[column.Name]; !known {
					places[column.Name] = math.MinInt + len(places)
				}
			}
		}
	}
	h.places.Store(&places)
}

// Compare orders names as the files do, and others after those, alphabetically.
func (h *Header) Compare(a, b string) int {
	var places map[string]int
	if h != nil && h.places.Load() != nil {
		places = *h.places.Load()
	}
	return cmp.Or(cmp.Compare(places[a], places[b]), strings.Compare(a, b))
}
