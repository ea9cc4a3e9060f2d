package fileio_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

type options = files.Options

type edge struct{ From, To int }

func TestMissingMarks(t *testing.T) {
	type row struct {
		N    *float64
		Name *string
		Text string
	}
	marks := options{Missing: []string{"?", "-999"}}
	want := []row{{}, {}, {new(1.0), new("a"), "b"}}
	expectRows(t, source(t, csvFormat, "n,name,text\n?,?,?\n-999,\"?\",\n1,a,b\n", marks), want...)
	expectRows(t, source(t, jsonFormat, `{"n":"?","name":"?","text":"?"}`+"\n"+`{"n":-999}`+"\n"+`{"n":1,"name":"a","text":"b"}`, marks), want...)
	expectRows(t, source(t, csvFormat, "a,b\n?,1\n", marks), map[string]string{"a": "", "b": "1"})
	expectError[edge](t, source(t, csvFormat, "from,to\n1,2\n1,-999\n", marks), "in:3:", "missing value")
	expectError[row](t, source(t, csvFormat, "n,name,text\n?,a,b\n"), `renoir.Missing("?")`)
}

func TestComments(t *testing.T) {
	const commented = "# a, \"b\nfrom,to\n1,2\n#3,\"\n3,4\n# end\n"
	expectRows(t, source(t, csvFormat, commented, options{Comment: '#'}), edge{1, 2}, edge{3, 4})
	expectNotes[edge](t, source(t, csvFormat, commented, options{Comment: '#'}))
	expectRows(t, source(t, csvFormat, "a\n\"x\n% y\"\n%z\n", options{Comment: '%'}), "x\n% y")
	expectError[edge](t, source(t, csvFormat, "from,to\n1,2\n# pause\n3,4\n"), "in:3:", "renoir.Comment('#')")

	many := strings.Repeat("# nodes, edges, and so on\n", 300)
	edges := source(t, csvFormat, many+"# From\tTo\n1\t2\n3\t4\n", options{NoHeader: true})
	expectRows(t, edges, edge{1, 2}, edge{3, 4})
	expectNotes[edge](t, edges, "up to line 301")
	type colour struct {
		Code string
		N    int
	}
	expectRows(t, source(t, csvFormat, "#fff,1\n#000,2\nred,3\n", options{NoHeader: true}),
		colour{"#fff", 1}, colour{"#000", 2}, colour{"red", 3})

	type row = map[string]string
	for content, want := range map[string][]row{
		"# free, with credit\na,b\n1,2\n": {{"a": "1", "b": "2"}},
		"# free, with credit\na,b\nx,y\n": {{"a": "x", "b": "y"}},
		"##v=4\n#chrom,pos\nx,1\n":        {{"#chrom": "x", "pos": "1"}},
		"#,name\n1,x\n":                   {{"#": "1", "name": "x"}},
		"#hex,name\n#fff,white\nred,x\n":  {{"#hex": "#fff", "name": "white"}, {"#hex": "red", "name": "x"}},
	} {
		expectRows(t, source(t, csvFormat, content), want...)
	}
}

func TestQuotingOptions(t *testing.T) {
	const stray = "no\ttitle\tyear\n1\t\"Hold on\t1972\n2\tMeadow\t1973\n3\tRemix 12\"\t1974\n"
	type row struct{ Title string }
	expectRows(t, source(t, csvFormat, stray, options{NoQuotes: true}),
		row{`"Hold on`}, row{"Meadow"}, row{`Remix 12"`})
	expectError[row](t, source(t, csvFormat, stray, options{SkipBadRows: true}), "in:2:", "renoir.NoQuotes")
	expectNotes[row](t, source(t, csvFormat, stray, options{Separator: '\t'}), "renoir.NoQuotes")
	expectNotes[row](t, source(t, csvFormat, strings.ReplaceAll(stray, "\t", ",")), "in:2:")
	expectNotes[row](t, source(t, csvFormat, "no,title\n1,\"Smith\nMain St, Rome\"\n"))

	const escaped = `no,title` + "\n" + `1,"a \"big\" cake, iced"` + "\n" + `2,"c:\\x\y\\"` + "\n" + `3,5\" disk` + "\n"
	expectRows(t, source(t, csvFormat, escaped, options{BackslashEscapes: true}),
		row{`a "big" cake, iced`}, row{`c:\x\y\`}, row{`5" disk`})
	expectError[row](t, source(t, csvFormat, escaped), "in:2:", "renoir.BackslashEscapes")
}

func TestWhitespace(t *testing.T) {
	const aligned = " from   to\n    7 \t120  \n\n   15 \"33\"\n"
	expectRows(t, source(t, csvFormat, aligned, options{Whitespace: true}), edge{7, 120}, edge{15, 33})
	expectRows(t, source(t, csvFormat, "1 \"a  b\"\n", options{Whitespace: true, NoHeader: true}),
		[]string{"1", "a  b"})
	expectError[edge](t, source(t, csvFormat, "from  to\n1  2\n"), "renoir.Whitespace")
}

func TestRowsOfOtherLengths(t *testing.T) {
	type row struct{ A, B, C *int }
	const short = "1,2\n3\n4,5\n6,7,8\n"
	want := []row{{new(1), new(2), nil}, {A: new(3)}, {new(4), new(5), nil}, {new(6), new(7), new(8)}}
	expectRows(t, source(t, csvFormat, "a,b,c\n"+short, options{ShortRows: true}), want...)
	expectRows(t, source(t, csvFormat, short, options{ShortRows: true, NoHeader: true}), want...)
	expectError[row](t, source(t, csvFormat, "a,b,c\n"+short), "in:2:", "renoir.ShortRows")
	expectError[edge](t, source(t, csvFormat, "from,to\n1\n", options{ShortRows: true}), "in:2:", "missing value")

	const named = "from\tto\nx\t1\t2\ny\t3\t4\n"
	expectRows(t, source(t, csvFormat, named, options{RowNames: true}), edge{1, 2}, edge{3, 4})
	expectRows(t, source(t, csvFormat, "\t"+named, options{RowNames: true}), edge{1, 2}, edge{3, 4})
	expectRows(t, source(t, csvFormat, "Title\nlong name,b\nx,y,z\n", options{RowNames: true}),
		map[string]string{"column1": "x", "long name": "y", "b": "z"})
	expectError[edge](t, source(t, csvFormat, named), "in:2:", "renoir.RowNames")
}

func TestEmptyRows(t *testing.T) {
	type row struct{ A, B *int }
	const gaps = "a,b\n\n1,2\n,\n\n\n3,4\n,\n\n\n\n"
	expectRows(t, source(t, csvFormat, gaps), row{new(1), new(2)}, row{new(3), new(4)})
	for _, saved := range savings {
		expectNotes[row](t, source(t, csvFormat, saved(gaps)), ": 3; renoir.KeepEmptyRows")
	}
	expectNotes[struct{ A, B int }](t, source(t, csvFormat, gaps), ": 3; renoir.KeepEmptyRows")
	expectRows(t, source(t, csvFormat, "rain\n\n3\n\n8\n\n", options{KeepEmptyRows: true}),
		nil, new(3), nil, new(8), nil)
	expectRows(t, source(t, csvFormat, "a,b\n,\n\n1,2\n", options{KeepEmptyRows: true}),
		row{}, row{}, row{new(1), new(2)})
}

func TestTotalsOfALargeFile(t *testing.T) {
	var text strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&text, "item%d,%d\n", i, i*i)
	}
	for _, saved := range []func(string) string{replacing(), gzipped} {
		expectNotes[[]string](t, source(t, csvFormat, saved("name,n\n"+text.String()+"Total,1\n")), `"Total"`)
	}
	expectNotes[[]string](t, source(t, csvFormat, "name,n\nTotal,1\nTotal,2\nTotal,3\nShell,1\n"))
}

func TestAListTakesTheColumnsThatMatch(t *testing.T) {
	type array struct {
		Pixels [3]int `csv:"p*"`
		Price  int
	}
	type slice struct {
		Price  int
		Pixels []*float64 `csv:"p*"`
	}
	request := source(t, csvFormat, "P0,p1,price,p10\n1,2,9,3\n")
	expectRows(t, request, array{[3]int{1, 2, 3}, 9})
	expectRows(t, request, slice{9, []*float64{new(1.0), new(2.0), new(3.0)}})
	expectRows(t, source(t, csvFormat, "1,2,3,9\n", options{NoHeader: true}), array{[3]int{1, 2, 3}, 9})
	expectRows(t, source(t, csvFormat, "9,1,\n", options{NoHeader: true}), slice{9, []*float64{new(1.0), nil}})
	expectError[array](t, source(t, csvFormat, "p0,price\n1,2\n"), "1 column", "[3]int")
	expectError[slice](t, source(t, csvFormat, "q,price\n1,2\n"), `no column "p*"`)

	expectText(t, target(t, csvFormat, "out"), "p0,p1,p2,Price\n1,2,3,9\n", array{[3]int{1, 2, 3}, 9})
	expectText(t, target(t, csvFormat, "out"), "Price,p0,p1\n9,1,\n", slice{9, []*float64{new(1.0), nil}})
	mentions(t, writeParts(target(t, csvFormat, "out"), []slice{{1, []*float64{nil}}}, []slice{{}}),
		"field Pixels", "1 item")
}

func TestAMonthIsItsFirstDay(t *testing.T) {
	expectRows(t, source(t, csvFormat, "month\n2021-11\n2021/3\nMarch 2024\n"),
		day(2021, 11, 1), day(2021, 3, 1), day(2024, 3, 1))
	expectError[time.Time](t, source(t, csvFormat, "season\n2012-13\n"), "in:2:")
}

func TestVeryWideTables(t *testing.T) {
	request := source(t, csvFormat, "from,to\n1,2\n"+strings.Repeat(",", 1<<20+5)+"\n")
	mentions(t, readWith[edge](t, request, 1).err, "in:3:", "1048576 cells")

	const columns = 30_000 // too many for a search among the names so far
	got := readWith[map[string]string](t,
		source(t, csvFormat, strings.Repeat("a,", columns)+"a_2\n"+strings.Repeat("1,", columns)+"2\n"), 1)
	if got.err != nil || len(got.rows[0]) != columns+1 || got.rows[0]["a_2"] != "2" {
		t.Errorf("got %d rows: %v", len(got.rows), got.err)
	}
}

// An unused Comment keeps every line from the readers' shortcuts.
func TestShortcutsReadWhatTheGeneralReaderDoes(t *testing.T) {
	type row struct {
		B string
		C int
		E float64
		F *int
	}
	random := rand.New(rand.NewPCG(5, 6))
	odd := []string{
		"", " ", " 2 ", "-", "1.5", "1e2", `""`, `"'=1"`, `"a,b"`, ` "7" `, `"a""b"`, `"7"8`, "\"\",,,,,\n",
		"\"a,\nb\"", "x\"", "NA", "1,2", "\r", "\n", ",,,,,\n", "-0", "12345678901234567890",
	}
	for _, header := range []string{"a,b,c,d,e,f", "b,c,e,f,x,y", `"x","y","b","c","e","f"`} {
		var text strings.Builder
		text.WriteString(header + "\n")
		for i := range 30_000 {
			cell := fmt.Sprint(random.IntN(1 << random.IntN(40)))
			if random.IntN(15) == 0 {
				cell = odd[random.IntN(len(odd))]
			} else if random.IntN(4) == 0 {
				cell = `"` + cell + `"`
			}
			text.WriteString(cell + []string{",", ",", ",", ",", ",", []string{"\n", "\r\n"}[i/6%2]}[i%6])
		}
		content := text.String()
		o := options{Separator: ',', Decimal: scalar.Point, SkipBadRows: true}
		quick := readWith[row](t, source(t, csvFormat, content, o), 300)
		o.Comment = '%'
		general := readWith[row](t, source(t, csvFormat, content, o), 300)
		if quick.err != nil || len(quick.rows) < 2000 || quick.skipped != general.skipped ||
			!reflect.DeepEqual(quick.rows, general.rows) {
			t.Errorf("%s: %d rows and %d bad ones, want %d and %d (%v)",
				header, len(quick.rows), quick.skipped, len(general.rows), general.skipped, quick.err)
		}
	}
}
