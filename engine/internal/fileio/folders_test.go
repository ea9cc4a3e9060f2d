package fileio_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// inFolder writes one row to a file under dir.
func inFolder[T any](t *testing.T, format files.Format, dir, name string, row T) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := writeParts(files.Request{Format: format, Pattern: path}, []T{row}); err != nil {
		t.Fatal(err)
	}
	return path
}

type counted struct{ N int }

func TestAFolderStandsForItsFiles(t *testing.T) {
	for _, format := range writable {
		dir := t.TempDir()
		inFolder(t, format, dir, "a/part", counted{1})
		inFolder(t, format, dir, "b/c/part", counted{2})
		for _, name := range []string{"_SUCCESS", "a/_SUCCESS", "_temporary/0/part", ".part.crc"} {
			save(t, filepath.Join(dir, name), "junk")
		}
		request := func(pattern string) files.Request {
			return files.Request{Format: format, Pattern: filepath.Join(dir, pattern)}
		}
		for _, pattern := range []string{"", "*", "**", "**/part"} {
			expectRows(t, request(pattern), counted{1}, counted{2})
		}
		expectRows(t, request("a/*"), counted{1})
		expectNotes[counted](t, request("*/*"), filepath.Join("b", "c"))

		save(t, filepath.Join(dir, "_log/_0"), "junk")
		expectRows(t, request(""), counted{1}, counted{2})
		expectError[counted](t, request("_log"), "has no files")
	}
}

func TestFoldersGiveColumns(t *testing.T) {
	type row struct {
		N    int
		Year int
		Day  *time.Time
		Town string
		From string `csv:",file" json:",file" parquet:",file"` //nolint:staticcheck // the option is ours
	}
	for _, format := range writable {
		dir := t.TempDir()
		first := inFolder(t, format, dir, "year=2021/day=2021-03-01/town=A%2FB/part", counted{1})
		second := inFolder(t, format, dir, "year=2022/day=__HIVE_DEFAULT_PARTITION__/town=C/part",
			struct{ N, Year int }{2, 1999})
		request := files.Request{Format: format, Pattern: dir}
		expectRows(t, request, row{1, 2021, new(day(2021, 3, 1)), "A/B", first}, row{2, 1999, nil, "C", second})
		expectError[struct{ Town int }](t, request, first, `"A/B"`, "not a number")
		expectError[struct{ Day time.Time }](t, request, second, "missing value")
	}
	dir := t.TempDir()
	request := files.Request{Format: csvFormat, Pattern: inFolder(t, csvFormat, dir, "year=2021/csv", counted{1})}
	expectRows(t, request, map[string]string{"N": "1", "year": "2021"})
	request = files.Request{Format: jsonFormat, Pattern: inFolder(t, jsonFormat, dir, "year=2021/json", counted{1})}
	expectRows(t, request, map[string]any{"N": 1.0, "year": 2021.0})
	request = files.Request{
		Format:  csvFormat,
		Pattern: save(t, filepath.Join(dir, "year=2021/bare"), "1\n"),
		Options: options{NoHeader: true},
	}
	expectRows(t, request, struct{ Year, N int }{2021, 1})
}

func TestAPointerMayBeAbsentFromSomeFiles(t *testing.T) {
	type row struct {
		N   int
		Tip *int
	}
	for _, format := range []files.Format{csvFormat, parquetFormat} {
		dir := t.TempDir()
		old := inFolder(t, format, dir, "a", counted{1})
		inFolder(t, format, dir, "b", row{2, new(7)})
		request := files.Request{Format: format, Pattern: dir}
		expectRows(t, request, row{1, nil}, row{2, new(7)})
		expectRows(t, request, struct{ Tip *int }{}, struct{ Tip *int }{new(7)})
		expectNotes[row](t, request, old)
		expectError[struct{ Tip int }](t, request, old, "field Tip")
		expectError[struct{ N, Typo *int }](t, request, "field Typo")
	}
}
