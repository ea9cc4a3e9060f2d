// Package replace writes files such that a failure leaves the earlier ones as they were.
package replace

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/renoir-go/renoir/internal/common/oserror"
)

// File gives the file at path, or the one that it links to, new contents.
// The error holds only the cause, such as "permission denied".
func File(path string, data []byte) error {
	return With(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// With is File for the contents that fill writes.
func With(path string, fill func(io.Writer) error) error {
	s, err := Stage(path)
	if err != nil {
		return oserror.Cause(err)
	}
	defer s.Discard()
	buffer := bufio.NewWriter(s.File)
	for _, step := range []func() error{func() error { return fill(buffer) }, buffer.Flush, s.Finish, s.Commit} {
		if err := step(); err != nil {
			return oserror.Cause(err)
		}
	}
	return nil
}

// A Staged file is written beside its target, under a name that globs skip, and then renamed over it.
// A device or a pipe must stay what it is, and so is written directly.
type Staged struct {
	File      *os.File
	target    string
	temporary string // empty once committed, and for a direct write
}

// Stage starts a file that will replace the one at path, and have its permissions.
func Stage(path string) (*Staged, error) {
	old, err := os.Stat(path)
	switch {
	case err != nil:
	case old.IsDir():
		return nil, errors.New("it is a folder")
	case !old.Mode().IsRegular():
		file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0) // or a pipe with no reader would block for ever
		return &Staged{File: file}, err
	case old.Mode().Perm()&0o200 == 0:
		return nil, errors.New("it is read-only")
	}
	s := new(Staged)
	s.target, err = filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if linked, err := filepath.EvalSymlinks(s.target); err == nil {
		s.target = linked
	}
	s.temporary = filepath.Join(filepath.Dir(s.target), ".renoir-"+rand.Text()[:12]+".tmp")
	s.File, err = os.OpenFile(s.temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the folder %s does not exist", filepath.Dir(path))
	} else if err != nil {
		return nil, err
	}
	if old != nil {
		_ = s.File.Chmod(old.Mode().Perm()) // some file systems have no permissions to keep
	}
	return s, nil
}

// Finish puts the contents on the disk. What is likely to fail, such as a full disk, fails here and not in Commit.
func (s *Staged) Finish() error {
	if s.temporary != "" {
		if err := s.File.Sync(); err != nil {
			return err
		}
	}
	return s.File.Close()
}

// Commit gives a finished file its name.
func (s *Staged) Commit() error {
	if s.temporary == "" {
		return nil
	}
	err := os.Rename(s.temporary, s.target)
	if err == nil {
		s.temporary = ""
	}
	return err
}

// Discard removes the file, unless it has been committed.
func (s *Staged) Discard() {
	s.File.Close()
	if s.temporary != "" {
		os.Remove(s.temporary)
	}
}
