package fileio

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestAListingKnowsFilesByIdentity(t *testing.T) {
	folder := t.TempDir()
	create := func(name string) fs.FileInfo {
		file, err := os.Create(filepath.Join(folder, name))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			t.Fatal(err)
		}
		return info
	}
	listed, other := create("a"), create("b")
	l := listing{"a": listed}
	if !l.has("a", listed) || !l.has("renamed", listed) {
		t.Error("a listed file is not found")
	}
	if l.has("a", other) {
		t.Error("another file passes for the one whose name it has")
	}
}
