package fileio_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/relay"
)

func TestLinesHoweverSaved(t *testing.T) {
	want := []string{"plain", "", " „Gruß“ 5 € ", "", "café"}
	for name, saved := range savings {
		t.Run(name, func(t *testing.T) {
			request := source(t, linesFormat, saved(strings.Join(want, "\n")+"\n"))
			for replicas := 1; replicas < 50; replicas++ {
				if got := readWith[string](t, request, replicas); got.err != nil || !slices.Equal(got.rows, want) {
					t.Fatalf("%d replicas: got %q, %v", replicas, got.rows, got.err)
				}
			}
		})
	}
}

func TestLinesAcrossBlocks(t *testing.T) {
	var want []string
	for i := range 30_000 {
		want = append(want, strings.Repeat("é", i%4))
	}
	want[20_000] = strings.Repeat("long ", 60_000)
	for name, saved := range savings {
		t.Run(name, func(t *testing.T) {
			expectRows(t, source(t, linesFormat, saved(strings.Join(want, "\n")+"\n")), want...)
		})
	}
	emoji := strings.Repeat("a😀", 30_000)
	expectRows(t, source(t, linesFormat, inUTF16(binary.BigEndian, "\ufeff"+emoji)), emoji)
}

func TestAnEncodingIsNeverGuessed(t *testing.T) {
	manyLines := strings.Repeat("é\n", 40_000)
	for content, line := range map[string]string{
		"city\n\xa3\xf3d\x9f;1\n":                 "in:2:",
		gzipped("a caf\xe9\n"):                    "in:1:",
		manyLines + "\xe9\n" + manyLines:          "in:40001:",
		inUTF16(binary.LittleEndian, "no mark\n"): "in:1:",
	} {
		expectError[string](t, source(t, linesFormat, content, files.Options{SkipBadRows: true}),
			line, "renoir.Encoding(")
	}
	got := readWith[string](t, source(t, linesFormat, "a\nb\n\xe9\n"), 1)
	if !slices.Equal(got.rows, []string{"a", "b"}) {
		t.Errorf("the lines before the bad one are %q", got.rows)
	}
}

func TestANamedEncoding(t *testing.T) {
	for _, c := range []struct{ encoding, content, want string }{
		{"windows-1252", "\x84Gru\xdf\x93 5 \x80", "„Gruß“ 5 €"},
		{"windows-1250", gzipped("\xa3\xf3d\x9f"), "Łódź"},
		{"Shift_JIS", "\x93\x8c\x8b\x9e", "東京"},
		{"utf-16le", inUTF16(binary.LittleEndian, "a😀"), "a😀"},
		{"windows-1252", "\ufeffé", "é"},
		{"utf-8", "café \xe9", "café \ufffd"},
	} {
		expectRows(t, source(t, linesFormat, c.content, files.Options{Encoding: c.encoding}), c.want)
	}
	type row struct{ Größe float64 }
	expectRows(t, source(t, csvFormat, "Gr\xf6\xdfe;n\n1,5;2\n", files.Options{Encoding: "latin1"}), row{1.5})
}

func TestGlobs(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data [old]")
	for name, content := range map[string]string{
		"b.txt": "b1\nb2", "a.txt": "a\n", "c.txt.gz": gzipped("c\n"),
		"empty.txt": "", ".hidden.txt": "no\n", "sub.txt/deep/d.txt": "d\n",
	} {
		save(t, filepath.Join(dir, name), content)
	}
	lines := func(pattern string) files.Request {
		return files.Request{Format: linesFormat, Pattern: filepath.Join(dir, pattern)}
	}
	expectRows(t, lines("*.txt*"), "a", "b1", "b2", "c")
	expectRows(t, lines("**/*.txt"), "a", "b1", "b2", "d")
	expectRows(t, lines("[ac].*"), "a", "c")
	expectRows[string](t, lines("empty.txt"))
	expectError[string](t, lines("*.csv"), "no file matches", "*.csv")
	expectError[string](t, files.Request{Format: linesFormat, Pattern: "missing.txt"},
		"cannot read missing.txt", "working folder")
	expectRows(t, lines("sub.txt"), "d")
}

func TestBrokenTextFiles(t *testing.T) {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&text, i)
	}
	zipped := gzipped(text.String())
	for _, end := range []int{2, 9, len(zipped) / 2, len(zipped) - 1} {
		expectError[string](t, source(t, linesFormat, zipped[:end]), "in is truncated")
	}
	expectError[string](t, source(t, linesFormat, zipped[:len(zipped)-8]+"12345678"), "damaged gzip")
	expectError[string](t,
		files.Request{Format: linesFormat, Pattern: save(t, filepath.Join(t.TempDir(), "none.gz"), "")}, "truncated")
	expectError[string](t, source(t, linesFormat, "\xff\xfea\x00b"), "truncated", "UTF-16")
	expectError[string](t, source(t, linesFormat, "PK\x03\x04...."), "damaged zip")
}

func TestFileThatChangesOnceTheJobHasStarted(t *testing.T) {
	request := source(t, linesFormat, "a\n")
	in, _, err := prepare[string](t, request, false)
	if err != nil {
		t.Fatal(err)
	}
	file := &in.Files[0]
	if file.Serial == 0 {
		t.Skip("this system does not tell one file from another")
	}
	grown := save(t, file.Path, "a\nb\n")
	if answer := (relay.Inputs{grown: file}).Answer(t.Context(), relay.Question{Path: grown}); answer.Error != "" {
		t.Errorf("a file that has grown is refused: %s", answer.Error)
	}

	other := save(t, file.Path+".new", "other lines\n")
	if err := errors.Join(os.Chtimes(other, time.Time{}, time.Unix(1e9, 0)), os.Rename(other, file.Path)); err != nil {
		t.Fatal(err)
	}
	_, err = files.Disk{}.Open(file)
	mentions(t, err, "cannot read "+file.Name, "replaced while the job ran")
	question := relay.Question{Path: file.Path}
	if answer := (relay.Inputs{file.Path: file}).Answer(t.Context(), question); answer.Bytes != nil {
		t.Errorf("a peer gets %q", answer.Bytes)
	}
}

func TestRecordLimit(t *testing.T) {
	request := source(t, linesFormat, strings.Repeat("text\n", 200))
	if err := os.Truncate(request.Pattern, files.MaxRecord+2000); err != nil {
		t.Fatal(err)
	}
	mentions(t, readWith[string](t, request, 1).err, "in:201:", "64 MiB")

	request = source(t, csvFormat, "a,b\n1,2\n3,\"open\n"+strings.Repeat(strings.Repeat("x", 1023)+"\n", 65<<10))
	mentions(t, readWith[[]string](t, request, 1).err, "in:3:", "64 MiB")
}
