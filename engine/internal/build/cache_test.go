package build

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
		{30, "other program-in-use program-new program-recent work-running"},
		{0, "other program-in-use program-new work-running"},
	} {
		(&cache{limit: c.limit}).trim(filepath.Join(folder, "program-new"))
		var left []string
		for _, e := range entries(folder, "") {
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
	var c cache
	usual, err := c.open()
	if info, _ := os.Stat(usual); err != nil || usual != usualFolder() || info.Mode().Perm() != 0o700 {
		t.Fatal(usual, err)
	}
	if err := os.Chmod(usual, 0o777); err != nil {
		t.Fatal(err)
	}
	other, err := c.open()
	if err != nil || other == usual {
		t.Fatal(other, err)
	}
	c.temporary.Close()
	if touch(other) {
		t.Error("the temporary folder is left")
	}
}
