package interp

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/renoir-go/renoir/internal/common/oserror"
)

// ReadScript returns the cells of a script, or the code cells of a notebook.
func ReadScript(path string) ([]Cell, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var cells []Cell
	if strings.EqualFold(filepath.Ext(path), ".ipynb") {
		cells, err = notebookCells(path, text)
	} else {
		cells = SplitCells(path, string(text))
	}
	if err != nil {
		return nil, &os.PathError{Op: "read", Path: path, Err: err}
	}
	absolute, _ := filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(absolute); err == nil { // a pipe has none
		absolute = target
	}
	for i := range cells {
		cells[i].Path = absolute
	}
	return cells, nil
}

// A Load is a %load command.
type Load struct {
	// From is the Path of its cell, and File its argument.
	From, File string
}

// Read returns the cells of the file that lies beside the command's script, or else of that in the working folder.
func (l Load) Read() ([]Cell, error) {
	cells, err := ReadScript(l.path())
	return cells, oserror.Cause(err)
}

func (l Load) path() string {
	if l.From == "" || filepath.IsAbs(l.File) {
		return l.File
	}
	beside := filepath.Join(filepath.Dir(l.From), l.File)
	if info, err := os.Stat(beside); err != nil || info.IsDir() {
		return l.File
	}
	here, _ := os.Getwd()
	if short, err := filepath.Rel(here, beside); err == nil && filepath.IsLocal(short) {
		return short
	}
	return beside
}
