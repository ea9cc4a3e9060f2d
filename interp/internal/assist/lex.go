// Package assist helps with a cell that is still being typed: it says whether
// the cell is finished, completes the word at the cursor, and finds
// documentation. Both front ends use it. Every offset is in bytes.
package assist

import (
	"go/scanner"
	"go/token"
	"strings"
)

// A lexeme is a token of a cell with its place.
type lexeme struct {
	kind       token.Token
	start, end int
	unclosed   bool // a string, rune or comment that lacks its end
	command    bool // a % command with its arguments; kind is token.COMMENT
}

// timeCommand is the one command that is followed by Go code.
const timeCommand = "%time"

// lex splits a cell into lexemes. Semicolons that Go inserts at line ends are
// included, and are empty.
func lex(text string) []lexeme {
	var all []lexeme
	for from := 0; from >= 0; {
		all, from = lexToCommand(all, text, from)
	}
	return all
}

// lexToCommand appends the lexemes of text[from:] up to and including the next
// command, whose arguments need not be Go. It returns where to go on, or -1.
func lexToCommand(all []lexeme, text string, from int) ([]lexeme, int) {
	file := token.NewFileSet().AddFile("", -1, len(text)-from)
	var s scanner.Scanner
	unclosed := false
	s.Init(file, []byte(text[from:]), func(_ token.Position, message string) {
		unclosed = unclosed || strings.HasSuffix(message, "not terminated")
	}, scanner.ScanComments)
	for {
		unclosed = false
		pos, kind, literal := s.Scan()
		if kind == token.EOF {
			return all, -1
		}
		start := from + file.Offset(pos)
		if kind == token.REM && startsLine(text, start) {
			end := commandEnd(text, start)
			return append(all, lexeme{kind: token.COMMENT, start: start, end: end, command: true}), end
		}
		end := start + lexemeLength(text[start:], kind, literal)
		all = append(all, lexeme{kind: kind, start: start, end: end, unclosed: unclosed})
	}
}

// lexemeLength measures the token at the start of rest. The scanner's literal
// will not do for all: it lacks carriage returns, and mends bad UTF-8.
func lexemeLength(rest string, kind token.Token, literal string) int {
	through := func(open, end string) int {
		if i := strings.Index(rest[len(open):], end); i >= 0 {
			return len(open) + i + len(end)
		}
		return len(rest)
	}
	switch {
	case kind == token.SEMICOLON && literal == "\n":
		return 0
	case kind == token.STRING && rest[0] == '`':
		return through("`", "`")
	case kind == token.COMMENT && strings.HasPrefix(rest, "/*"):
		return through("/*", "*/")
	case literal != "":
		return min(len(literal), len(rest))
	}
	return len(kind.String())
}

func lineStart(text string, offset int) int {
	return strings.LastIndexByte(text[:offset], '\n') + 1
}

func startsLine(text string, offset int) bool {
	return strings.TrimLeft(text[lineStart(text, offset):offset], " \t") == ""
}

func commandEnd(text string, start int) int {
	line, _, _ := strings.Cut(text[start:], "\n")
	if strings.HasPrefix(line, timeCommand+" ") {
		return start + len(timeCommand)
	}
	return start + len(line)
}

var closerOf = map[token.Token]token.Token{
	token.LPAREN: token.RPAREN,
	token.LBRACK: token.RBRACK,
	token.LBRACE: token.RBRACE,
}

func isCloser(kind token.Token) bool {
	return kind == token.RPAREN || kind == token.RBRACK || kind == token.RBRACE
}

// openBrackets returns the indices of the brackets that lexemes leave open,
// outermost first, and whether all the others are properly paired.
func openBrackets(lexemes []lexeme) (open []int, paired bool) {
	paired = true
	for i, l := range lexemes {
		switch _, opens := closerOf[l.kind]; {
		case opens:
			open = append(open, i)
		case !isCloser(l.kind):
		case len(open) > 0 && closerOf[lexemes[open[len(open)-1]].kind] == l.kind:
			open = open[:len(open)-1]
		default:
			paired = false
		}
	}
	return open, paired
}
