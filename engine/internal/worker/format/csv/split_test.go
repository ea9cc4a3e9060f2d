package csv

import (
	"context"
	stdcsv "encoding/csv"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// readShares reads the shares between cuts, leaving out empty lines as encoding/csv does.
func readShares(content string, o files.Options, cuts ...int) (rows [][]string, err error) {
	file := &files.File{Name: "in", Size: int64(len(content))}
	separator := ","
	if o.Whitespace {
		separator = " "
	}
	for i := 1; i < len(cuts); i++ {
		if cuts[i-1] == cuts[i] {
			continue
		}
		records, err := NewRecords(files.Share{
			File: file, Content: strings.NewReader(content), From: int64(cuts[i-1]), To: int64(cuts[i]),
			Context: context.Background(),
		}, separator, &o)
		for err == nil {
			err = records.Next()
			if err != nil || strings.Trim(string(records.Raw()), "\r\n") == "" {
				continue
			}
			var row []string
			for _, cell := range records.Cells {
				row = append(row, strings.ReplaceAll(string(cell.Text), "\r\n", "\n"))
			}
			rows = append(rows, row)
		}
		if !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	return rows, nil
}

// widened matches what this package reads otherwise on purpose: spaces, a lone CR, and bytes that may not be UTF-8.
var widened = regexp.MustCompile(`[ \t]|\r([^\n]|$)|[^\x00-\x7f]`)

var dialects = []files.Options{
	{}, {Comment: '#'}, {BackslashEscapes: true}, {NoQuotes: true},
	{Whitespace: true}, {Comment: '#', BackslashEscapes: true, Whitespace: true},
}

func expectSameShares(t *testing.T, content string, o files.Options, first, second int) {
	t.Helper()
	whole, wholeErr := readShares(content, o, 0, len(content))
	shared, sharedErr := readShares(content, o, 0, first, second, len(content))
	if !reflect.DeepEqual(shared, whole) || !reflect.DeepEqual(sharedErr, wholeErr) {
		t.Fatalf("%q with %+v, cut at %d and %d: %q, %v; whole: %q, %v",
			content, o, first, second, shared, sharedErr, whole, wholeErr)
	}
}

func TestSharesAgreeInEveryDialect(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		content := make([]byte, 1+random.IntN(16))
		for i := range content {
			content[i] = "\"\"\n\n\r, #\\a"[random.IntN(10)]
		}
		first := random.IntN(len(content))
		expectSameShares(t, string(content), dialects[random.IntN(len(dialects))],
			first, first+random.IntN(len(content)-first))
	}
}

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{
		"a,b\n1,2\n", "a,\"b\n\"\"c\"\",d\"\r\n\r\n,\n", "\"\n\",\"\n\"\n\"\n\",\"\n\"\n", "\"\",\"\"\n\"\",\"\"",
		"a\"b, \"c\n\" d\"\r\"e\"", "x\n\"open\ny\n", "\xe9,\"\xe9\n\"\n",
	} {
		f.Add(seed, uint16(3), uint16(7))
	}
	f.Fuzz(func(t *testing.T, content string, a, b uint16) {
		first, second := int(a)%(len(content)+1), int(b)%(len(content)+1)
		for _, o := range dialects {
			expectSameShares(t, content, o, min(first, second), max(first, second))
		}
		whole, wholeErr := readShares(content, files.Options{}, 0, len(content))
		reference := stdcsv.NewReader(strings.NewReader(content))
		reference.FieldsPerRecord = -1
		want, err := reference.ReadAll()
		if err == nil && !widened.MatchString(content) && (wholeErr != nil || !reflect.DeepEqual(whole, want)) {
			t.Fatalf("got %q, %v; encoding/csv reads %q", whole, wholeErr, want)
		}
	})
}

// These files are long enough for a share to look back, and hide where their records start.
func TestSharesOfMisleadingFiles(t *testing.T) {
	for name, content := range map[string]string{
		"quotes that fit either way": strings.Repeat("\"\n\",\"\n\"\n", 9000),
		"a table inside one cell":    "a,b\n1,\"" + strings.Repeat("2,3\n", 50_000) + "\"\n4,5\n",
		"only doubled quotes": "1,\"" + strings.Repeat("\"\",\"\"\n",
			20_000) + "\"\n" + strings.Repeat("\"\",\"\"\n", 9000),
		"records inside records": strings.Repeat("7,\"a\n7,\"\"b\"\"\n7,c\"\n", 9000),
	} {
		reference := stdcsv.NewReader(strings.NewReader(content))
		reference.FieldsPerRecord = -1
		want, err := reference.ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		cuts := []int{0}
		for cut := 4999; cut < len(content); cut += 5003 {
			cuts = append(cuts, cut)
		}
		got, err := readShares(content, files.Options{}, append(cuts, len(content))...)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %d rows, want %d (%v)", name, len(got), len(want), err)
		}
	}
}
