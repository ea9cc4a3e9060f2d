package interp_test

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp"
)

var update = flag.Bool("update", false, "write the transcripts' output anew")

func TestMain(m *testing.M) {
	interp.RunChildRole()
	os.Exit(m.Run())
}

// A recorder is a session whose prints, results, notes and errors all go to one file.
type recorder struct {
	*interp.Session
	output *os.File
	cells  int
}

func record(t testing.TB) *recorder {
	t.Helper()
	output, err := os.OpenFile(filepath.Join(t.TempDir(), "output"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	stdout, stderr, arguments, flags := os.Stdout, os.Stderr, os.Args, flag.CommandLine
	os.Stdout, os.Stderr = output, output
	session, err := interp.New(interp.Config{Mode: engine.Interpret, Cores: 2}, view.Writers(output, output))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := session.Close(); err != nil {
			t.Error(err)
		}
		if !slices.Equal(os.Args, arguments) || flag.CommandLine != flags {
			t.Error("the session has left its arguments or flags behind")
		}
		os.Stdout, os.Stderr = stdout, stderr
		output.Close()
	})
	return &recorder{Session: session, output: output}
}

func (r *recorder) cell(text string) interp.Cell {
	r.cells++
	return interp.Cell{File: fmt.Sprint("cell ", r.cells), Line: 1, Text: text}
}

// run returns all that a cell shows, its error included.
func (r *recorder) run(t testing.TB, text string) string {
	t.Helper()
	start, _ := r.output.Seek(0, io.SeekEnd)
	if err := r.Run(t.Context(), r.cell(text)); err != nil {
		fmt.Fprintln(r.output, err)
	}
	shown, err := io.ReadAll(io.NewSectionReader(r.output, start, 1<<30))
	if err != nil {
		t.Fatal(err)
	}
	return string(shown)
}

// TestTranscripts runs the files of testdata. A cell starts with ">>> " and goes on with "... ";
// the lines after it are what it must show, but for comments, which start with "# ".
func TestTranscripts(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("there are no transcripts")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			path, _ := filepath.Abs(path)
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			t.Chdir(t.TempDir())
			got := replay(t, string(want))
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
			} else if got != string(want) {
				t.Errorf("the session went:\n%s", got)
			}
		})
	}
}

func replay(t *testing.T, transcript string) string {
	r := record(t)
	var got, cell strings.Builder
	for line := range strings.Lines(transcript + "\n") {
		if cell.Len() > 0 && !strings.HasPrefix(line, "... ") {
			got.WriteString(r.run(t, cell.String()))
			cell.Reset()
		}
		switch {
		case strings.HasPrefix(line, ">>> "), strings.HasPrefix(line, "... "):
			cell.WriteString(line[4:])
			got.WriteString(line)
		case strings.HasPrefix(line, "# "):
			got.WriteString(line)
		}
	}
	return got.String()
}
