// Package replace writes files such that a failure leaves the earlier ones as they were.
package replace

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/renoir-go/renoir/internal/common/oserror"
	"github.com/renoir-go/renoir/internal/scratch"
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

// MakeFolder makes the folder for a file at path, if that is missing.
func MakeFolder(path string) error {
	if strings.Contains(path, "://") {
		return errors.New("only a local file can be saved")
	}
	return oserror.Cause(os.MkdirAll(filepath.Dir(path), 0o777))
}

// A Staged file is written beside its target, under a name that globs skip, and then renamed over it.
// A device or a pipe must stay what it is, and so is written directly.
type Staged struct {
	File      *os.File
	target    string
	temporary string // empty for a direct write
	remove    func()
	// inPlace is the target, if its owner or group cannot be given to a new file. Commit then copies into it.
	inPlace *os.File
}

// Stage starts a file that will replace the one at path, and have its permissions, owner and group.
func Stage(path string) (*Staged, error) {
	old, err := os.Stat(path)
	switch {
	case err != nil:
	case old.IsDir():
		return nil, errors.New("it is a folder")
	case !old.Mode().IsRegular():
		// Without O_NONBLOCK, a pipe with no reader would block for ever.
		file, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
		return &Staged{File: file}, err
	case old.Mode().Perm()&0o200 == 0:
		return nil, errors.New("it is read-only")
	}
	s := new(Staged)
	s.target, err = resolve(path)
	if err != nil {
		return nil, err
	}
	permissions := fs.FileMode(0o666)
	if old != nil {
		permissions = 0o600 // until it has the target's group
	}
	s.temporary, s.remove = scratch.NameOutside(filepath.Dir(s.target))
	s.File, err = os.OpenFile(s.temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, permissions)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("the folder %s does not exist", folderOf(path, s.target))
	}
	if err != nil {
		s.remove()
		return nil, err
	}
	if old == nil {
		return s, nil
	}
	if copyOwner(s.File, old) == nil {
		_ = s.File.Chmod(old.Mode().Perm()) // some file systems have no permissions to keep
		return s, nil
	}
	s.inPlace, err = os.OpenFile(s.target, os.O_WRONLY, 0)
	if err != nil {
		s.Discard()
		return nil, err
	}
	return s, nil
}

// resolve returns the absolute path of the file that path links to, even if that does not exist yet.
func resolve(path string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(folder + ".")
		if err != nil {
			return filepath.Abs(path) // the fault shows when the file is made
		}
		path = filepath.Join(folder, name)
		link, err := os.Readlink(path)
		if err != nil {
			return filepath.Abs(path)
		}
		path = link
		if !filepath.IsAbs(link) {
			path = folder + string(filepath.Separator) + link
		}
	}
	return "", syscall.ELOOP
}

// folderOf names the target's folder as the user did, unless a link leads elsewhere.
func folderOf(path, target string) string {
	if _, err := os.Readlink(path); err == nil {
		return filepath.Dir(target)
	}
	return filepath.Dir(path)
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
	defer s.Discard()
	if s.inPlace != nil {
		return s.copyInPlace()
	}
	return os.Rename(s.temporary, s.target)
}

// copyInPlace lengthens the target before it overwrites a byte, so that a full disk leaves it as it was.
func (s *Staged) copyInPlace() error {
	contents, err := os.Open(s.temporary)
	if err != nil {
		return err
	}
	defer contents.Close()
	oldSize, err := s.inPlace.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	size, err := contents.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	common := min(oldSize, size)
	if err := copyRange(s.inPlace, contents, common, size); err != nil {
		_ = s.inPlace.Truncate(oldSize) // which needs no room
		return err
	}
	if err := cmp.Or(copyRange(s.inPlace, contents, 0, common), s.inPlace.Truncate(size)); err != nil {
		return s.rescue(err)
	}
	return nil
}

// copyRange also syncs, since some file systems report only then that they are full.
func copyRange(dst, src *os.File, from, to int64) error {
	if _, err := io.Copy(io.NewOffsetWriter(dst, from), io.NewSectionReader(src, from, to-from)); err != nil {
		return err
	}
	return dst.Sync()
}

// rescue keeps the new contents when the old ones are lost: ZFS, for one, needs room even to overwrite.
func (s *Staged) rescue(cause error) error {
	kept := s.target + filepath.Base(s.temporary)
	if err := os.Rename(s.temporary, kept); err != nil {
		return fmt.Errorf("%w, and it is partly overwritten", oserror.Cause(cause))
	}
	return fmt.Errorf("%w, and it is partly overwritten; the new contents are in %s", oserror.Cause(cause), kept)
}

// Discard removes the file, unless it has been committed.
func (s *Staged) Discard() {
	s.File.Close()
	s.inPlace.Close() // a nil file allows that
	if s.temporary != "" {
		s.remove()
	}
}
