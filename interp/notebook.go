package interp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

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
	language := n.Metadata.Kernelspec.Language
	if language != "" && !strings.EqualFold(language, "go") {
		return nil, fmt.Errorf("the notebook's language is %q, not Go", language)
	}
	for i, cell := range n.Cells {
		if cell.Type == "code" && strings.TrimSpace(string(cell.Source)) != "" {
			file := fmt.Sprintf("%s:cell %d", path, i+1)
			cells = append(cells, Cell{File: file, Line: 1, Text: string(cell.Source)})
		}
	}
	return cells, nil
}
