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

func TestADanglingLinkStays(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(os.Mkdir("a", 0o777), os.Symlink("../second", "a/first"), os.Symlink("target", "second"), File("a/first", []byte("new")))
	if text, _ := os.ReadFile("target"); err != nil || string(text) != "new" {
		t.Errorf("the target holds %q: %v", text, err)
	}
	if err := errors.Join(os.Symlink("loop", "loop"), File("loop", nil)); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("a link to itself gives %v", err)
	}
}

func TestTheOwnerAndTheGroupStay(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o640), os.Chown(path, 1234, 5678)); err != nil {
		t.Skip("only root can give a file away: ", err)
	}
	if err := File(path, []byte("new")); err != nil {
		t.Fatal(err)
	}
	info, _ := os.Stat(path)
	if stat := info.Sys().(*syscall.Stat_t); stat.Uid != 1234 || stat.Gid != 5678 || info.Mode() != 0o640 {
		t.Errorf("it belongs to %d:%d with mode %v", stat.Uid, stat.Gid, info.Mode())
	}
}

func TestAFileThatCannotBeGivenAwayIsCopiedInto(t *testing.T) {
	t.Chdir(t.TempDir())
	err := os.WriteFile("file", []byte("older"), 0o666)
	before, _ := os.Stat("file")
	s, stageErr := Stage("file")
	if err != nil || stageErr != nil {
		t.Fatal(err, stageErr)
	}
	s.inPlace, _ = os.OpenFile("file", os.O_WRONLY, 0) // as Stage does when it may not set the owner
	_, err = s.File.WriteString("new")
	if err := errors.Join(err, s.Finish(), s.Commit()); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile("file")
	after, _ := os.Stat("file")
	if entries, _ := os.ReadDir("."); string(text) != "new" || !os.SameFile(before, after) || len(entries) != 1 {
		t.Errorf("it holds %q, among %v", text, entries)
	}
}
