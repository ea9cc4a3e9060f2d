package lex

import (
	"strings"

	"github.com/renoir-go/renoir/internal/lazy"
)

var helpRequest = lazy.Regexp(`^(\?+[\pL\pN_.]+|[\pL\pN_.]+\?+)$`)

// HelpRequest reports whether a cell follows Jupyter's custom of "name?" or "?name", which is never Go.
func HelpRequest(cell string) (name string, ok bool) {
	cell = strings.TrimSpace(cell)
	name = strings.Trim(cell, "?")
	return name, name != cell && helpRequest().MatchString(cell)
}
