// Package lex splits a cell, which may be half typed, into Go's tokens and % commands.
package lex

import (
	"go/scanner"
	"go/token"
	"strings"
)

// A Token is a piece of a cell, with its place in bytes.
type Token struct {
	Kind       token.Token
	Start, End int
	Unclosed   bool // a string, rune or comment that lacks its end
	Command    bool // a % command with its arguments; Kind is token.COMMENT
}

// timeCommand is the one command that is followed by Go code.
const timeCommand = "%time"

// Cell returns the tokens of text. Semicolons that Go inserts at line ends are
// included, and are empty.
func Cell(text string) []Token {
	var all []Token
	for from := 0; from >= 0; {
		all, from = lexToCommand(all, text, from)
	}
	return all
}

// lexToCommand appends the tokens of text[from:] up to and including the next
// command, whose arguments need not be Go. It returns where to go on, or -1.
func lexToCommand(all []Token, text string, from int) ([]Token, int) {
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
		if kind == token.REM && StartsLine(text[from:], start-from) { // or follows %time
			end := commandEnd(text, start)
			return append(all, Token{Kind: token.COMMENT, Start: start, End: end, Command: true}), end
		}
		end := start + tokenLength(text[start:], kind, literal)
		all = append(all, Token{Kind: kind, Start: start, End: end, Unclosed: unclosed})
	}
}

// tokenLength measures the token at the start of rest. The scanner's literal
// will not do for all: it lacks carriage returns, and mends bad UTF-8.
func tokenLength(rest string, kind token.Token, literal string) int {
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

// LineStart returns where the line around offset starts.
func LineStart(text string, offset int) int {
	return strings.LastIndexByte(text[:offset], '\n') + 1
}

// StartsLine reports whether only indentation comes before offset on its line.
func StartsLine(text string, offset int) bool {
	return strings.TrimLeft(text[LineStart(text, offset):offset], " \t") == ""
}

func commandEnd(text string, start int) int {
	line, _, _ := strings.Cut(text[start:], "\n")
	if strings.HasPrefix(line, timeCommand+" ") {
		return start + len(timeCommand)
	}
	return start + len(line)
}
