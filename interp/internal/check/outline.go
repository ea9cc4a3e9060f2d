package check

import (
	"cmp"
	"go/scanner"
	"go/token"
	"strings"

	"github.com/renoir-go/renoir/internal/lex"
	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// An outline says where a cell's imports and declarations stand. The rest is statements, which include var.
type outline struct {
	source       *catalog.Source
	clause       []catalog.Span // "package main", which is ignored
	imports      []catalog.Span
	declarations []catalog.Span
	identifiers  map[string]bool
	// selected lists, for each x in x.Name, the names.
	selected map[string][]string
	reserved catalog.Position // of an identifier that holds catalog.Mark
}

type lexeme struct {
	token  token.Token
	offset int
	text   string
}

// scan leaves errors to the parser, which meets them again.
func scan(text string) []lexeme {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, []byte(text), nil, 0)
	var lexemes []lexeme
	for {
		pos, kind, literal := s.Scan()
		lexemes = append(lexemes, lexeme{kind, file.Offset(pos), literal})
		if kind == token.EOF {
			return lexemes
		}
	}
}

// words returns the tokens of text without its layout: spaces, comments, and the separators that may end a list.
func words(text string) []string {
	var found []string
	lexemes := scan(text)
	for i, l := range lexemes[:len(lexemes)-1] {
		next := lexemes[i+1].token
		switch {
		case l.token != token.SEMICOLON && l.token != token.COMMA:
			found = append(found, cmp.Or(l.text, l.token.String()))
		case nesting(next) >= 0 && next != token.EOF:
			found = append(found, l.token.String())
		}
	}
	return found
}

// Words returns text without its layout and comments.
func Words(text string) string { return strings.Join(words(text), " ") }

// Identifiers returns those in text, which need not compile.
func Identifiers(text string) []string {
	var names []string
	for _, l := range scan(text) {
		if l.token == token.IDENT {
			names = append(names, l.text)
		}
	}
	return names
}

func nesting(kind token.Token) int {
	switch kind {
	case token.LPAREN, token.LBRACK, token.LBRACE:
		return 1
	case token.RPAREN, token.RBRACK, token.RBRACE:
		return -1
	}
	return 0
}

func outlineOf(source *catalog.Source) *outline {
	o := &outline{source: source, identifiers: map[string]bool{}, selected: map[string][]string{}}
	lexemes := scan(source.Text)
	start := 0
	var awaited []token.Token // closing brackets. Any other is left to the parser, and shifts no later declaration.
	for i, l := range lexemes {
		switch {
		case nesting(l.token) > 0:
			awaited = append(awaited, lex.CloserOf[l.token])
		case len(awaited) > 0 && l.token == awaited[len(awaited)-1]:
			awaited = awaited[:len(awaited)-1]
		case l.token == token.IDENT:
			o.noteIdentifier(lexemes, i)
		case l.token == token.EOF, l.token == token.SEMICOLON && len(awaited) == 0:
			o.classify(lexemes[start:i], catalog.Span{Start: lexemes[start].offset, End: l.offset})
			start = i + 1
		}
	}
	return o
}

func (o *outline) noteIdentifier(lexemes []lexeme, i int) {
	name := lexemes[i].text
	if strings.Contains(name, catalog.Mark) {
		o.reserved = catalog.Position{Source: o.source, Offset: lexemes[i].offset}
	}
	if i > 0 && lexemes[i-1].token == token.PERIOD {
		return
	}
	o.identifiers[name] = true
	if lexemes[i+1].token == token.PERIOD {
		o.selected[name] = append(o.selected[name], lexemes[i+2].text)
	}
}

func (o *outline) classify(lexemes []lexeme, span catalog.Span) {
	if len(lexemes) == 0 {
		return
	}
	switch first := lexemes[0].token; {
	case first == token.PACKAGE:
		o.clause = append(o.clause, span)
	case first == token.IMPORT:
		o.imports = append(o.imports, span)
	case first == token.TYPE, first == token.CONST, first == token.FUNC && declaresFunction(lexemes[1:]):
		o.declarations = append(o.declarations, span)
	}
}

// declaresFunction tells a declaration from a literal by what follows the keyword func.
func declaresFunction(rest []lexeme) bool {
	if !startsWith(rest, token.LPAREN) {
		return len(rest) > 0
	}
	rest = afterGroup(rest)
	if !startsWith(rest, token.IDENT) {
		return false
	}
	rest = rest[1:]
	if startsWith(rest, token.LBRACK) { // a method's type parameters, or a result's type arguments
		rest = afterGroup(rest)
	}
	return startsWith(rest, token.LPAREN)
}

func startsWith(lexemes []lexeme, kind token.Token) bool {
	return len(lexemes) > 0 && lexemes[0].token == kind
}

// afterGroup returns what follows the bracket that closes the first lexeme.
func afterGroup(lexemes []lexeme) []lexeme {
	depth := 0
	for i, l := range lexemes {
		depth += nesting(l.token)
		if depth == 0 {
			return lexemes[i+1:]
		}
	}
	return nil
}

// statementText returns the cell with all but its statements blanked, so that every offset stays.
func (o *outline) statementText() string {
	text := []byte(o.source.Text)
	for _, spans := range [][]catalog.Span{o.clause, o.imports, o.declarations} {
		for _, span := range spans {
			copy(text[span.Start:], strings.Repeat(" ", span.End-span.Start))
		}
	}
	return string(text)
}
