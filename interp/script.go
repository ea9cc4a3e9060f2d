package interp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/renoir-go/renoir/display/present"
	"github.com/renoir-go/renoir/internal/caught"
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
	whole, _ := filepath.Abs(path)
	if target, err := filepath.EvalSymlinks(whole); err == nil { // a pipe has none
		whole = target
	}
	for i := range cells {
		cells[i].Path = whole
	}
	return cells, nil
}

// A notebook is what a script needs of Jupyter's format 4.
type notebook struct {
	Format   int `json:"nbformat"`
	Metadata struct{ Kernelspec struct{ Language string } }
	Cells    []struct {
		Type   string `json:"cell_type"`
		Source multiline
	}
}

// A multiline is stored as one string, or as a list of its lines.
type multiline string

func (m *multiline) UnmarshalJSON(data []byte) error {
	var lines []string
	if json.Unmarshal(data, &lines) != nil {
		return json.Unmarshal(data, (*string)(m))
	}
	*m = multiline(strings.Join(lines, ""))
	return nil
}

// notebookCells numbers the cells as JupyterLab's status bar does, counting those of text too.
func notebookCells(path string, text []byte) (cells []Cell, err error) {
	var n notebook
	if err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), &n); err != nil {
		return nil, fmt.Errorf("it is not a notebook: %w", err)
	}
	if n.Format != 4 {
		return nil, errors.New("it is not a notebook of format 4, which Jupyter saves")
	}
	if language := n.Metadata.Kernelspec.Language; language != "" && !strings.EqualFold(language, "go") {
		return nil, fmt.Errorf("the notebook's language is %q, not Go", language)
	}
	for i, cell := range n.Cells {
		if cell.Type == "code" && strings.TrimSpace(string(cell.Source)) != "" {
			cells = append(cells, Cell{File: fmt.Sprintf("%s:cell %d", path, i+1), Line: 1, Text: string(cell.Source)})
		}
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

// showResult shows the values that end a cell. In a script an error among them fails it, since nobody is looking.
func (s *Session) showResult(values ...any) {
	for _, value := range values {
		if err, ok := value.(error); ok && s.config.Script && !isNil(err) && !caught.Has(err) {
			panic(err)
		}
	}
	present.ShowResult(values...)
}

// isNil recognises the success of a function that returns an error type of its own.
func isNil(err error) bool {
	v := reflect.ValueOf(err)
	return (v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.IsNil()
}
