package assist

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/interp/internal/assist/manual"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/program"
)

var earlierCells = []string{
	"type Row struct{ Old int }; before := Row{}",
	`import str "strings"
// Row is a line of the file.
type Row struct {
	Name string
	mass float64
	time.Time
}
// Heavy is true above a tonne.
func (r *Row) Heavy() bool { return r.mass > 1000 }
type Pair[T any] struct{ First, Second T }
const limit = 10
rows := []Row{{}}
numbers := renoir.Range(0, limit)`,
}

func newAssistant(t *testing.T) *Assistant {
	p := program.New(program.Options{})
	for _, text := range earlierCells {
		if err := p.Run(context.Background(), &catalog.Source{File: "cell", Line: 1, Text: text}); err != nil {
			t.Fatal(err)
		}
	}
	return &Assistant{
		Catalog: p.Catalog(),
		Preview: func(e *catalog.Entity) string { return "value of " + e.Name },
		Commands: []Command{
			{"%doc", "NAME", "explains", ""}, {"%load", "FILE", "runs a file", ""},
			{"%mode", "[auto|native]", "sets the mode", ""}, {"%time", "", "times", ""},
		},
	}
}

// at splits a text at the ‸ in it; without one the cursor is at the end.
func at(marked string) (text string, cursor int) {
	before, after, _ := strings.Cut(marked, "‸")
	return before + after, len(before)
}

func TestComplete(t *testing.T) {
	a := newAssistant(t)
	t.Chdir(t.TempDir())
	if err := os.MkdirAll("data/deep", 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"data/my birds.csv", "data/.hidden"} {
		if err := os.WriteFile(name, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for marked, want := range map[string]string{
		"a, b := numbers.Replay(3, Row{},\n\tfunc(s *renoir.Stream, r *Row) *renoir.Stream {\n\t\treturn s.Map(func(n int) bool { return r.Hea": "Heavy",
		"a, b := numbers.Replay(3, 0)\nb.Shuf":                      "Shuffle",
		"func (r *Row) Light() bool { return !r.Hea":                "Heavy",
		"func (r *Row) Light() bool { return true }\nrows[0].Lig":   "Light",
		"func g[T fmt.Stringer](x T) { x.":                          "String",
		"slices.MaxFunc(rows, func(a, b Row) int { return 0 }).Hea": "Heavy",
		"var p atomic.Pointer[Row]\np.Load().Hea":                   "Heavy",
		"rows := rows[0]\nrows.Hea":                                 "Heavy",
		"rows := rows[0].Hea":                                       "Heavy",
		"defer rows[0].Hea":                                         "Heavy",
		"go rows[0].Hea":                                            "Heavy",
		"select {\ncase <-time.Afte":                                "After AfterFunc",
		"m := map[string]Row{}\nm[`a`].Nam":                         "Name",
		"const c = math.MaxInt6":                                    "MaxInt64",
		"numb":                                                      "numbers",
		"x := lim‸ + 1":                                             "limit",
		"世界 := 1; 世":                                                "世界",
		"Ro":                                                        "Row",
		"rows[0].m":                                                 "mass",
		"rows[0].He":                                                "Heavy",
		"rows[0].Yea":                                               "Year YearDay",
		"rows[0].wal":                                               "",
		"before.":                                                   "Old",
		"Pair[Row]{}.First.Na":                                      "Name Nanosecond",
		"numbers.Shuf":                                              "Shuffle",
		"numbers.shuf":                                              "Shuffle",
		"numbers.Shuffle().\n\tBroad":                               "Broadcast",
		"numbers.Map(nothing).Shuffle().Bro":                        "Broadcast",
		"numbers.Map().Bro":                                         "Broadcast",
		"numbers.GroupBy(func(n int) int { return n }).Drop": "DropKey",
		"numbers.Map(func(row Row) string { return row.Nam":  "Name",
		"numbers.Map(func(entry Row) bool { ent‸ }).Count()": "entry",
		"for _, each := range rows {\n\teach.Hea":            "Heavy",
		"for _, each := range rows {\n\tif each.Hea":         "Heavy",
		"for _, each := range rows[0].Nam":                   "Name",
		"if x := rows[0]; x.Hea":                             "Heavy",
		"switch v := any(1).(type) {\ncase Row:\n\tv.Hea":    "Heavy",
		"func f(param Row) {\n\tlocal := param\n\tlocal.Hea": "Heavy",
		"func f() {\n\tlat‸\n\tlater := 1\n}":                "",
		"func f() { hidden := 1 }\nhidd":                     "",
		"type Fresh struct{ Field int }\nvar f Fresh\nf.":    "Field",
		"fresh := rows[0]\nfresh.Hea‸\n)) broken {":          "Heavy",
		"var when time.Dur":                                  "Duration",
		"func f(d time.Dur":                                  "Duration",
		"type T struct{ When time.Dur":                       "Duration",
		"Row{Name: ``, mas":                                  "mass",
		"[]Pair[int]{{Sec":                                   "Second",
		"strco":                                              "strconv",
		"strconv.Ito":                                        "Itoa",
		"str.ToU":                                            "ToUpper ToUpperSpecial",
		"slices.SortF":                                       "SortFunc",
		"display.Sho":                                        "Show",
		"errors.New(``).":                                    "Error",
		"strings := 1\nstrings.":                             "",
		"fallth":                                             "fallthrough",
		"nothing.":                                           "",
		"x := 1.":                                            "",
		"// numb":                                            "",
		`import "encoding/js`:                                "encoding/json",
		`renoir.Lines("da`:                                   "data/",
		`renoir.Lines("data/‸")`:                             "deep/ my birds.csv",
		"%":                                                  "%doc %load %mode %time",
		"x := 1\n%lo":                                        "%load",
		"%load data/my b":                                    "my birds.csv",
		"%mode ":                                             "auto native",
		"%time numbers.Shuf":                                 "Shuffle",
		"%mode auto\nnumbers.Shuf":                           "Shuffle",
		"%doc Repartition":                                   "RepartitionBy",
		"%doc Stream.Broad":                                  "Broadcast",
		"%doc strconv.Ito":                                   "Itoa",
	} {
		text, cursor := at(marked)
		completion := a.Complete(text, cursor)
		var got []string
		for _, c := range completion.Candidates {
			got = append(got, c.Text)
			typed := text[completion.Start:completion.End]
			if !strings.HasPrefix(strings.ToLower(c.Text), strings.ToLower(typed)) {
				t.Errorf("%q: %s would replace %q", marked, c.Text, typed)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q: got %q, want %q", marked, got, want)
		}
	}
}

func expectParts(t *testing.T, topic, doc string, parts []string) {
	t.Helper()
	if slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(doc, part) }) ||
		(doc == "") != (parts == nil) {
		t.Errorf("%q: got\n%s\nwant %q in it", topic, doc, parts)
	}
}

func TestInspect(t *testing.T) {
	a := newAssistant(t)
	for marked, want := range map[string][]string{
		"ro‸ws[0]":                       {"var rows []Row = value of rows"},
		"limit":                          {"const limit", "= 10"},
		"R‸ow{}":                         {"type Row struct {\n\tName string", "Row is a line of the file.", "Heavy"},
		"rows[0].Heavy":                  {"func (r *Row) Heavy() bool\n\nHeavy is true above a tonne."},
		"func f(n uint8) { n‸ }":         {"var n uint8"},
		"numbers.Shuffle().Map(":         {"func (s *Stream) Map("},
		"numbers.Map(func() { f(1) }, ‸": {"func (s *Stream) Map("},
		"renoir.Range(nothing":           {"func Range(lo, hi int"},
		"%lo‸ad x":                       {"%load FILE\n\nruns a file"},
		"Map":                            {"func (s *Stream) Map("},
		"nothing":                        nil,
		"1 + ":                           nil,
	} {
		expectParts(t, marked, a.Inspect(at(marked)), want)
	}
}

func TestDoc(t *testing.T) {
	a := newAssistant(t)
	topics := map[string][]string{
		"Fold":              {"func (s *Stream) Fold(", "Keyed) Fold("},
		"Stream.Replay":     {"func (s *Stream) Replay(max int"},
		"renoir.Stream.Map": {"func (s *Stream) Map("},
		"numbers.Shuffle()": {"func (s *Stream) Shuffle("},
		"display.Show":      {"func Show(values ...any)"},
		"renoir":            {"Package renoir", "Range", "Methods of Stream:", "Iterate"},
		"Replica":           {"type Replica struct {\n\tIndex int"},
		"Row.Heavy":         {"Heavy is true"},
		"mode":              {"sets the mode"},
	}
	if manual.Of("strings") == nil {
		t.Log("the source of the standard library is not installed, so its pages are not tested")
	} else {
		topics["str.Cut"] = []string{
			"func Cut(s, sep string) (before, after string, found bool)", "Example:", "// Output:",
		}
		topics["strings.Builder.Len"] = []string{"func (b *Builder) Len() int\n\nLen returns"}
		topics["rows[0].Year"] = []string{"func (t Time) Year() int\n\nYear returns"}
		topics["slices.Sort"] = []string{"func Sort[S ~[]E, E cmp.Ordered](x S)\n\nSort sorts"}
		topics["math/rand/v2"] = []string{`import "math/rand/v2"`, "IntN"}
		topics["rand.IntN"] = []string{"func IntN(n int) int"}
		topics["append"] = []string{"The append built-in function"}
	}
	for topic, want := range topics {
		doc, _ := a.Doc(topic)
		expectParts(t, topic, doc, want)
	}
	for topic, want := range map[string]string{
		"shufle": "did you mean Shuffle?", "strconv.Itox": "strconv.Itoa", "zzz": "%doc renoir", "../..": "nothing",
	} {
		if _, err := a.Doc(topic); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q in it", topic, err, want)
		}
	}
}

// Every prefix of a cell is a cell that somebody is typing.
func TestEveryCursorIsSafe(t *testing.T) {
	a := newAssistant(t)
	const text = "%mode x\r\nimport (\"fmt\")\ntype T[E any] struct{ *T[E]; é `a\r\n` }\n" +
		"for i := range (T[int]{é: '\\'}).x { go numbers.Map(func(r Row) { /* \xff */ r.Name[1.5] }) }}"
	for cursor := -1; cursor <= len(text)+1; cursor++ {
		for _, typed := range []string{text, text[:max(0, min(cursor, len(text)))]} {
			if c := a.Complete(typed, cursor); c.Start < 0 || c.Start > c.End || c.End > len(typed) {
				t.Errorf("%q at %d: replaces %d to %d", typed, cursor, c.Start, c.End)
			}
			a.Inspect(typed, cursor)
			IsComplete(typed)
		}
	}
}
