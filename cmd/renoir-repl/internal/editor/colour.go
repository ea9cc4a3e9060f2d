package editor

import (
	"go/scanner"
	"go/token"
	"go/types"
	"strings"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/console"
)

// syntaxColours returns the colour of each byte of a cell.
func syntaxColours(text string) []console.Colour {
	colours := make([]console.Colour, len(text))
	for from := 0; from < len(text); {
		from += colourToCommand(text[from:], colours[from:])
	}
	return colours
}

// colourToCommand colours text up to the end of the first % command, whose
// arguments are not Go, and returns how far it came.
func colourToCommand(text string, colours []console.Colour) int {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), nil, scanner.ScanComments)
	paint := func(start, length int, c console.Colour) {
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
			paint(start, len(name), console.Yellow)
			if name == "%time" {
				return start + len(name)
			}
			return start + len(line)
		}
		paint(start, len(literal), tokenColour(kind, literal, previous))
		previous = kind
	}
}

func tokenColour(kind token.Token, literal string, previous token.Token) console.Colour {
	switch {
	case kind.IsKeyword():
		return console.Magenta
	case kind == token.COMMENT:
		return console.Faint
	case kind == token.STRING, kind == token.CHAR:
		return console.Green
	case kind == token.IDENT:
		if previous != token.PERIOD && types.Universe.Lookup(literal) != nil {
			return console.Cyan
		}
	case kind.IsLiteral():
		return console.Yellow
	}
	return console.Plain
}
