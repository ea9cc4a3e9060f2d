package interp

import (
	"strings"

	"github.com/renoir-go/renoir/internal/lex"
)

// A Cell is what the user runs at once: Go code, % commands, or both.
type Cell struct {
	// File names the cell in messages: "cell 4" at a prompt, or the path of a script.
	File string
	// Line is the line of File on which Text starts.
	Line int
	Text string
	// Path is the absolute one of the script or notebook that it was read from, if any.
	Path string
}

const separator = "// %%"

// SplitCells cuts a script at its lines "// %%", which may go on with a title.
func SplitCells(file, text string) []Cell {
	text = strings.TrimPrefix(text, "\ufeff")
	if strings.HasPrefix(text, "#!") {
		text = "//" + text[2:]
	}
	var cells []Cell
	whole, start := Cell{File: file, Line: 1, Text: text}, 0
	for _, line := range markedLines(text) {
		if strings.HasPrefix(text[line.start:], separator) {
			cells, start = whole.appendPiece(cells, start, line.start), line.end
		}
	}
	return whole.appendPiece(cells, start, len(text))
}

// appendPiece appends the cell made of some bytes of c, unless they are blank.
func (c Cell) appendPiece(cells []Cell, start, end int) []Cell {
	if strings.TrimSpace(c.Text[start:end]) == "" {
		return cells
	}
	c.Line, c.Text = max(c.Line, 1)+strings.Count(c.Text[:start], "\n"), c.Text[start:end]
	return append(cells, c)
}

// A part of a cell is one command, or the code between commands.
type part struct {
	Cell
	isCommand bool
}

func (p part) command() (name, argument string) {
	if !p.isCommand {
		return "", ""
	}
	name = strings.Fields(p.Text)[0]
	return name, strings.TrimSpace(p.Text[len(name):])
}

func cellsOf(parts []part) (cells []Cell) {
	for _, p := range parts {
		cells = append(cells, p.Cell)
	}
	return cells
}

func splitCommands(cell Cell) []part {
	if name, ok := lex.HelpRequest(cell.Text); ok {
		cell.Text = "%doc " + name
	}
	var parts []part
	add := func(start, end int, isCommand bool) {
		for _, piece := range cell.appendPiece(nil, start, end) {
			parts = append(parts, part{piece, isCommand})
		}
	}
	start := 0
	for _, line := range markedLines(cell.Text) {
		if cell.Text[line.start] == '%' {
			add(start, line.start, false)
			add(line.start, line.end, true)
			start = line.end
		}
	}
	add(start, len(cell.Text), false)
	return parts
}

// A markedLine runs from its first character that is not a space to the start of the next line.
type markedLine struct{ start, end int }

// markedLines finds the commands and separators in text, other than those inside raw strings and comments.
func markedLines(text string) []markedLine {
	var lines []markedLine
	for _, t := range lex.Cell(text) {
		if (t.Command || isSeparator(text[t.Start:t.End])) && lex.StartsLine(text, t.Start) {
			line, _, _ := strings.Cut(text[t.Start:], "\n")
			lines = append(lines, markedLine{t.Start, min(t.Start+len(line)+1, len(text))})
		}
	}
	return lines
}

func isSeparator(comment string) bool {
	rest, ok := strings.CutPrefix(comment, separator)
	return ok && (rest == "" || rest[0] == ' ' || rest[0] == '\t')
}
