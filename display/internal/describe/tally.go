package describe

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
)

// A tally counts values by the method of Misra and Gries: exactly while few are
// distinct; after that it forgets the rare ones, and its counts are lower bounds.
type tally struct {
	counts  map[string]*int64
	names   map[any]string // of codes, whose String methods may be slow
	dropped int64          // the most by which a count can be short
}

const tallySize = 10_000

func (t *tally) add(v reflect.Value) {
	label := t.label(v)
	if n := t.counts[label]; n != nil {
		*n++
		return
	}
	switch {
	case t.counts == nil:
		t.counts = map[string]*int64{}
	case len(t.counts) == tallySize:
		t.dropped++
		maps.DeleteFunc(t.counts, func(_ string, n *int64) bool { *n--; return *n == 0 })
		return
	}
	t.counts[strings.Clone(label)] = new(int64(1))
}

func (t *tally) label(v reflect.Value) string {
	const longest = 1000
	write := value.Format{Budget: longest}.String
	switch {
	case v.Kind() == reflect.String && v.Len() <= longest && v.Type().NumMethod() == 0:
		return v.String()
	case v.Kind() != reflect.Bool && !v.CanInt() && !v.CanUint():
		return write(v)
	}
	code := v.Interface()
	name, known := t.names[code]
	if !known {
		if t.names == nil || len(t.names) == tallySize {
			t.names = map[any]string{}
		}
		name = write(v)
		t.names[code] = name
	}
	return name
}

func (t *tally) distinct() string {
	switch {
	case t.dropped > 0:
		return "≥" + text.Count(tallySize)
	case t.counts == nil:
		return ""
	}
	return text.Count(len(t.counts))
}

func (t *tally) commonest() string {
	const shown = 3
	labels := slices.SortedFunc(maps.Keys(t.counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(*t.counts[b], *t.counts[a]), strings.Compare(a, b))
	})
	var parts []string
	for _, label := range labels[:min(len(labels), shown)] {
		n := *t.counts[label]
		if n <= t.dropped { // a forgotten value may be commoner
			break
		}
		count := text.Count(n)
		if t.dropped > 0 {
			count = "≥" + count
		}
		parts = append(parts, text.Cut(text.Escape(label), 24)+" ("+count+")")
	}
	if len(parts) == 0 && t.dropped > 0 {
		return "none stands out"
	}
	return strings.Join(parts, ", ")
}
