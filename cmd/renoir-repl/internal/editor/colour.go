package editor

import (
	"go/scanner"
	"go/token"
	"go/types"
	"strings"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/screen"
)

// syntaxColours returns the colour of each byte of a cell.
func syntaxColours(text string) []screen.Colour {
	colours := make([]screen.Colour, len(text))
	for from := 0; from < len(text); {
		from += colourToCommand(text[from:], colours[from:])
	}
	return colours
}

// colourToCommand colours text up to the end of the first % command, whose
// arguments are not Go, and returns how far it came.
func colourToCommand(text string, colours []screen.Colour) int {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), nil, scanner.ScanComments)
	paint := func(start, length int, c screen.Colour) {
		for i := start; i < min(start+length, len(text)); i++ {
			colours[i] = c
		}
	}
	previous := token.ILLEGAL
	for {
		pos, kind, literal := s.Scan()
		if kind == token.EOF {
			return len(text)
		}
		start := file.Offset(pos)
		if kind == token.REM && strings.TrimSpace(text[lineStart(text, start):start]) == "" {
			line := text[start:lineEnd(text, start)]
			name, _, _ := strings.Cut(line, " ")
			paint(start, len(name), screen.Yellow)
			if name == "%time" {
				return start + len(name)
			}
			return start + len(line)
		}
		paint(start, len(literal), tokenColour(kind, literal, previous))
		previous = kind
	}
}

func tokenColour(kind token.Token, literal string, previous token.Token) screen.Colour {
	switch {
	case kind.IsKeyword():
		return screen.Magenta
	case kind == token.COMMENT:
		return screen.Faint
	case kind == token.STRING, kind == token.CHAR:
		return screen.Green
	case kind == token.IDENT:
		if previous != token.PERIOD && types.Universe.Lookup(literal) != nil {
			return screen.Cyan
		}
	case kind.IsLiteral():
		return screen.Yellow
	}
	return screen.Plain
}
