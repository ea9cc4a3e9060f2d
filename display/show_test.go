package display_test

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/display"
	"github.com/renoir-go/renoir/display/present"
	"github.com/renoir-go/renoir/internal/view"
)

type celsius float64

func (c celsius) String() string { return fmt.Sprintf("%.1f°C", float64(c)) }

type touchy struct{ N int }

func (t touchy) String() string { return fmt.Sprint(10 / t.N) }

type node struct {
	N    int
	Next *node
}

type stamped struct {
	time.Time
	Level int
}

func TestSmallValuesTakeOneLine(t *testing.T) {
	ring := &node{N: 1}
	ring.Next = &node{2, ring}
	list := []any{1, nil}
	list[1] = list
	tree := map[string]any{}
	tree["self"] = tree
	shared := &point{1, 2}
	type pointer *pointer
	var itself pointer
	itself = &itself

	for _, c := range []struct {
		value any
		want  string
	}{
		{42, "42"}, {uint64(math.MaxUint64), "18446744073709551615"}, {true, "true"}, {1 + 2i, "(1+2i)"},
		{1.0 / 3, "0.3333333333333333"}, {float32(0.1), "0.1"},
		{math.Inf(-1), "-Inf"}, {1e21, "1e+21"}, {1234567.0, "1.234567e+06"},
		{"two\nlines", "two\nlines"}, {"", `""`}, {"\x1b[2J\a\u202e\xff", `\x1b[2J\a\u202e\xff`},
		{nil, "nil"}, {(*point)(nil), "nil"}, {(*display.Chart)(nil), "nil"}, {[]int(nil), "[]"}, {[]point{}, "[]"},
		{[]int{1, 2, 3}, "[1 2 3]"}, {[]string{"a", "b c", ""}, `[a "b c" ""]`},
		{map[int]string{10: "x", 9: "y"}, "map[9:y 10:x]"}, {map[any]int{"a": 1, 2: 2, nil: 3}, "map[nil:3 2:2 a:1]"},
		{point{1, 2.5}, "{X:1 Y:2.5}"}, {&point{1, 2}, "&{X:1 Y:2}"},
		{errors.New("no luck"), "no luck"}, {celsius(21), "21.0°C"}, {[]celsius{1, 2}, "[1.0°C 2.0°C]"},
		{struct{ wait time.Duration }{time.Second}, "{wait:1s}"}, {*big.NewInt(7), "7"},
		{time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC), "2020-01-02 03:04:05 +0000 UTC"},
		{touchy{}, "<String panicked: runtime error: integer divide by zero>"},
		{ring, "&{N:1 Next:&{N:2 Next:<cycle>}}"}, {list, "[1 <cycle>]"},
		{tree, "map[self:<cycle>]"}, {itself, "&<cycle>"},
		{struct{ A, B *point }{shared, shared}, "{A:&{X:1 Y:2} B:&{X:1 Y:2}}"},
		{strings.ToUpper, "func(string) string"}, {rand.NewPCG(1, 2), "&rand.PCG{…}"},
	} {
		item := shown(t, c.value)
		if got := plain(item); got != c.want || item.HTML() != "" {
			t.Errorf("a %T shows as %q, want %q and no HTML", c.value, got, c.want)
		}
	}
}

func TestTables(t *testing.T) {
	tr := newTranscript(t, "tables")
	tr.show("structs", penguins(5))
	tr.show("both ends of a long slice", penguins(100))
	tr.show("pointers and recursion", []*node{{1, &node{2, nil}}, nil})
	tr.show("an embedded Stringer hides no field", []stamped{{time.Unix(90, 0).UTC(), 3}})
	tr.show("a map of structs", map[point]point{{2, 1}: {0.5, 1e-9}, {1, 9}: {1.0 / 3, math.NaN()}})
	tr.show("named entries", []map[string]string{{"b": "1", "a": "x"}, {"c": "", "a": "y"}})
	tr.show("control characters", []struct{ A, B string }{{"tab\tline\n", "\x1b[31mred\r"}, {"e\u0301 👩‍💻", "|"}})
	tr.show("Stringers", []struct {
		T   celsius
		Bad touchy
		Err error
	}{{1, touchy{5}, nil}, {-20, touchy{}, errors.New("cold")}})
	type wide struct {
		Text                   string
		A, B, C, D, E, F, Last int64
	}
	long := wide{strings.Repeat("long ", 100), 1e12, 2e12, 3e12, 4e12, 5e12, 6e12, 7}
	tr.show("too wide", []wide{long})
	tr.show("one large struct", long)
	counts := map[string]int{}
	for i := range 500 {
		counts[fmt.Sprintf("w%03d", i)] = i
	}
	tr.show("a large map", counts)
	tr.add("a command's table",
		present.Table([]string{"Name", "Cores"}, [][]string{{"here", "2"}, {"there", "128"}, {"short"}}))
}

func TestHugeValuesAreCutShort(t *testing.T) {
	var chain *node
	for i := range 100_000 {
		chain = &node{i, chain}
	}
	doubling := []any{0}
	for range 60 {
		doubling = []any{doubling, doubling}
	}
	for name, c := range map[string]struct {
		value any
		says  string
	}{
		"string":   {strings.Repeat("é", 1_000_000), "(1,980,000 more bytes)"},
		"numbers":  {make([]int, 1_000_000), "… 999,000 more]"},
		"structs":  {make([]point, 1_000_000), "1,000,000 rows, 999,980 not shown"},
		"chain":    {chain, "…"},
		"doubling": {doubling, "…"},
	} {
		item := shown(t, c.value)
		if size := len(plain(item)) + len(item.HTML()); size > 25_000 {
			t.Errorf("%s takes %d bytes", name, size)
		}
		contains(t, plain(item), c.says)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	const hostile = `<script>"$x$"&</script>` + "\x00"
	type row struct {
		Name string
		N    int
	}
	rows := []row{{hostile, 1}, {hostile + strings.Repeat("<i>", 50), 2}}
	for _, v := range []any{
		rows, []map[string]string{{hostile: hostile}}, display.Describe(rows),
		display.Bar(rows, "Name", "N").Title(hostile), display.Scatter(rows, "N", "N", "Name"),
		display.Line([]map[string]int{{hostile: 1}}, hostile, hostile),
		display.Heatmap(rows, "Name", "Name", "N").XLabel(hostile).YLabel(hostile),
		display.Image([]int{1}, 1).Title(hostile),
		display.Line(rows, "N", "N").By("Name").Mark(1, hostile).XLabel(hostile).YLabel(hostile),
		display.Bar(rows, "Name", "N").By("Name").Mark(1, hostile), display.Histogram(rows, "N").By("Name"),
		display.Line([]time.Time{time.Unix(0, 0).In(time.FixedZone(hostile, 0))}, "Value", "Index"),
	} {
		item := shown(t, v)
		checkItem(t, "hostile", item)
		html := item.HTML()
		all := html + strings.Join(pictures(t, html), "")
		if strings.Contains(all, "<script") || strings.Contains(all, "<i>") ||
			strings.Contains(all, `"$x$"`) || !strings.Contains(all, "&lt;script&gt;") {
			t.Errorf("text is not escaped in %s", all)
		}
	}
	contains(t, shown(t, rows).HTML(), "mathjax_ignore")
}

func TestMarkupPassesThrough(t *testing.T) {
	html, markdown := view.MIME(shown(t, display.HTML("<b>x</b>"))), view.MIME(shown(t, display.Markdown("# x")))
	got := fmt.Sprint(html, markdown)
	want := "map[text/html:<b>x</b> text/plain:<b>x</b>] map[text/markdown:# x text/plain:# x]"
	if got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestLastExpressionIsAResult(t *testing.T) {
	r := record(t)
	display.Show(1)
	present.ShowResult(2)
	if r.calls() != "show result" || plain(r.last()) != "2" {
		t.Errorf("got %s, ending in %s", r.calls(), plain(r.last()))
	}
}

func TestSummaryIsOneLine(t *testing.T) {
	if got, want := present.Summary("a\nb"+strings.Repeat("字", 100), 10), `a\nb字字…`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestDescribe(t *testing.T) {
	tr := newTranscript(t, "describe")
	tr.show("structs", display.Describe(penguins(60)))
	tr.show("nothing", display.Describe([]point{}))
	tr.show("a file without a struct", display.Describe([]map[string]string{
		{"n": "1", "day": "2020-01-01", "mixed": "1"},
		{"n": "NA", "day": "2020-01-03", "mixed": "one"}, {"n": "2.5", "late": "x"},
	}))
	east := time.FixedZone("EAST", 9*3600)
	tr.show("extremes", display.Describe([]struct {
		Big  int64
		Huge float64
		Odd  float64
		Day  time.Weekday
		At   time.Time
		Tags []int
	}{
		{math.MaxInt64 - 1, math.MaxFloat64, math.NaN(), time.Monday, time.Date(2020, 1, 1, 8, 0, 0, 0, east), nil},
		{
			math.MaxInt64,
			math.MaxFloat64,
			math.Inf(1),
			time.Monday,
			time.Date(2020, 1, 1, 1, 0, 0, 0, time.UTC),
			[]int{1},
		},
	}))
	words := make([]string, 60_000)
	for i := range words {
		words[i] = fmt.Sprint(i)
		if i%4 == 0 {
			words[i] = "the"
		}
	}
	tr.show("too many values to count", display.Describe(words))
}
