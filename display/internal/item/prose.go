package item

import (
	"slices"
	"strings"

	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/view"
)

// Prose is help or documentation. Where it does not fit, it is broken between words:
// a paragraph is filled again, and a line of code or of a list goes on under itself.
type Prose string

func (Prose) HTML() string { return "" }

func (p Prose) Text(style view.Style) string {
	paragraphs := strings.Split(Plain(p).Text(style), "\n\n")
	for i, paragraph := range paragraphs {
		lines := strings.Split(paragraph, "\n")
		isTooWide := func(line string) bool { return text.Width(line) > style.Width }
		if style.Width <= 0 || !slices.ContainsFunc(lines, isTooWide) {
			continue
		}
		if !slices.ContainsFunc(lines, lead().MatchString) {
			lines = []string{strings.Join(lines, " ")}
		}
		for j, line := range lines {
			lines[j] = hang(line, style.Width)
		}
		paragraphs[i] = strings.Join(lines, "\n")
	}
	return strings.Join(paragraphs, "\n\n")
}

// lead matches the indentation of code, or the first column of a list.
var lead = lazy.Regexp(`^(?: +|\S+(?: \S+)?  +)`)

// hang breaks a line under its lead.
// A word that is too long is left for the terminal to wrap, so that it can be copied.
func hang(line string, width int) string {
	if text.Width(line) <= width {
		return line
	}
	row := lead().FindString(line)
	indent := text.Spaces(min(text.Width(row), width/2))
	var rows []string
	for i, word := range strings.Split(line[len(row):], " ") {
		switch {
		case i == 0:
			row += word
		case text.Width(row)+1+text.Width(word) <= width:
			row += " " + word
		case word != "":
			rows, row = append(rows, strings.TrimRight(row, " ")), indent+word
		}
	}
	return strings.Join(append(rows, row), "\n")
}
