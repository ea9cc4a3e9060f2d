package catalog

import (
	"fmt"
	"strings"

	"github.com/renoir-go/renoir/internal/linkage"
)

// A Source is the text of one cell.
type Source struct {
	File string // "cell 4", or a script's path
	Line int    // the line of File on which Text starts
	Text string
	// Origins is set if Text is a job's bundle. It has the place in a cell, if any, that each line came from.
	Origins []linkage.Position
}

// A Position is a place in a cell. The zero Position is nowhere.
type Position struct {
	Source *Source
	Offset int
}

// IsValid reports whether p is in a cell.
func (p Position) IsValid() bool { return p.Source != nil }

// Where returns p's file, line and column (in bytes, from 1).
func (p Position) Where() (file string, line, column int) {
	if !p.IsValid() {
		return "", 0, 0
	}
	before := p.Source.Text[:min(p.Offset, len(p.Source.Text))]
	above := strings.Count(before, "\n")
	if origins := p.Source.Origins; above < len(origins) && origins[above].Line > 0 {
		return origins[above].File, origins[above].Line, origins[above].Column
	}
	return p.Source.File, p.Source.Line + above, len(before) - strings.LastIndexByte(before, '\n')
}

func (p Position) String() string {
	file, line, column := p.Where()
	if column == 0 { // compiled code knows only its lines
		return fmt.Sprintf("%s:%d", file, line)
	}
	return fmt.Sprintf("%s:%d:%d", file, line, column)
}

// An Error is a fault at a place in a cell. Its text leaves the place out.
type Error struct {
	Position
	Message string
}

func (e *Error) Error() string { return e.Message }

// Errorf returns an Error at p.
func (p Position) Errorf(format string, args ...any) *Error {
	return &Error{p, fmt.Sprintf(format, args...)}
}

// A Span is the bytes Start..End-1 of a Source's text.
type Span struct{ Start, End int }

// Contains reports whether the byte at offset lies in s.
func (s Span) Contains(offset int) bool { return s.Start <= offset && offset < s.End }
