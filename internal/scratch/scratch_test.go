package scratch

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/renoir-go/renoir/internal/common/tempdir"
)

func TestOnlyAbandonedFoldersAreRemoved(t *testing.T) {
	t.Setenv(tempdir.Variable, t.TempDir())
	folder := func(prefix string, age time.Duration, locked bool) string {
		f := &Folder{Prefix: prefix}
		t.Cleanup(f.Close)
		path, err := f.Path()
		if err != nil {
			t.Fatal(err)
		}
		if !locked {
			f.lock.Close()
		}
		if err := os.Chtimes(filepath.Join(path, lockName), time.Time{}, time.Now().Add(-age)); err != nil {
			t.Fatal(err)
		}
		return path
	}
	stays := map[string]bool{
		folder("ours-killed", time.Hour, false): false,
		folder("ours-living", time.Hour, true):  true,
		folder("ours-starting", 0, false):       true,
		folder("another", time.Hour, false):     true,
	}
	(&Folder{Prefix: "ours-"}).RemoveAbandoned()
	for path, want := range stays {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: got %v, but it should stay: %v", filepath.Base(path), err, want)
		}
	}
}

func TestFolderOutlivesACleaning(t *testing.T) {
	t.Setenv(tempdir.Variable, t.TempDir())
	f := &Folder{Prefix: "ours-"}
	defer f.Close()
	first, err := f.Path()
	if again, _ := f.Path(); err != nil || again != first {
		t.Fatalf("got %q and then %q: %v", first, again, err)
	}
	if err := os.RemoveAll(first); err != nil {
		t.Skip("this system does not let that happen:", err)
	}
	if _, err := f.MakeInside("session-"); err != nil {
		t.Error(err)
	}
}

func TestFilesOutsideGoWithTheFolder(t *testing.T) {
	folder, outside := t.TempDir(), t.TempDir()
	t.Setenv(tempdir.Variable, folder)
	users := filepath.Join(outside, "data.csv")
	if err := os.Symlink(users, filepath.Join(folder, "link")); err != nil {
		t.Skip("this system allows no links:", err)
	}
	left, _ := NameOutside(outside)
	removed, remove := NameOutside(outside)
	for _, path := range []string{users, left, removed} {
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	remove()
	if links, _ := os.ReadDir(folder); len(links) != 2 {
		t.Errorf("the folder holds %v", links)
	}
	Remove(folder)
	if files, _ := os.ReadDir(outside); len(files) != 1 || files[0].Name() != "data.csv" {
		t.Errorf("outside, there remain %v", files)
	}
}
