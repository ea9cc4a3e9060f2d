package files

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"time"
)

// Disk is the Access to this host's own files and, in the session, to remote ones.
type Disk struct {
	// Context is needed for remote files.
	Context context.Context
}

// Open opens f.Path.
func (d Disk) Open(f *File) (Content, error) {
	if f.Remote != nil {
		return f.Fetched(func(p []byte, offset int64) (int, error) {
			return f.Remote.ReadAt(d.Context, p, offset)
		}), nil
	}
	content, err := f.Open()
	if err != nil {
		return nil, Cannot("read", f.Name, err)
	}
	return content, nil
}

// Is reports whether info, on any host, describes this very file, unchanged.
func (f *File) Is(info os.FileInfo) bool {
	return f.Serial != 0 && Serial(info) == f.Serial && info.Size() == f.Size && info.ModTime().UnixNano() == f.Modified
}

var (
	errReplaced  = errors.New("it was replaced while the job ran")
	errRewritten = errors.New("it was rewritten while the job ran")
	errShorter   = errors.New("it became shorter while the job ran")
)

// Open fails if another file has taken this one's place, and reading fails once
// the file has been rewritten. A file that has only grown is still the same.
func (f *File) Open() (Content, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil || f.Size == 0 {
		return file, nil // there is nothing to compare, and reading may still work
	}
	// Some file systems give one file a new serial number now and then.
	if Serial(info) != f.Serial && info.ModTime().UnixNano() != f.Modified {
		file.Close()
		return nil, errReplaced
	}
	return &steady{file: file, was: f, size: f.Size, modified: f.Modified}, nil
}

// CheckUnwritten fails if a local file has been rewritten in place. One that is gone or replaced passes.
func (f *File) CheckUnwritten() error {
	if f.Remote != nil || f.Size == 0 {
		return nil
	}
	info, err := os.Stat(f.Path)
	if err != nil || !info.Mode().IsRegular() || f.Serial == 0 || Serial(info) != f.Serial || f.Is(info) {
		return nil // what was read of it stands
	}
	content, err := f.Open()
	if err != nil {
		return nil // likewise
	}
	defer content.Close()
	if _, err := content.ReadAt(nil, 0); err != nil {
		return Cannot("read", f.Name, err)
	}
	return nil
}

// A steady file gives no bytes that were written in the place of those that the job started with.
type steady struct {
	file           *os.File
	was            *File
	size, modified int64 // when it was last found steady
}

func (s *steady) Close() error { return s.file.Close() }

func (s *steady) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.file.ReadAt(p, offset)
	// A write sets the file's time before it changes any byte, so this order misses none.
	if change := s.check(); change != nil {
		return 0, change
	}
	return n, err
}

func (s *steady) check() error {
	info, err := s.file.Stat()
	// An append, too, sets the time first, and the size a moment later.
	for wait := time.Millisecond; err == nil && s.isTouched(info) && wait < 200*time.Millisecond; wait *= 2 {
		time.Sleep(wait)
		info, err = s.file.Stat()
	}
	switch {
	case err != nil:
		return err
	case info.Size() < s.was.Size:
		return errShorter
	case s.isTouched(info):
		return errRewritten
	case info.Size() == s.size:
		return nil
	case Sample(s.file, s.was.Size) != s.was.Sample:
		return errRewritten
	}
	s.size, s.modified = info.Size(), info.ModTime().UnixNano()
	return nil
}

// isTouched reports whether the file has been written to without growing.
func (s *steady) isTouched(info os.FileInfo) bool {
	return info.Size() == s.was.Size && info.ModTime().UnixNano() != s.modified
}

// Sample returns a checksum of stretches at the start, the end and the middle of a file's first size bytes.
func Sample(content io.ReaderAt, size int64) (sum uint32) {
	const stretches = 4
	stretch := make([]byte, min(size, 4<<10))
	for i := range stretches {
		n, _ := content.ReadAt(stretch, cut(size-int64(len(stretch)), i, stretches-1)) // a fault gives another sum
		sum = crc32.Update(sum, crc32.IEEETable, stretch[:n])
	}
	return sum
}
