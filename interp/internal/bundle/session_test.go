package bundle_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp"
)

// notes is an Output that keeps only notes.
type notes struct {
	view.Output
	sync.Mutex
	lines []string
}

func (n *notes) Note(message string) {
	n.Lock()
	defer n.Unlock()
	if strings.Contains(message, "in the session") {
		n.lines = append(n.lines, message)
	}
}

func (n *notes) take() []string {
	n.Lock()
	defer n.Unlock()
	lines := n.lines
	n.lines = nil
	return lines
}

// TestTranscripts runs each file of cells in both modes. A cell's comments say what it must give:
// "// output:" a printed line, "// note:" a part of each note, "// error:" a part of its error.
func TestTranscripts(t *testing.T) {
	files, err := filepath.Glob("testdata/*.cells")
	if err != nil || len(files) == 0 {
		t.Fatal("no transcripts", err)
	}
	for _, file := range files {
		for _, mode := range []engine.Mode{engine.Interpret, engine.Native} {
			t.Run(filepath.Base(file)+"/"+mode.String(), func(t *testing.T) { runTranscript(t, file, mode) })
		}
	}
}

func runTranscript(t *testing.T, file string, mode engine.Mode) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	arguments, flags := os.Args, flag.CommandLine // a session takes them over
	defer func() { os.Args, flag.CommandLine = arguments, flags }()
	printed := captureStdout(t)
	output := &notes{Output: view.Writers(os.Stdout, os.Stderr)}
	session, err := interp.New(interp.Config{Mode: mode, Cores: 2}, output)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for _, cell := range interp.SplitCells(file, string(text)) {
		line := cell.Line
		cell.Line = 1
		err := session.Run(t.Context(), cell)
		wanted := expectations(cell.Text, "error")
		if (err != nil) != (len(wanted) > 0) ||
			slices.ContainsFunc(wanted, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
			t.Errorf("%s:%d: error %v, want %q", file, line, err, wanted)
		}
		if got, want := printed(), strings.Join(expectations(cell.Text, "output"), "\n"); got != want {
			t.Errorf("%s:%d: printed\n%s\nwant\n%s", file, line, got, want)
		}
		got := output.take()
		for _, part := range expectations(cell.Text, "note") {
			before := len(got)
			got = slices.DeleteFunc(got, func(note string) bool { return strings.Contains(note, part) })
			if len(got) == before {
				t.Errorf("%s:%d: no note says %q", file, line, part)
			}
		}
		for _, note := range got {
			t.Errorf("%s:%d: unexpected note: %s", file, line, note)
		}
	}
}

func expectations(cell, kind string) []string {
	var found []string
	for line := range strings.Lines(cell) {
		if rest, ok := strings.CutPrefix(line, "// "+kind+": "); ok {
			found = append(found, strings.TrimSpace(rest))
		}
	}
	return found
}

// captureStdout returns a function that gives what was printed since its last call.
func captureStdout(t *testing.T) func() string {
	file, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	if err != nil {
		t.Fatal(err)
	}
	stdout := os.Stdout
	os.Stdout = file
	t.Cleanup(func() {
		os.Stdout = stdout
		file.Close()
	})
	seen := 0
	return func() string {
		all, err := os.ReadFile(file.Name())
		if err != nil {
			t.Fatal(err)
		}
		fresh := all[seen:]
		seen = len(all)
		return strings.TrimSpace(string(fresh))
	}
}
