// Package packed writes and reads packed scripts.
//
// One is a copy of a session's executable, followed by a zip archive of the script and of its jobs' programs.
// The archive's comment, which ends the file, gives the format's version.
package packed

import (
	"archive/zip"
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"

	"github.com/renoir-go/renoir/interp"
)

// A Script holds text alone: no value, argument, flag or variable of the environment.
type Script struct {
	// Version is that of the renoir-repl that has packed it.
	Version string
	Cells   []interp.Cell
	Loads   map[interp.Load][]interp.Cell
}

// An Archive is what follows the executable.
type Archive struct {
	Script
	Programs fs.FS
}

const (
	scriptName = "script.gob"
	// The archive's comment is the trailer, and then the format's version in two digits.
	trailer = "a script packed by renoir-repl, format "
	format  = "01"
)

// mark ends in 1 in a packed executable. One that has lost its archive would otherwise run no cells, and succeed.
var mark = []byte("\x00renoir-repl is packed: 0")

// Write writes a packed script. It changes the bytes of the executable.
func Write(w io.Writer, executable []byte, script Script, programs fs.FS) error {
	if at := bytes.Index(executable, mark); at >= 0 && runtime.GOOS != "darwin" { // there it is signed
		executable[at+len(mark)-1] = '1'
	}
	if _, err := w.Write(executable); err != nil {
		return err
	}
	archive := zip.NewWriter(w)
	archive.SetOffset(int64(len(executable)))
	entry, err := archive.Create(scriptName)
	if err != nil {
		return err
	}
	if err := gob.NewEncoder(entry).Encode(script); err != nil {
		return err
	}
	return errors.Join(archive.AddFS(programs), archive.SetComment(trailer+format), archive.Close())
}

// Own returns the archive of the running executable, or nil if that is not packed.
func Own() (*Archive, error) {
	isMarked := mark[len(mark)-1] == '1'
	if !isMarked && runtime.GOOS != "darwin" {
		return nil, nil
	}
	archive, err := openOwn()
	switch {
	case errors.Is(err, errNoArchive) && !isMarked:
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("the script that was packed into this program cannot be read: %w", err)
	}
	return archive, nil
}

var errNoArchive = errors.New("the file has been cut short or stripped")

// openOwn leaves the file open, so that the programs outlast its replacement by a later version.
func openOwn() (*Archive, error) {
	path, err := os.Executable()
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	archive, err := read(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return archive, nil
}

func read(file *os.File) (*Archive, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	end := make([]byte, len(trailer+format))
	_, err = file.ReadAt(end, info.Size()-int64(len(end)))
	found, ok := bytes.CutPrefix(end, []byte(trailer))
	if err != nil || !ok {
		return nil, errNoArchive
	}
	if string(found) != format {
		return nil, fmt.Errorf("its format is %s, and this program reads %s; pack it again", found, format)
	}
	files, err := zip.NewReader(file, info.Size())
	if err != nil {
		return nil, err
	}
	encoded, err := fs.ReadFile(files, scriptName)
	if err != nil {
		return nil, err
	}
	archive := &Archive{Programs: files}
	return archive, gob.NewDecoder(bytes.NewReader(encoded)).Decode(&archive.Script)
}
