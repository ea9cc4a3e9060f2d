package editor

import (
	"go/token"
	"go/types"
	"strings"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/console"
	"github.com/renoir-go/renoir/internal/lex"
)

// syntaxColours returns the colour of each byte of a cell.
func syntaxColours(text string) []console.Colour {
	colours := make([]console.Colour, len(text))
	previous := token.ILLEGAL
	for _, t := range lex.Cell(text) {
		word := text[t.Start:t.End]
		colour := tokenColour(t.Kind, word, previous)
		if t.Command {
			word, _, _ = strings.Cut(word, " ")
			colour = console.Yellow
		}
		for i := range len(word) {
			colours[t.Start+i] = colour
		}
		previous = t.Kind
	}
	return colours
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
