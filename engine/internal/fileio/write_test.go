package fileio_test

import (
	stdcsv "encoding/csv"
	"encoding/json"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

var writable = []files.Format{csvFormat, jsonFormat, parquetFormat}

func target(t *testing.T, format files.Format, name string) files.Request {
	return files.Request{Format: format, Pattern: filepath.Join(t.TempDir(), name)}
}

func roundTrip[T any](t *testing.T, request files.Request, rows ...T) {
	t.Helper()
	if err := writeParts(request, rows); err != nil {
		t.Fatal(err)
	}
	expectRows(t, request, rows...)
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestEveryKindOfFieldReadsBack(t *testing.T) {
	type point struct{ X, y float32 }
	type tree struct{ Children []tree }
	type row struct {
		point
		Small   int8
		Big     uint64
		Count   uint32
		Ratio   float64
		Ok      bool
		hidden  string
		Maybe   *string
		When    time.Time
		Took    time.Duration
		Inner   point
		Pointer *point
		Bytes   []byte
		Grid    [][]*int
		Pair    [2]string
		Index   map[int][]point
		Tree    tree
		Any     any
		Huge    *big.Int
		Z       complex128
	}
	full := row{
		point{0.1, -2}, -128, math.MaxUint64, math.MaxUint32, 1.234,
		true, "h", new(""), time.Date(2024, 3, 1, 1, 2, 3, 4, time.UTC), -time.Second,
		point{1e30, 1e-30}, &point{}, []byte{0, 255}, [][]*int{{new(1), nil}, {}, nil, {new(2)}}, [2]string{"a", ""},
		map[int][]point{1: {{1, 2}, {3, 4}}, -2: nil}, tree{[]tree{{}}},
		map[string]any{"k": []any{1.5, "NA"}}, new(big.Int).Lsh(big.NewInt(-1), 80), 1 - 2i,
	}
	for _, format := range writable {
		t.Run(format.String(), func(t *testing.T) {
			roundTrip(t, target(t, format, "out"), full, row{},
				row{Bytes: []byte{}, Grid: [][]*int{}, Index: map[int][]point{}, Maybe: new("'"), Any: "1"}, full)
			roundTrip[row](t, target(t, format, "none"))
			roundTrip(t, target(t, format, "numbers"), 3, -1)
			roundTrip(t, target(t, format, "texts"), "a", "", "b, c")
			roundTrip(t, target(t, format, "optional"), nil, new(1.5), nil)
			roundTrip(t, target(t, format, "anything"),
				[]struct{ V any }{{"word"}, {"true"}, {"NA"}, {" "}, {"=1"}, {"trueish"}, {true}, {nil}}...)
			roundTrip(t, target(t, format, "pointers"), &point{1, 2})
		})
	}
}

func TestAwkwardTextReadsBack(t *testing.T) {
	type row struct {
		A string
		B *string
	}
	pieces := []string{"", " ", "\t", "\n", "\r", "\r\n", `"`, "'", ",", ";", "|", "=", "-", "+1", "@", "NA", "é", "\ufeff", "\u00a0", "a", "\x00", `\`, "sep=;"}
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (s string) {
		for range random.IntN(4) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for _, format := range writable {
		for _, size := range []int{1, 2, 3, 5, 8, 3000} {
			rows, single := []row{{}}, []string{}
			for range size {
				rows, single = append(rows, row{text(), new(text())}), append(single, text())
			}
			roundTrip(t, target(t, format, "out"), rows...)
			roundTrip(t, target(t, format, "single"), single...)
		}
	}
}

func TestCSVRunsNoFormula(t *testing.T) {
	type row struct {
		Text string `csv:"=head"`
		N    int
	}
	request := target(t, csvFormat, "out.csv")
	var rows []row
	for _, text := range []string{"=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "'=1", "＝1"} {
		rows = append(rows, row{text, -5})
	}
	roundTrip(t, request, rows...)
	records, err := stdcsv.NewReader(strings.NewReader(contentOf(t, request.Pattern))).ReadAll()
	if err != nil || len(records) != len(rows)+1 {
		t.Fatal(records, err)
	}
	for i, record := range records {
		if record[0][0] != '\'' || i > 0 && record[1] != "-5" {
			t.Errorf("a spreadsheet would see %q", record)
		}
	}
}

func TestCSVWriterOptions(t *testing.T) {
	type row struct {
		X  float64
		On time.Time
	}
	for want, request := range map[string]files.Request{
		"X,On\n1.234,2024-03-25T00:00:00Z\n":   {Pattern: "out.csv"},
		"X\tOn\n1.234\t2024-03-25T00:00:00Z\n": {Pattern: "out.tsv"},
		"1,2340;25.03.2024\n": {
			Pattern: "out.csv", Options: files.Options{NoHeader: true, Decimal: scalar.Comma, TimeLayout: "02.01.2006"},
		},
	} {
		request.Format, request.Pattern = csvFormat, filepath.Join(t.TempDir(), request.Pattern)
		roundTrip(t, request, row{1.234, day(2024, 3, 25)})
		if contentOf(t, request.Pattern) != want {
			t.Errorf("got %q, want %q", contentOf(t, request.Pattern), want)
		}
	}
	roundTrip(t, target(t, csvFormat, "maps.csv.gz"), map[string]string{"b": "-1", "a": ""},
		map[string]string{"b": "", "a": ""})
}

func TestJSONLinesAreWhatEncodingJSONWrites(t *testing.T) {
	type Base struct{ ID int }
	type row struct {
		*Base
		Name    string         `json:"name"`
		Skipped int            `json:"-"`
		Empty   []int          `json:",omitempty"`
		Quoted  int            `json:"q,string"`
		Map     map[string]any `json:"map"`
		Raw     json.RawMessage
		When    time.Time
	}
	rows := []row{{Raw: []byte("1")}, {&Base{1}, "a\"\n\x01", 2, []int{3}, 4, map[string]any{"b": 1e21, "a": nil}, []byte(`{ "x": 1 }`), day(2024, 3, 1)}}
	request := target(t, jsonFormat, "out")
	if err := writeParts(request, rows); err != nil {
		t.Fatal(err)
	}
	var want strings.Builder
	for _, r := range rows {
		_ = json.NewEncoder(&want).Encode(r)
	}
	if got := contentOf(t, request.Pattern); got != want.String() {
		t.Errorf("got %s\nwant %s", got, &want)
	}
}

func namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestPartsReplaceThoseOfAnEarlierRun(t *testing.T) {
	for _, format := range writable {
		request := target(t, format, "new/part-*")
		dir := filepath.Dir(request.Pattern)
		if err := writeParts(request, []int{1}, []int{2}, nil, []int{3}); err != nil {
			t.Fatal(err)
		}
		expectRows(t, request, 1, 2, 3)
		save(t, filepath.Join(dir, "part-notes"), "mine")
		if err := writeParts(request, []int{4}, []int{5}); err != nil {
			t.Fatal(err)
		}
		if got := namesIn(dir); !slices.Equal(got, []string{"part-00000", "part-00001", "part-notes"}) {
			t.Errorf("%v left %q", format, got)
		}
	}
}

func TestReplicasPartsBecomeOneFile(t *testing.T) {
	type row struct {
		N    int
		Text string
	}
	rows := make([]row, 3000)
	for i := range rows {
		rows[i] = row{i, strings.Repeat("x", i%7)}
	}
	for _, format := range writable {
		for _, name := range []string{"out", "out.gz"} {
			if format == parquetFormat && name != "out" {
				continue
			}
			request := target(t, format, name)
			if err := writeParts(request, nil, rows[:1], rows[1:2500], nil, rows[2500:], nil); err != nil {
				t.Fatal(err)
			}
			expectRows(t, request, rows...)
			if names := namesIn(filepath.Dir(request.Pattern)); len(names) != 1 {
				t.Errorf("%v left %q", format, names)
			}
			if err := writeParts[row](request, nil, nil); err != nil {
				t.Fatal(err)
			}
			expectRows[row](t, request)
		}
	}
}

func TestFailedWriteLeavesTheTarget(t *testing.T) {
	type row struct{ Text string }
	for _, format := range writable {
		request := target(t, format, "out")
		save(t, request.Pattern, "old")
		mentions(t, writeParts(request, []row{{"fine"}, {"\xff"}}), "cannot write", "field Text", "UTF-8")
		if names := namesIn(filepath.Dir(request.Pattern)); contentOf(t, request.Pattern) != "old" || len(names) != 1 {
			t.Errorf("%v left %q", format, names)
		}
	}
	request := target(t, csvFormat, "new/folder/out.csv")
	mentions(t, writeParts(request, []row{{"\xff"}}), "UTF-8")
	if names := namesIn(filepath.Dir(filepath.Dir(filepath.Dir(request.Pattern)))); names != nil {
		t.Errorf("a failed job has left %q", names)
	}
	mentions(t, writeParts(target(t, csvFormat, "out.csv.zst"), []int{1}), "zstd", ".gz")
	mentions(t, writeParts(target(t, jsonFormat, "out"), []float64{math.NaN()}), "JSON has no NaN")
	mentions(t, writeParts(target(t, parquetFormat, "out"), []time.Time{day(9999, 1, 1), time.Unix(0, 1)}),
		"microsecond")
}

func TestAMissingFolderIsMade(t *testing.T) {
	for _, format := range writable {
		roundTrip(t, target(t, format, "new/folder/out"), 1)
	}
}

func TestOnlyOwnPartsAreRemoved(t *testing.T) {
	request := target(t, csvFormat, "part-*")
	dir := filepath.Dir(request.Pattern)
	if err := writeParts(request, []int{1}, []int{2}, []int{3}); err != nil {
		t.Fatal(err)
	}
	edited := save(t, filepath.Join(dir, "part-00002"), "value\n4\n")
	mentions(t, writeParts(request, []int{5}), edited, "remove it")
	expectRows(t, request, 1, 2, 4)

	// This is how the first release that signs its parts leaves one of this number and size.
	signed := time.Unix(1e9, 12609000)
	if err := errors.Join(os.Chtimes(edited, signed, signed), writeParts(request, []int{5})); err != nil {
		t.Fatal(err)
	}
	expectRows(t, request, 5)
}

func expectText[T any](t *testing.T, request files.Request, want string, rows ...T) {
	t.Helper()
	roundTrip(t, request, rows...)
	if got := contentOf(t, request.Pattern); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNumbersAreNeverGuarded(t *testing.T) {
	type row struct {
		Text string
		Big  *big.Int
		Took time.Duration
		Any  any
	}
	request := target(t, csvFormat, "out")
	expectText(t, request, "Text,Big,Took,Any\n-7.5,-1,-1s,-2\n", row{"-7.5", big.NewInt(-1), -time.Second, -2.0})
	expectText(t, request, "value\n+3\n-1e-5\n\"-1,5\"\n-Inf\n'-1\n\"'-1+1\"\n",
		"+3", "-1e-5", "-1,5", "-Inf", "'-1", "-1+1")
	request.Verbatim = true
	expectText(t, request, "value\n=1\n\"'=1,2\"\n", "=1", "'=1,2")
}

func TestEmptyTextIsNotNil(t *testing.T) {
	type row struct {
		A, B *string
		N    *int
	}
	expectText(t, target(t, csvFormat, "out"), "A,B,N\n\"\",,\n\"\",,\"\"\n,\"\",\n\"\",\"\",\n',,1\n",
		row{}, row{A: new("")}, row{B: new("")}, row{A: new(""), B: new("")}, row{A: new("'"), N: new(1)})
	type texts struct{ A, B *string }
	expectText(t, target(t, csvFormat, "out"), "A,B\n\"\",\n\"'\",\n,\"\"\n\"\",\"\"\n',\n",
		texts{}, texts{A: new("")}, texts{B: new("")}, texts{new(""), new("")}, texts{A: new("'")})
	type lone struct{ A *string }
	roundTrip(t, target(t, csvFormat, "lone"), lone{new("")}, lone{}, lone{new("'")}, lone{new("")})
}

func TestApostrophesOfEarlierReleasesAndOfOtherPrograms(t *testing.T) {
	type row struct {
		A *string
		B string
	}
	expectRows(t, source(t, csvFormat, "A,B\n\"'\",\"'-7.5\"\n\"\",\n\"''\",\"''=1\"\n"),
		row{new(""), "-7.5"}, row{}, row{new("'"), "'=1"})
	expectRows(t, source(t, csvFormat, "\"A\",\"B\"\n\"'\",\"'-7.5\"\n\"\",\"x\"\n\"\",\"\"\n"),
		row{new("'"), "'-7.5"}, row{nil, "x"})
}

func TestATableWithNoRowsHasItsHeader(t *testing.T) {
	var text strings.Builder
	out := &files.Output{Columns: files.ColumnOrder{"b": -2, "a": -1}}
	encoder, err := csvFormat.(files.Writable).NewEncoder(&text, out, reflect.TypeFor[map[string]string](), true)
	if err != nil || encoder.Flush() != nil || text.String() != "b,a\n" {
		t.Errorf("got %q, %v", &text, err)
	}
	expectText[struct{ A, B int }](t, target(t, csvFormat, "out"), "A,B\n")
}

func TestFieldsWhoseNamesCollide(t *testing.T) {
	type Boat struct{ ID, Port int }
	type Harbour struct{ ID int }
	type berth struct {
		Boat
		Harbour
	}
	type renumbered struct {
		Boat
		ID int
	}
	for _, format := range writable {
		roundTrip(t, target(t, format, "out"), berth{Boat{1, 2}, Harbour{3}})
		roundTrip(t, target(t, format, "out"), renumbered{Boat{1, 2}, 3})
	}
	expectText(t, target(t, csvFormat, "out"), "Boat.ID,Boat.Port,Harbour.ID\n1,2,3\n", berth{Boat{1, 2}, Harbour{3}})
	for _, request := range []files.Request{source(t, csvFormat, "port,id\n2,3\n"), source(t, jsonFormat, `{"port":2,"id":3}`)} {
		expectRows(t, request, renumbered{Boat{0, 2}, 3})
		expectRows(t, request, berth{Boat{3, 2}, Harbour{3}})
	}
}
