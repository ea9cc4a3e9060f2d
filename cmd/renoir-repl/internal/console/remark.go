package console

import (
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/view"
)

const (
	remarkIndent = "    "
	// longestWrapped bounds the work on a panic that carries a whole data set.
	longestWrapped = 4 << 10
)

// caretLine is the line that points into the line of code above it.
var caretLine = lazy.Regexp(`^\t *\^$`)

// fitRemark returns the rows for each line of a note or an error.
// Messages are broken between words, but code is cut, so that its caret stays under it.
func fitRemark(text string, width int) [][]string {
	var fitted [][]string
	for lines := strings.Split(text, "\n"); len(lines) > 0; lines = lines[1:] {
		switch line := lines[0]; {
		case len(lines) > 1 && strings.HasPrefix(line, "\t") && caretLine().MatchString(lines[1]):
			code, column := around(line[1:], len(lines[1])-len("\t^"), width-len(remarkIndent))
			caret := strings.Repeat(" ", column) + "^"
			fitted = append(fitted, []string{remarkIndent + code}, []string{remarkIndent + caret})
			lines = lines[1:]
		case len(line) > longestWrapped:
			fitted = append(fitted, []string{line})
		default:
			fitted = append(fitted, view.Wrap(strings.ReplaceAll(line, "\t", remarkIndent), width))
		}
	}
	return fitted
}

// around returns the part of code that fits and holds a column, and where in it that column is.
func around(code string, column, width int) (string, int) {
	if excess := min(column-width/2, runewidth.StringWidth(code)+1-width); excess > 0 && width > 2 {
		code, column = runewidth.TruncateLeft(code, excess+1, "…"), column-excess
	}
	return Fit(code, width), column
}
