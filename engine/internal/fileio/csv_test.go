package fileio_test

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

type sale struct {
	CityName string
	Price    float64 `csv:"unit price" json:"unit price"`
	quantity int
	SoldOn   time.Time
	Discount *float64
}

func day(year, month, day int) time.Time {
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
}

var sales = []sale{
	{"München", 1234.5, 1200, day(2024, 3, 1), nil},
	{"Oslo €", 2.125, 3, day(2024, 3, 25), new(0.5)},
	{"Rome", -7, 40, day(2024, 12, 2), nil},
}

const salesCSV = `city_name,unit_price,quantity,sold_on,discount
München,1234.5,1200,2024-03-01,
Oslo €,2.125,3,2024-03-25,0.5
Rome,-7,40,2024-12-02,NA
`

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func rewriting(pattern, replacement string) func(string) string {
	return func(s string) string { return regexp.MustCompile(pattern).ReplaceAllString(s, replacement) }
}

const isoDate = `(\d{4})-(\d\d)-(\d\d)`

// dialects are the ways to spell the sample that must not change its rows.
var dialects = map[string]func(string) string{
	"clean":            replacing(),
	"semicolons":       replacing(",", ";"),
	"tabs":             replacing(",", "\t"),
	"pipes":            replacing(",", "|"),
	"spaces":           replacing(",", " , "),
	"decimal commas":   replacing(",", ";", ".", ","),
	"quoted commas":    rewriting(`(\d+)\.(\d+)`, `"$1,$2"`),
	"thousands commas": replacing("1234.5", `"1,234.5"`, "1200", `"1,200"`),
	"thousands points": replacing("1234.5", "1.234,5", "1200", "1.200", ",", "\t", ".", ","),
	"thousands spaces": replacing("1234.5", "1\u00a0234,5", ",", ";", ".", ","),
	"other numbers":    replacing("1234.5", "1.2345E+03", "1200", "1.2e3", ",40,", ",40.0,", "-7", "(7)"),
	"all quoted": func(s string) string {
		return `"` + strings.TrimSuffix(replacing(",", `","`, "\n", "\"\n\"")(s), `"`)
	},
	"title":               rewriting(`^`, "Sales, first quarter\n\n"),
	"padded title":        rewriting(`^`, "Sales,,,,\nExported,2024-05-05,,,\n,,,,\n"),
	"comments":            rewriting(`^`, "# made by a script\n# a; b; c\n"),
	"separator line":      func(s string) string { return "sep=;\n" + replacing(",", ";")(s) },
	"empty rows":          replacing("\n", "\n\n,,,,\n  \n"),
	"trailing separators": replacing("\n", ",\n"),
	"header spelling": replacing("city_name", " City Name ", "unit_price",
		"UNIT-PRICE", "discount", "Discount (%)"),
	"day first":    rewriting(isoDate, "$3/$2/$1"),
	"month first":  rewriting(`(\d{4})-0?(\d+)-0?(\d+)`, "$2/$3/$1"),
	"dotted dates": rewriting(isoDate, "$3.$2.$1"),
	"month names": replacing("2024-03-01", "1 Mar 2024", "2024-03-25",
		`"March 25th, 2024"`, "2024-12-02", "02-Dec-24"),
	"midnights": replacing("2024-03-01", "2024-03-01T00:00:00Z",
		"2024-03-25", "2024/03/25 00:00", "2024-12-02", "2024-12-02 12:00:00 AM"),
}

func TestCSVHoweverSaved(t *testing.T) {
	for dialect, spelled := range dialects {
		for saving, saved := range savings {
			t.Run(dialect+"/"+saving, func(t *testing.T) {
				expectRows(t, source(t, csvFormat, saved(spelled(salesCSV))), sales...)
			})
		}
	}
}

func TestHeaderIsFoundWithoutAStruct(t *testing.T) {
	type row = map[string]string
	ab := []row{{"a": "1", "b": "x"}, {"a": "2", "b": "y"}}
	for content, want := range map[string][]row{
		"Report\n\na;b\n1;x\n2;y\n":       ab,
		"Report,\n,\na,b\n1,x\n2,y\n":     ab,
		"a\tb\t\n1\tx\t\n2\ty\t\n":        ab,
		"a,b\n1,x,\n2,y,\n":               ab,
		"a;b\n1,5;2,5\n":                  {{"a": "1,5", "b": "2,5"}},
		",a\nx,p\ny,q\n":                  {{"column1": "x", "a": "p"}, {"column1": "y", "a": "q"}},
		"a,a\n1,2\n":                      {{"a": "1", "a_2": "2"}},
		"price\n1,5\n2,5\n":               {{"price": "1,5"}, {"price": "2,5"}},
		"text\nhello\nwell, yes\nno\n":    {{"text": "hello"}, {"text": "well, yes"}, {"text": "no"}},
		"GDP\nland,2023,2024\nIT,1,2\n":   {{"land": "IT", "2023": "1", "2024": "2"}},
		"a,b\n5\" disk,\" padded \"\n":    {{"a": `5" disk`, "b": " padded "}},
		"a\tb\n\"Hi\" she said\tx\n":      {{"a": `"Hi" she said`, "b": "x"}},
		"a,b\n\"1\t2\n3\t4\n5\t6\n\",x\n": {{"a": "1\t2\n3\t4\n5\t6\n", "b": "x"}},
		"a,b\n":                           nil,
		"\n\n":                            nil,
		"":                                nil,
	} {
		t.Run(content, func(t *testing.T) { expectRows(t, source(t, csvFormat, content), want...) })
	}
}

func TestLinesAboveTheHeaderAreNoted(t *testing.T) {
	for _, above := range []string{"Sales\n\n", "sep=,\nSales\n"} {
		got := readWith[sale](t, source(t, csvFormat, above+salesCSV), 1)
		if len(got.notes) != 1 || !strings.Contains(got.notes[0], "line 3") {
			t.Errorf("got notes %q", got.notes)
		}
	}
}

// expectNote checks that reading gives one note, which holds want, or none if that is empty.
func expectNote[T any](t *testing.T, content, want string) {
	t.Helper()
	notes := readWith[T](t, source(t, csvFormat, content), 1).notes
	if len(notes) != min(len(want), 1) || !strings.Contains(strings.Join(notes, ""), want) {
		t.Errorf("%q as %T gives the notes %q, want %q", content, *new(T), notes, want)
	}
}

func TestUnitsRowIsNoted(t *testing.T) {
	const withUnits = "name,mass\n,kg\na,1.5\nb,NA\n"
	for content, want := range map[string]string{
		withUnits: `line 2 has "kg"`,
		"name;on\n\ntext;date\n;UTC\na;2024-03-01\n":  `line 3 has "date"`,
		"name,mass\na,1\nb,heavy\nc,2\n":              "",
		"name,mass\na,NA\nb,2\n":                      "",
		"name,mass\na,unknown\nb,2\nc,3\nd,unknown\n": "",
		"name,code\na,x1\nb,2\nc,y3\n":                "",
		"name,town\na,b\nc,d\n":                       "",
	} {
		expectNote[map[string]string](t, content, want)
		expectNote[[]string](t, content, want)
	}
	expectNote[struct{ Name string }](t, withUnits, `line 2 has "kg"`)

	// To a field for numbers it is a bad row, which needs no note.
	expectNote[struct{ Mass *float64 }](t, withUnits, "")
	expectError[struct{ Mass *float64 }](t, source(t, csvFormat, withUnits), "in:2:", `"kg" is not a number`)
}

func TestTotalsRowIsNoted(t *testing.T) {
	for saving, saved := range savings {
		got := readWith[[]string](t, source(t, csvFormat, saved("name,n\na,1\nGrand total:,1\n,\n")), 1)
		if len(got.rows) != 2 || len(got.notes) != 1 || !strings.Contains(got.notes[0], `"Grand total:"`) {
			t.Errorf("%s: got %+v", saving, got)
		}
	}
}

func TestCSVOptions(t *testing.T) {
	type pair struct{ A, B float64 }
	type dated struct{ On time.Time }
	csv := func(content string, o files.Options) files.Request { return source(t, csvFormat, content, o) }
	expectRows(t, csv("1,2\n3,4\n", files.Options{NoHeader: true}), pair{1, 2}, pair{3, 4})
	expectRows(t, csv("1,5;2,5\n", files.Options{NoHeader: true}), pair{1.5, 2.5})
	expectRows(t, csv("1,5\n2\n", files.Options{NoHeader: true, Decimal: scalar.Comma}), 1.5, 2)
	expectRows(t, csv("1 2\n3 4\n", files.Options{NoHeader: true, Separator: ' '}),
		[]string{"1", "2"}, []string{"3", "4"})
	expectRows(t, csv("a§b\n1§\"2\"\n", files.Options{Separator: '§'}), pair{1, 2})
	expectRows(t, csv("a;b\n1,234;1.234\n", files.Options{Decimal: scalar.Comma}), pair{1.234, 1234})
	expectRows(t, csv("a;b\n1,234;1.234\n", files.Options{Decimal: scalar.Point}), pair{1234, 1.234})
	expectRows(t, csv("on\n03/04/2024\n3/4/2024 0:00\n2024-04-03\n", files.Options{TimeLayout: "02/01/2006"}),
		dated{day(2024, 4, 3)}, dated{day(2024, 4, 3)}, dated{day(2024, 4, 3)})
	expectRows(t, csv("on\n45352\n", files.Options{TimeLayout: scalar.Serial}), dated{day(2024, 3, 1)})
	expectRows(t, csv("on\n1709251200\n", files.Options{TimeLayout: scalar.UnixSeconds}), dated{day(2024, 3, 1)})
	expectError[dated](t, csv("on\n04/25/2024\n", files.Options{TimeLayout: "02/01/2006"}), "in:2:", "month first")

	got := readWith[pair](t, csv("a,b\n1,2\nx,3\n4\n5,6,7\n\"8\"8,9\n10,11\n", files.Options{SkipBadRows: true}), 3)
	if fmt.Sprint(got.rows, got.skipped, got.err) != "[{1 2} {10 11}] 4 <nil>" {
		t.Errorf("got %+v", got)
	}
}

func TestTableOfNumbers(t *testing.T) {
	type row struct {
		N int
		X float64
	}
	lines := "1,2.5\n-3,-.5\r\n\n4, 5\n\"6\",1e2\r7,0.1234567890123456789\n1234567890123456789,8.\n9,10"
	want := []row{{1, 2.5}, {-3, -0.5}, {4, 5}, {6, 100}, {7, 0.1234567890123456789}, {1234567890123456789, 8}, {9, 10}}
	expectRows(t, source(t, csvFormat, "n,x\n"+lines), want...)
	expectRows(t, source(t, csvFormat, "n;x\n"+replacing(",", ";", ".", ",")(lines)), want...)
	for _, bad := range []string{"1,2,3", "1.5,2", "1,", "1,-", "1"} {
		expectError[row](t, source(t, csvFormat, "n,x\n1,2\n3,4\n"+bad+"\n5,6\n"), "in:4:")
	}
}

func TestAmbiguityNamesItsOption(t *testing.T) {
	type row struct {
		Price float64
		On    time.Time
	}
	skip := files.Options{SkipBadRows: true}
	expectError[row](t, source(t, csvFormat, "price,on\n1,03/04/2024\n", skip),
		"in:2:", `"03/04/2024"`, "ambiguous", "TimeLayout")
	expectError[row](t, source(t, csvFormat, "price,on\n\"1,234\",2024-01-01\n", skip),
		"in:2:", `"1,234"`, "ambiguous", "DecimalComma")
	expectError[row](t, source(t, csvFormat, "price;on\n1.234;2024-01-01\n"), "ambiguous", "DecimalPoint")
	expectError[row](t, source(t, csvFormat, "price\ton\n"+strings.Repeat("1\t2024-01-01\n", 3000)+"1,234\t2024-01-01\n"), "in:3002:", "ambiguous")
	expectError[row](t, source(t, csvFormat, "price,on\n1,13/04/2024\n1,04/13/2024\n1,03/04/2024\n"),
		"in:4:", "ambiguous")
}

func TestEvidenceMayComeLate(t *testing.T) {
	var want []time.Time
	for range 5000 {
		want = append(want, day(2024, 1, 1))
	}
	early := "on\n" + strings.Repeat("01/01/2024\n", len(want))
	expectRows(t, source(t, csvFormat, early+"01/02/2024\n01/13/2024\n"),
		append(want, day(2024, 1, 2), day(2024, 1, 13))...)

	dir := t.TempDir()
	save(t, filepath.Join(dir, "1.csv"), "on\n01/02/2024\n")
	save(t, filepath.Join(dir, "2.csv"), "on\n13/02/2024\n")
	expectRows(t, files.Request{Format: csvFormat, Pattern: filepath.Join(dir, "*.csv")},
		day(2024, 2, 1), day(2024, 2, 13))
}

func TestBadRowsAreLocated(t *testing.T) {
	type row struct {
		Note string
		N    int8
	}
	good := "note,n\r\n" + strings.Repeat("\"two\r\nlines\",1\r\n", 10_000)
	for bad, parts := range map[string][]string{
		"x,abc":            {"in:20002: column 2 (n)", `"abc" is not a number`},
		"\"x\ny\",1.5":     {"in:20003:", "whole number"},
		"x,300":            {"in:20002:", "out of range"},
		"x,NA":             {"in:20002:", `"NA"`, "*int8"},
		"x":                {"in:20002:", "1 cell", "2 columns"},
		"x,1,2":            {"in:20002:", "3 cells"},
		"\"x\"y,1":         {"in:20002:", "closing quote"},
		"\"x,1\nz,2":       {"in:20002: column 1", "never closed"},
		"\"x,1\n\"z\",2\n": {"in:20002:", "not closed"},
	} {
		t.Run(bad, func(t *testing.T) {
			options := files.Options{SkipBadRows: strings.Contains(parts[1], "closed")}
			expectError[row](t, source(t, csvFormat, good+bad, options), parts...)
		})
	}
	expectError[row](t, source(t, csvFormat, gzipped(good+"x,abc")), "in:20002:")
	expectError[row](t, source(t, csvFormat, "\"note,n\n1,2\n"), "in:1:", "never closed")
}

func TestFirstQuoteComesLate(t *testing.T) {
	want := append(slices.Repeat([]string{"plain"}, 30_000), strings.Repeat("long\n", 30_000), "last")
	expectRows(t, source(t, csvFormat, "text\n"+strings.Repeat("plain\n", 30_000)+`"`+want[30_000]+"\"\nlast"), want...)
}

func TestColumnsThatDoNotFit(t *testing.T) {
	type row struct{ Name, Town string }
	expectError[row](t, source(t, csvFormat, "name;city\na;b\n"), "field Town", `"name", "city"`)
	expectError[row](t, source(t, csvFormat, "from,to\n"+strings.Repeat("a,b\n", 9)+"name,town\nc,d\n"), `"from", "to"`)
	expectError[row](t, source(t, csvFormat, "1,2\n3,4\n"), "NoHeader")
	expectError[row](t, source(t, csvFormat, "name,town,TOWN\na,b,c\n"), "several columns", "Town")
	expectError[row](t, source(t, csvFormat, "a\nb\n", files.Options{NoHeader: true}), "1 column", "2 fields")
}

func TestFieldTypes(t *testing.T) {
	type point struct{ X, Y int }
	type row struct {
		point
		Centre  point
		Name    *string
		Ok      *bool
		Big     uint64
		Took    time.Duration
		Host    netip.Addr
		Tags    []string
		Ignored int `csv:"-"`
	}
	expectRows(t, source(t, csvFormat, `x,y,centre_x,Centre.Y,name,ok,big,took,host,tags
1,2,3,4,NA,YES,18446744073709551615,1:30:00,::1,"[""a""]"
0,0,0,0,,N/A,0,2s,,
`), row{point{1, 2}, point{3, 4}, new("NA"), new(true), 1<<64 - 1, 90 * time.Minute, netip.IPv6Loopback(), []string{"a"}, 0}, row{Took: 2 * time.Second})
}
