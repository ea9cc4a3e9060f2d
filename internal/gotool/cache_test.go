package gotool

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestTrimRemovesWhatHasGoneUnusedTheLongest(t *testing.T) {
	folder := t.TempDir()
	ages := map[string]time.Duration{
		"program-new": 0, "program-in-use": time.Second, "program-recent": time.Hour, "program-old": 2 * time.Hour,
		"work-running": time.Minute, "work-abandoned": 2 * time.Hour, "other": 9 * time.Hour,
		"tree-recent": 24 * time.Hour, "tree-old": 6 * 24 * time.Hour,
	}
	for name, age := range ages {
		path, used := filepath.Join(folder, name), time.Now().Add(-age)
		if err := os.WriteFile(path, make([]byte, 10), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Chtimes(path, used, used); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		limit int64
		left  string
	}{
		{30, "other program-in-use program-new program-recent tree-recent work-running"},
		{0, "other program-in-use program-new tree-recent work-running"},
	} {
		NewCache("jobs", c.limit).Trim(filepath.Join(folder, "program-new"))
		var left []string
		for _, e := range Entries(folder, "") {
			left = append(left, e.Name())
		}
		if !slices.Equal(left, strings.Fields(c.left)) {
			t.Errorf("a limit of %d leaves %v", c.limit, left)
		}
	}
}

func TestACacheThatOthersCanWriteToIsNotUsed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("folders have no modes")
	}
	t.Setenv(CacheVariable, t.TempDir())
	c := NewCache("jobs", 0)
	usual, err := c.Open()
	if info, _ := os.Stat(usual); err != nil || usual != c.usualFolder() || info.Mode().Perm() != 0o700 {
		t.Fatal(usual, err)
	}
	if err := os.Chmod(usual, 0o777); err != nil {
		t.Fatal(err)
	}
	other, err := c.Open()
	if err != nil || other == usual {
		t.Fatal(other, err)
	}
	c.Close()
	if Touch(other) {
		t.Error("the temporary folder is left")
	}
}
