package write

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// A staged file is written beside its target, under a name that globs skip,
// and then renamed over it.
type staged struct {
	name      string // as the user wrote it
	target    string
	temporary string // empty once committed, and for a device, which is written directly
	file      *os.File
}

// Replace gives a file the content that fill writes, or else leaves it as it was. Its errors do not name the file.
func Replace(name string, fill func(io.Writer) error) error {
	s, err := stage(files.ExpandHome(name))
	if err != nil {
		return files.Cause(err)
	}
	defer s.discard()
	buffer := bufio.NewWriter(s.file)
	for _, step := range []func() error{func() error { return fill(buffer) }, buffer.Flush, s.close, s.commit} {
		if err := step(); err != nil {
			return files.Cause(err)
		}
	}
	return nil
}

func stage(name string) (*staged, error) {
	s := &staged{name: name}
	old, err := os.Stat(name)
	switch {
	case err != nil:
	case old.IsDir():
		return nil, errors.New("it is a folder")
	case old.Mode()&fs.ModeDevice != 0:
		if s.file, err = os.OpenFile(name, os.O_WRONLY, 0); err != nil {
			return nil, err
		}
		return s, nil
	case !old.Mode().IsRegular():
		return nil, errors.New("it is a pipe or a socket; print the rows with ForEach")
	case old.Mode().Perm()&0o200 == 0:
		return nil, errors.New("it is read-only")
	}
	if s.target, err = filepath.Abs(name); err != nil {
		return nil, err
	}
	if linked, err := filepath.EvalSymlinks(s.target); err == nil {
		s.target = linked
	}
	s.temporary = filepath.Join(filepath.Dir(s.target), ".renoir-"+rand.Text()[:12]+".tmp")
	s.file, err = os.OpenFile(s.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the folder %s does not exist", filepath.Dir(name))
	} else if err != nil {
		return nil, err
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
