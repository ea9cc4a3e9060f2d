package files_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/prepare"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/relay"
)

func TestLinesHoweverSaved(t *testing.T) {
	want := []string{"plain", "", " „Gruß“ 5 € ", "", "café"}
	for name, saved := range savings {
		t.Run(name, func(t *testing.T) {
			request := source(t, files.Lines, saved(strings.Join(want, "\n")+"\n"))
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
			expectRows(t, source(t, files.Lines, saved(strings.Join(want, "\n")+"\n")), want...)
		})
	}
	emoji := strings.Repeat("a😀", 30_000)
	expectRows(t, source(t, files.Lines, inUTF16(binary.BigEndian, "\ufeff"+emoji)), emoji)
}

func TestStrayByteLeavesUTF8Alone(t *testing.T) {
	expectRows(t, source(t, files.Lines, "café \xe9\n"), "café é")
}

func TestLegacyEncodingIsNoted(t *testing.T) {
	for content, sample := range map[string]string{
		"city\n\xa3\xf3d\x9f;1\n":              `"£ódŸ"`, // Łódź in Windows-1250
		gzipped("a caf\xe9\n"):                 `"café"`,
		"a" + strings.Repeat("é\n", 40_000):    "",
		inUTF16(binary.BigEndian, "\ufeffé\n"): "",
	} {
		notes := strings.Join(readWith[string](t, source(t, files.Lines, content), 1).notes, "\n")
		if !strings.Contains(notes, sample) || (notes == "") != (sample == "") {
			t.Errorf("%.20q has the notes %q, want %s", content, notes, sample)
		}
	}
}

func TestGlobs(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data [old]")
	for name, content := range map[string]string{
		"b.txt": "b1\nb2", "a.txt": "a\n", "c.txt.gz": gzipped("c\n"), "empty.txt": "", ".hidden.txt": "no\n", "sub.txt/deep/d.txt": "d\n",
	} {
		save(t, filepath.Join(dir, name), content)
	}
	lines := func(pattern string) files.Request { return files.Request{Pattern: filepath.Join(dir, pattern)} }
	expectRows(t, lines("*.txt*"), "a", "b1", "b2", "c")
	expectRows(t, lines("**/*.txt"), "a", "b1", "b2", "d")
	expectRows(t, lines("[ac].*"), "a", "c")
	expectRows[string](t, lines("empty.txt"))
	expectError[string](t, lines("*.csv"), "no file matches", "*.csv")
	expectError[string](t, files.Request{Pattern: "missing.txt"}, "cannot read missing.txt", "working folder")
	expectError[string](t, lines("sub.txt"), "is a folder")
}

func TestBrokenTextFiles(t *testing.T) {
	var text strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&text, i)
	}
	zipped := gzipped(text.String())
	for _, end := range []int{2, 9, len(zipped) / 2, len(zipped) - 1} {
		expectError[string](t, source(t, files.Lines, zipped[:end]), "in is truncated")
	}
	expectError[string](t, source(t, files.Lines, zipped[:len(zipped)-8]+"12345678"), "damaged gzip")
	expectError[string](t, files.Request{Pattern: save(t, filepath.Join(t.TempDir(), "none.gz"), "")}, "truncated")
	expectError[string](t, source(t, files.Lines, "\xff\xfea\x00b"), "truncated", "UTF-16")
	expectError[string](t, source(t, files.Lines, "PK\x03\x04...."), "spreadsheet")
}

func TestFileThatChangesOnceTheJobHasStarted(t *testing.T) {
	request := source(t, files.Lines, "a\n")
	in, err := prepare.Input(t.Context(), request, reflect.TypeFor[string]())
	if err != nil {
		t.Fatal(err)
	}
	file := &in.Files[0]
	if file.Serial == 0 {
		t.Skip("this system does not tell one file from another")
	}
	grown := save(t, file.Path, "a\nb\n")
	if answer := (relay.Inputs{grown: file}).Answer(relay.Question{Path: grown}); answer.Error != "" {
		t.Errorf("a file that has grown is refused: %s", answer.Error)
	}

	other := save(t, file.Path+".new", "other lines\n")
	if err := errors.Join(os.Chtimes(other, time.Time{}, time.Unix(1e9, 0)), os.Rename(other, file.Path)); err != nil {
		t.Fatal(err)
	}
	_, err = files.Disk{}.Open(file)
	mentions(t, err, "cannot read "+file.Name, "replaced while the job ran")
	if answer := (relay.Inputs{file.Path: file}).Answer(relay.Question{Path: file.Path}); answer.Bytes != nil {
		t.Errorf("a peer gets %q", answer.Bytes)
	}
}

func TestRecordLimit(t *testing.T) {
	request := source(t, files.Lines, strings.Repeat("text\n", 200))
	if err := os.Truncate(request.Pattern, files.MaxRecord+2000); err != nil {
		t.Fatal(err)
	}
	mentions(t, readWith[string](t, request, 1).err, "in:201:", "64 MiB")

	request = source(t, files.CSV, "a,b\n1,2\n3,\"open\n"+strings.Repeat(strings.Repeat("x", 1023)+"\n", 65<<10))
	mentions(t, readWith[[]string](t, request, 1).err, "in:3:", "64 MiB")
}
