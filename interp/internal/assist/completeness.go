package assist

import (
	"go/token"
	"slices"
	"strings"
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
	lexemes := lex(text)
	open, paired := openBrackets(lexemes)
	if !paired {
		return Malformed, ""
	}
	for _, l := range lexemes {
		switch {
		case !l.unclosed:
		case text[l.start] == '`' || l.kind == token.COMMENT:
			return Unfinished, "" // indentation would become part of it
		default:
			return Malformed, ""
		}
	}
	code := slices.DeleteFunc(slices.Clone(lexemes), func(l lexeme) bool { return l.kind == token.COMMENT })
	last := token.SEMICOLON
	if len(code) > 0 {
		last = code[len(code)-1].kind
	}
	if len(open) == 0 && last == token.SEMICOLON {
		return Finished, ""
	}
	if len(open) > 0 {
		opener := lexemes[open[len(open)-1]]
		indent = indentation(text, opener.start) + "\t"
	}
	if last.IsOperator() && continuesExpression(last) {
		indent += "\t"
	}
	return Unfinished, indent
}

func continuesExpression(last token.Token) bool {
	_, opens := closerOf[last]
	return !opens && last != token.SEMICOLON && last != token.COMMA && last != token.COLON
}

// indentation returns the white space that starts the line around offset.
func indentation(text string, offset int) string {
	line := text[lineStart(text, offset):offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}
