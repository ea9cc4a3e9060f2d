package write

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/renoir-go/renoir/engine/internal/files"
)

// A staged file is written beside its target, under a name that globs skip,
// and then renamed over it.
type staged struct {
	name      string // as the user wrote it
	target    string
	temporary string // empty once committed, and for a device, which is written directly
	file      *os.File
}

func stage(name string) (*staged, error) {
	s := &staged{name: name}
	old, err := os.Stat(name)
	switch {
	case err != nil:
	case old.IsDir():
		return nil, fmt.Errorf("cannot write %s: it is a folder", name)
	case old.Mode()&fs.ModeDevice != 0:
		if s.file, err = os.OpenFile(name, os.O_WRONLY, 0); err != nil {
			return nil, files.Cannot("write", name, err)
		}
		return s, nil
	case !old.Mode().IsRegular():
		return nil, fmt.Errorf("cannot write %s: it is a pipe or a socket; print the rows with ForEach", name)
	case old.Mode().Perm()&0o200 == 0:
		return nil, fmt.Errorf("cannot write %s: it is read-only", name)
	}
	if s.target, err = filepath.Abs(name); err != nil {
		return nil, files.Cannot("write", name, err)
	}
	if linked, err := filepath.EvalSymlinks(s.target); err == nil {
		s.target = linked
	}
	s.temporary = filepath.Join(filepath.Dir(s.target), ".renoir-"+rand.Text()[:12]+".tmp")
	s.file, err = os.OpenFile(s.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot write %s: the folder %s does not exist", name, filepath.Dir(name))
	} else if err != nil {
		return nil, files.Cannot("write", name, err)
	}
	if old != nil {
		_ = s.file.Chmod(old.Mode().Perm()) // some file systems have no permissions to keep
	}
	return s, nil
}

func (s *staged) close() error {
	if s.temporary != "" {
		if err := s.file.Sync(); err != nil {
			return err
		}
	}
	return s.file.Close()
}

func (s *staged) commit() error {
	if s.temporary == "" {
		return nil
	}
	err := os.Rename(s.temporary, s.target)
	if err == nil {
		s.temporary = ""
	}
	return err
}

func (s *staged) discard() {
	s.file.Close()
	if s.temporary != "" {
		os.Remove(s.temporary)
	}
}
