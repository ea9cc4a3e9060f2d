package assist

import (
	"go/token"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/lex"
)

// Completeness says whether a cell can be run as it stands.
type Completeness int

// The answers of IsComplete.
const (
	Finished   Completeness = iota // nothing is left open
	Unfinished                     // more lines must follow
	Malformed                      // no further line can mend it
)

// IsComplete judges a cell by its tokens alone, and for an unfinished one
// suggests the indentation of the next line.
func IsComplete(text string) (state Completeness, indent string) {
	tokens := lex.Cell(text)
	open, paired := lex.OpenBrackets(tokens)
	if !paired {
		return Malformed, ""
	}
	for _, l := range tokens {
		switch {
		case !l.Unclosed:
		case text[l.Start] == '`' || l.Kind == token.COMMENT:
			return Unfinished, "" // indentation would become part of it
		default:
			return Malformed, ""
		}
	}
	code := slices.DeleteFunc(slices.Clone(tokens), func(l lex.Token) bool { return l.Kind == token.COMMENT })
	last := token.SEMICOLON
	if len(code) > 0 {
		last = code[len(code)-1].Kind
	}
	if len(open) == 0 && last == token.SEMICOLON {
		return Finished, ""
	}
	if len(open) > 0 {
		opener := tokens[open[len(open)-1]]
		indent = indentation(text, opener.Start) + "\t"
	}
	if last.IsOperator() && continuesExpression(last) {
		indent += "\t"
	}
	return Unfinished, indent
}

func continuesExpression(last token.Token) bool {
	_, opens := lex.CloserOf[last]
	return !opens && last != token.SEMICOLON && last != token.COMMA && last != token.COLON
}

// indentation returns the white space that starts the line around offset.
func indentation(text string, offset int) string {
	line := text[lex.LineStart(text, offset):offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
