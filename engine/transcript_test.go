package engine_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/interp"
)

// TestTranscripts runs each file of cells in every configuration. A cell's comments say all that it must give:
//
//	// output: a line that it prints
//	// note: a part of one of its notes
//	// error: a part of its error, in which the cell's own lines count from 1
func TestTranscripts(t *testing.T) { runTranscripts(t, "testdata", configurations) }

// These transcripts are of what the session decides before a job starts, which is not worth a build for each job.
func TestInterpretedTranscripts(t *testing.T) {
	runTranscripts(t, "testdata/interpreted", configurations[:1])
}

// These take many builds, so they run only in the two configurations that differ most.
func TestTranscriptsAtTheExtremes(t *testing.T) {
	runTranscripts(t, "testdata/extremes", []configuration{configurations[0], configurations[len(configurations)-1]})
}

// raceDetector is set in builds that have it.
var raceDetector bool

func runTranscripts(t *testing.T, folder string, configurations []configuration) {
	files, err := filepath.Glob(folder + "/*.cells")
	if err != nil || len(files) == 0 {
		t.Fatal("no transcripts", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range configurations {
			t.Run(strings.TrimSuffix(filepath.Base(file), ".cells")+"/"+c.name, func(t *testing.T) {
				if raceDetector && strings.Contains(string(text), "time.Local = ") {
					t.Skip("setting time.Local races with every timer; .ci/run has this without the detector")
				}
				s := startSession(t, c.Config)
				for _, cell := range interp.SplitCells(file, string(text)) {
					for _, fault := range faults(cell.Text, s.try(cell.Text)) {
						t.Errorf("%s:%d: %s", file, cell.Line, fault)
					}
				}
			})
		}
	}
}

var unasked = regexp.MustCompile(` stale: | made again: |a call of it is long| is interpreted, which is slow`)

// faults compares a cell's outcome with its comments.
func faults(cell string, got outcome) (found []string) {
	if want := strings.Join(comments(cell, "output"), "\n"); got.output != want {
		found = append(found, "it printed\n"+got.output+"\nand not\n"+want)
	}
	parts := comments(cell, "error")
	if got.err != nil && len(parts) == 0 {
		found = append(found, "it failed: "+got.err.Error())
	}
	for _, part := range parts {
		if got.err == nil {
			found = append(found, "it did not fail with "+part)
		} else if message, _, _ := strings.Cut(got.err.Error(), "\n\t"); !strings.Contains(message, part) {
			found = append(found, "its error lacks\n"+part+"\nand is\n"+got.err.Error())
		}
	}
	for _, part := range comments(cell, "note") {
		if i := slices.IndexFunc(got.notes, func(note string) bool { return strings.Contains(note, part) }); i >= 0 {
			got.notes = slices.Delete(got.notes, i, i+1)
		} else {
			found = append(found, "no note says "+part)
		}
	}
	for _, note := range got.notes {
		// These cells use their names again freely, so what the session says of edits is left out.
		// So is what it says of long statements, which depends on the machine's speed.
		if !unasked.MatchString(note) {
			found = append(found, "it has another note: "+note)
		}
	}
	return found
}

func comments(cell, kind string) (found []string) {
	for line := range strings.Lines(cell) {
		if rest, ok := strings.CutPrefix(strings.TrimRight(line, "\r\n"), "// "+kind+":"); ok {
			found = append(found, strings.TrimPrefix(rest, " "))
		}
	}
	return found
}
