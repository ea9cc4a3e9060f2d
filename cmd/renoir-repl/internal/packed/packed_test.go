package packed

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/renoir-go/renoir/interp"
)

// The fixture holds these, behind the word "executable". It stays as it is for as long as format 01 is read.
var (
	script = Script{
		Version: "renoir-repl v1",
		Cells:   []interp.Cell{{File: "a.cells", Line: 1, Text: "%load b.cells", Path: "/job/a.cells"}},
		Loads: map[interp.Load][]interp.Cell{
			{From: "/job/a.cells", File: "b.cells"}: {{File: "b.cells", Line: 3, Text: "1", Path: "/job/b.cells"}},
		},
	}
	programs = fstest.MapFS{"program-1": {Data: []byte("compiled")}}
)

const fixture = "testdata/format01.packed"

func readBytes(t *testing.T, whole []byte) (*Archive, error) {
	file, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	if _, err := file.Write(whole); err != nil {
		t.Fatal(err)
	}
	return read(file)
}

func TestWhatWasWrittenIsRead(t *testing.T) {
	var fresh bytes.Buffer
	if err := Write(&fresh, []byte("executable"), script, programs); err != nil {
		t.Fatal(err)
	}
	stored, err := os.ReadFile(fixture)
	if err != nil {
		t.Fatal(err)
	}
	for name, whole := range map[string][]byte{"fresh": fresh.Bytes(), "stored": stored} {
		archive, err := readBytes(t, whole)
		if err != nil {
			t.Fatal(name, err)
		}
		program, err := fs.ReadFile(archive.Programs, "program-1")
		if !reflect.DeepEqual(archive.Script, script) || string(program) != "compiled" {
			t.Errorf("%s: got %v and %q, %v", name, archive.Script, program, err)
		}
	}
}

func TestAnotherFormatAndDamageAreRefused(t *testing.T) {
	stored, err := os.ReadFile(fixture)
	if err != nil {
		t.Fatal(err)
	}
	for want, whole := range map[string][]byte{
		"its format is 02": bytes.Replace(stored, []byte("format 01"), []byte("format 02"), 1),
		"cut short":        stored[:len(stored)-1],
		"zip":              bytes.Replace(stored, []byte("PK\x03\x04"), []byte("gone"), 1),
	} {
		if _, err := readBytes(t, whole); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
