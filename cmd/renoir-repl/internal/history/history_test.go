package history

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

func add(t *testing.T, h *History, cells ...string) {
	t.Helper()
	for _, cell := range cells {
		if err := h.Add(cell); err != nil {
			t.Error(err)
		}
	}
}

func expect(t *testing.T, h *History, want ...string) {
	t.Helper()
	if got := h.Cells(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestVersion1AlwaysLoads(t *testing.T) {
	expect(t, Open("testdata/version1.jsonl"), "x := 1", "if x < 2 {\n\tfmt.Println(\"世\")\n}")
}

func TestCellsPersistPrivately(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "history")
	add(t, Open(path), "a", "b\n\tc", "b\n\tc")
	h := Open(path)
	add(t, h, "d")
	expect(t, h, "a", "b\n\tc", "d")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestDamageAndLaterVersionsAreSkippedAndKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	const before = `{"version":2,"cell":"later"}` + "\n" + `{"version":1,"cell":"a"}` + "\n" + `{"version":1,"ce`
	if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
		t.Fatal(err)
	}
	add(t, Open(path), "b")
	expect(t, Open(path), "a", "b")
	if after, _ := os.ReadFile(path); !strings.HasPrefix(string(after), before) {
		t.Errorf("the file now holds %s", after)
	}
}

func TestSeveralWritersLoseNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			h := Open(path)
			for i := range 25 {
				add(t, h, fmt.Sprint(writer, i, strings.Repeat("x", 5000)))
			}
		})
	}
	writers.Wait()
	if n := len(Open(path).Cells()); n != 100 {
		t.Errorf("got %d cells", n)
	}
}

func TestOnlyTheOldestAreDropped(t *testing.T) {
	path := filepath.Join(t.TempDir(), "history")
	large := strings.Repeat("x", sizeLimit)
	add(t, Open(path), "1", large, "2", large, "3")
	if got := Open(path).Cells(); !slices.Equal(got, []string{"2", large, "3"}) {
		t.Errorf("got %.10q", got)
	}
}

func TestAnUnwritableFileIsReportedOnce(t *testing.T) {
	h := Open(t.TempDir())
	if h.Add("a") == nil {
		t.Error("a folder took a cell")
	}
	add(t, h, "b")
	expect(t, h, "a", "b")
}
