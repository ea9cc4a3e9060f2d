//go:build unix

package replace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestLinksAndPermissionsStay(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, mode := range []fs.FileMode{0o600, 0o666} {
		err := errors.Join(os.WriteFile("target", []byte("old"), mode), os.Chmod("target", mode), os.Symlink("target", "link"), File("link", []byte("new")))
		if err != nil {
			t.Fatal(err)
		}
		text, _ := os.ReadFile("target")
		info, _ := os.Stat("target")
		entries, _ := os.ReadDir(".")
		if string(text) != "new" || info.Mode() != mode || len(entries) != 2 {
			t.Errorf("the target holds %q with mode %v, want %v, among %v", text, info.Mode(), mode, entries)
		}
		_ = os.Remove("link")
	}
}

func TestAPipeIsWrittenTo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	reader, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	if err := File(path, []byte("new")); err != nil {
		t.Fatal(err)
	}
	if text, _ := io.ReadAll(reader); string(text) != "new" {
		t.Errorf("the pipe gave %q", text)
	}
}

func TestAnErrorNamesNoTemporaryFile(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "absent")
	if err := File(filepath.Join(folder, "file"), nil); err == nil || err.Error() != "the folder "+folder+" does not exist" {
		t.Errorf("the error is %v", err)
	}
}
