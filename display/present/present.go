// Package present is the session's side of the display: it connects package
// display to a front end and an engine, and makes the items that % commands show.
//
// It is exported only because package interp cannot import display's internal packages.
// It is not covered by the compatibility promise, and may change in any release.
package present

import (
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/display"
	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/progress"
	"github.com/renoir-go/renoir/display/internal/screen"
	"github.com/renoir-go/renoir/display/internal/show"
	"github.com/renoir-go/renoir/display/internal/table"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/view"
)

// SetOutput directs all that package display shows to out. Nil restores the
// default, plain text on the standard streams.
func SetOutput(out view.Output) { screen.Set(out) }

// Observer returns the observer that passes jobs' notes and prints to the
// Output, and draws their progress and their loops' rounds on it.
func Observer() engine.Observer { return &progress.Observer{} }

// ShowResult is [display.Show] for the values of a cell's last expression.
func ShowResult(values ...any) {
	for _, v := range values {
		display.Show(show.Result{Value: v})
	}
}

// Summary writes any value in one line of at most width columns. It runs no job.
func Summary(v any, width int) string { return show.Line(v, width) }

// Prose returns an item for help or documentation, which is broken between words to fit a terminal.
func Prose(s string) view.Item { return item.Prose(s) }

// Table returns an item that shows all the rows under a header. A column of
// numbers is aligned to the right.
func Table(header []string, rows [][]string) view.Item {
	t := &table.Table{Columns: make([]table.Column, len(header))}
	for i, name := range header {
		c := table.Column{Name: name, Numeric: len(rows) > 0}
		for _, row := range rows {
			cell := ""
			if i < len(row) {
				cell = row[i]
			}
			_, err := strconv.ParseFloat(strings.ReplaceAll(cell, ",", ""), 64)
			c.Numeric = c.Numeric && (err == nil || cell == "")
			c.Add(cell)
		}
		t.Columns[i] = c
	}
	return t
}
