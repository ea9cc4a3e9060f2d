// Package host is the session's side of the display: it connects package
// display to a front end, and makes the items that % commands show.
package host

import (
	"strings"

	"github.com/renoir-go/renoir/display/internal/screen"
	"github.com/renoir-go/renoir/display/view"
)

// SetOutput directs all that package display shows to out. Nil restores the
// default, plain text on the standard streams.
func SetOutput(out view.Output) { screen.Set(out) }

// Text returns an item that shows s as it is.
func Text(s string) view.Item { return plain(s) }

// Table returns an item that shows rows of text under a header, in full.
func Table(header []string, rows [][]string) view.Item {
	lines := []string{strings.Join(header, "\t")}
	for _, row := range rows {
		lines = append(lines, strings.Join(row, "\t"))
	}
	return plain(strings.Join(lines, "\n"))
}

type plain string

func (p plain) Text(view.Style) string { return string(p) }
func (plain) HTML() string             { return "" }
