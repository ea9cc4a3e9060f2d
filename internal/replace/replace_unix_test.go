//go:build unix

package replace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestLinksAndPermissionsStay(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, mode := range []fs.FileMode{0o600, 0o666} {
		err := errors.Join(os.WriteFile("target", []byte("old"), mode),
			os.Chmod("target", mode), os.Symlink("target", "link"), File("link", []byte("new")))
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
	err := File(filepath.Join(folder, "file"), nil)
	if err == nil || err.Error() != "the folder "+folder+" does not exist" {
		t.Errorf("the error is %v", err)
	}
}

func TestADanglingLinkStays(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(os.Mkdir("a", 0o777), os.Symlink("../second", "a/first"),
		os.Symlink("target", "second"), File("a/first", []byte("new")))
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

// stageInPlace finishes new contents for "file" as Stage does when it may not set the owner.
func stageInPlace(t *testing.T, old, contents string) *Staged {
	t.Chdir(t.TempDir())
	err := os.WriteFile("file", []byte(old), 0o666)
	s, stageErr := Stage("file")
	if err != nil || stageErr != nil {
		t.Fatal(err, stageErr)
	}
	s.inPlace, _ = os.OpenFile("file", os.O_WRONLY, 0)
	_, err = s.File.WriteString(contents)
	if err := errors.Join(err, s.Finish()); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestAFileThatCannotBeGivenAwayIsCopiedInto(t *testing.T) {
	for _, contents := range []string{"", "new", "newer", "the newest"} {
		s := stageInPlace(t, "older", contents)
		before, _ := os.Stat("file")
		if err := s.Commit(); err != nil {
			t.Fatal(err)
		}
		text, _ := os.ReadFile("file")
		after, _ := os.Stat("file")
		entries, _ := os.ReadDir(".")
		if string(text) != contents || !os.SameFile(before, after) || len(entries) != 1 {
			t.Errorf("it holds %q, among %v", text, entries)
		}
	}
}

// commitWithRoom lets no write reach past a megabyte, as if the disk were full there.
func commitWithRoom(t *testing.T, s *Staged) error {
	var usual syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: usual.Max}); err != nil {
		t.Fatal(err)
	}
	failure := s.Commit()
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	return failure
}

func TestAFullDiskLeavesAFileThatIsCopiedIntoAsItWas(t *testing.T) {
	err := commitWithRoom(t, stageInPlace(t, "old", strings.Repeat("n", 2<<20)))
	text, _ := os.ReadFile("file")
	if !errors.Is(err, syscall.EFBIG) || string(text) != "old" {
		t.Errorf("it holds %.20q after the error %v", text, err)
	}
}

func TestTheNewContentsAreKeptIfOverwritingFails(t *testing.T) {
	contents := strings.Repeat("n", 2<<20)
	err := commitWithRoom(t, stageInPlace(t, strings.Repeat("o", 2<<20), contents))
	_, kept, _ := strings.Cut(fmt.Sprint(err), "the new contents are in ")
	if text, _ := os.ReadFile(kept); string(text) != contents {
		t.Errorf("%d bytes are kept after the error %v", len(text), err)
	}
}
