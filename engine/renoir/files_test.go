package renoir_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine/renoir"
)

type fileNote struct {
	ID   int
	text string
}

func numberedNote(n int) fileNote { return fileNote{n, fmt.Sprintf("a\n%d,\"b\"", n)} }

func TestFilesKeepTheStreamsOrder(t *testing.T) {
	t.Chdir(t.TempDir())
	notes := renoir.Range(0, 5000).Map(numberedNote)
	var want []fileNote
	renoir.Execute(func() {
		notes.Collect(&want)
		notes.WriteCSV("notes.csv")
		notes.WriteJSONLines("parts/*.jsonl.gz")
		notes.WriteParquet("notes.parquet")
	})
	for name, rows := range map[string]*renoir.Stream{
		"CSV":        renoir.CSV("notes.csv", fileNote{}),
		"JSON Lines": renoir.JSONLines("parts/*", fileNote{}),
		"Parquet":    renoir.Parquet("notes.parquet", fileNote{}),
	} {
		var all, first []fileNote
		rows.Collect(&all)
		rows.Limit(3).Collect(&first)
		if !slices.Equal(all, want) || !slices.Equal(first, want[:3]) {
			t.Errorf("%s gave %d rows, starting with %v", name, len(all), first)
		}
	}
	if parts, _ := filepath.Glob("parts/*"); len(parts) != renoir.Replicas() {
		t.Errorf("got parts %q for %d replicas", parts, renoir.Replicas())
	}
}

func TestEachJobReadsTheFileAnew(t *testing.T) {
	t.Chdir(t.TempDir())
	numbers := renoir.CSV("n.csv", 0)
	renoir.Range(0, 3).WriteCSV("n.csv")
	numbers.Filter(func(n int) bool { return n > 0 }).WriteCSV("n.csv")
	if n, lines := numbers.Count(), renoir.Lines("n.csv").Count(); n != 2 || lines != 3 {
		t.Errorf("got %d rows in %d lines", n, lines)
	}
}

func TestFailedJobLeavesOutputFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	renoir.Range(0, 1).WriteCSV("kept.csv")
	failing := renoir.Range(0, 5000).Map(func(n int) (int, error) {
		if n == 4999 {
			return 0, errors.New("too late")
		}
		return n, nil
	})
	err := renoir.Try(func() {
		renoir.Execute(func() {
			renoir.Range(0, 9).WriteCSV("kept.csv")
			failing.WriteParquet("new/part-*.parquet")
		})
	})
	entries, _ := os.ReadDir(".")
	if kept, _ := os.ReadFile("kept.csv"); err == nil || string(kept) != "value\n0\n" || len(entries) != 1 {
		t.Errorf("after %v: %q among %v", err, kept, entries)
	}
}

func TestFileCallsAreChecked(t *testing.T) {
	t.Chdir(t.TempDir())
	for want, call := range map[string]func(){
		"CSV takes a value of the rows' type":     func() { renoir.CSV("a", renoir.NoHeader) },
		"holds a channel":                         func() { renoir.JSONLines("a", struct{ C chan int }{}) },
		"not a map[string]int":                    func() { renoir.CSV("a", map[string]int{}) },
		"Lines does not take the option NoHeader": func() { renoir.Lines("a", renoir.NoHeader) },
		"not both": func() {
			renoir.CSV("a", 0, renoir.DecimalComma, renoir.DecimalPoint)
		},
		`cannot separate cells with '"'`:            func() { renoir.CSV("a", 0, renoir.Separator('"')) },
		`cannot use the TimeLayout "dd/mm/yyyy"`:    func() { renoir.CSV("a", 0, renoir.TimeLayout("dd/mm/yyyy")) },
		"a path may have one *":                     func() { renoir.Range(0, 1).WriteCSV("*/a.csv") },
		"Lines: no file matches *.txt":              func() { renoir.Lines("*.txt").Count() },
		`on the element "\xff": cannot write a.csv`: func() { renoir.Slice([]string{"a", "\xff"}).WriteCSV("a.csv") },
	} {
		if err := renoir.Try(call); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
