package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

const maxDepth = 10_000

var (
	errDeep  = fmt.Errorf("the value is nested more than %d deep", maxDepth)
	errArray = errors.New("the line starts a JSON array, but JSON Lines has one object a line; " +
		"read the file with renoir.JSON")
)

// A scanner reads the tokens of one JSON text. Like Python's, it also takes NaN and Infinity.
type scanner struct {
	text      []byte
	at        int
	depth     int
	unescaped []byte
}

// A syntaxError is text that is no JSON.
type syntaxError struct{ message string }

func (e *syntaxError) Error() string { return e.message }

func (s *scanner) unexpected(want string) error {
	if s.at >= len(s.text) {
		return &syntaxError{"the line ends where JSON needs " + want + "; if values run over several lines, " +
			"read the file with renoir.JSON"}
	}
	lineStart := bytes.LastIndexAny(s.text[:s.at], "\r\n") + 1
	rest, _ := textfile.CutLine(s.text[s.at:])
	column := utf8.RuneCount(s.text[lineStart:s.at]) + 1
	return &syntaxError{fmt.Sprintf("column %d: JSON needs %s here, not %s", column, want, files.Quote(rest))}
}

// peek returns the first byte of the next token, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' || c != ' ' && c != '\t' && c != '\n' && c != '\r' {
			return c
		}
	}
	return 0
}

func (s *scanner) accept(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

// more steps to the next member of an object or an array, whose opening
// bracket is next if first is set. It reports false after the closing one.
func (s *scanner) more(first bool, closing byte) (bool, error) {
	if first {
		s.at++
		s.depth++
		if s.depth > maxDepth {
			return false, errDeep
		}
	}
	switch {
	case s.accept(closing):
		s.depth--
		return false, nil
	case first || s.accept(','):
		return true, nil
	}
	return false, s.unexpected("a comma or " + string(closing))
}

// key reads a member's name and its colon.
func (s *scanner) key() ([]byte, error) {
	if s.peek() != '"' {
		return nil, s.unexpected("a key in double quotes")
	}
	key, err := s.string()
	if err == nil && !s.accept(':') {
		err = s.unexpected("a colon")
	}
	return key, err
}

// string reads a string, whose quote is next. The result is valid until the next one is read.
func (s *scanner) string() ([]byte, error) {
	start := s.at + 1
	for s.at = plainEnd(s.text, start); s.at < len(s.text); s.at++ {
		switch s.text[s.at] {
		case '"':
			s.at++
			return s.text[start : s.at-1], nil
		case '\\':
			return s.escapedString(start)
		}
	}
	return nil, s.unexpected("a closing quote")
}

// plainEnd passes over whole words with no quote or backslash, and stops at the first of those.
func plainEnd(text []byte, at int) int {
	for ; at+8 <= len(text); at += 8 {
		word := scalar.WordAt(text, at)
		if found := word.Matches(scalar.Repeated('"')) | word.Matches(scalar.Repeated('\\')); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	return at
}

func (s *scanner) escapedString(start int) ([]byte, error) {
	s.unescaped = append(s.unescaped[:0], s.text[start:s.at]...)
	for s.at < len(s.text) {
		switch c := s.text[s.at]; c {
		case '"':
			s.at++
			return s.unescaped, nil
		case '\\':
			r, ok := s.escape()
			if !ok {
				return nil, s.unexpected("a valid escape")
			}
			s.unescaped = utf8.AppendRune(s.unescaped, r)
		default:
			s.unescaped = append(s.unescaped, c)
			s.at++
		}
	}
	return nil, s.unexpected("a closing quote")
}

func (s *scanner) escape() (rune, bool) {
	if s.at+1 < len(s.text) {
		if i := bytes.IndexByte([]byte(`"\/bfnrt`), s.text[s.at+1]); i >= 0 {
			s.at += 2
			return rune("\"\\/\b\f\n\r\t"[i]), true
		}
	}
	r, ok := s.codeUnit()
	if !ok {
		return 0, false
	}
	s.at += 6
	if low, ok := s.codeUnit(); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
		s.at += 6
		return utf16.DecodeRune(r, low), true
	}
	return r, true
}

func (s *scanner) codeUnit() (rune, bool) {
	rest := s.text[s.at:]
	if len(rest) < 6 || rest[0] != '\\' || rest[1] != 'u' {
		return 0, false
	}
	unit, err := strconv.ParseUint(string(rest[2:6]), 16, 16)
	return rune(unit), err == nil
}

var words = [...]string{"true", "false", "null", "NaN", "Infinity", "-Infinity"}

// literal reads a number or a word.
func (s *scanner) literal() ([]byte, error) {
	start := s.at
	if s.number() {
		return s.text[start:s.at], nil
	}
	s.at = start
	for _, word := range words {
		if bytes.HasPrefix(s.text[start:], []byte(word)) {
			s.at += len(word)
			return s.text[start:s.at], nil
		}
	}
	return nil, s.unexpected("a value")
}

func (s *scanner) number() bool {
	s.skipByte('-', '-')
	if !s.skipByte('0', '0') && !s.digits() || s.skipByte('.', '.') && !s.digits() {
		return false
	}
	if s.skipByte('e', 'E') {
		s.skipByte('+', '-')
		return s.digits()
	}
	return true
}

func (s *scanner) skipByte(a, b byte) bool {
	if s.at == len(s.text) || s.text[s.at] != a && s.text[s.at] != b {
		return false
	}
	s.at++
	return true
}

func (s *scanner) digits() bool {
	text, start, at := s.text, s.at, s.at
	for at < len(text) && text[at]-'0' <= 9 {
		at++
	}
	s.at = at
	return at > start
}

// skip reads any value and returns it as written.
func (s *scanner) skip() (raw []byte, err error) {
	first := s.peek()
	start := s.at
	switch first {
	case '{':
		err = s.eachMember(func([]byte) error { _, err := s.skip(); return err })
	case '[':
		err = s.eachItem(func() error { _, err := s.skip(); return err })
	case '"':
		_, err = s.string()
	default:
		_, err = s.literal()
	}
	return s.text[start:s.at], err
}

// skipInto is a decodeFunc that stores nothing.
func (s *scanner) skipInto(unsafe.Pointer) error {
	if text, at := s.text, s.at; at < len(text) && text[at] == '"' {
		if end := plainEnd(text, at+1); end < len(text) && text[end] == '"' {
			s.at = end + 1
			return nil
		}
	} else if s.number() {
		return nil
	} else {
		s.at = at
	}
	_, err := s.skip()
	return err
}

// eachMember calls read with the scanner at the value of each member of an object.
func (s *scanner) eachMember(read func(key []byte) error) error {
	for first := true; ; first = false {
		if more, err := s.more(first, '}'); !more {
			return err
		}
		key, err := s.key()
		if err == nil {
			err = read(key)
		}
		if err != nil {
			return err
		}
	}
}

// eachItem calls read with the scanner at each item of an array.
func (s *scanner) eachItem(read func() error) error {
	for first := true; ; first = false {
		if more, err := s.more(first, ']'); !more {
			return err
		}
		if err := read(); err != nil {
			return err
		}
	}
}

// Members calls visit with each key of a JSON object and its value as written.
// It fails for an array, and does nothing for other values.
func Members(text []byte, visit func(key string, value []byte)) error {
	s := scanner{text: text}
	if first := s.peek(); first == '[' {
		return errArray
	} else if first != '{' {
		return nil
	}
	return s.eachMember(func(key []byte) error {
		name := string(key)
		value, err := s.skip()
		if err == nil {
			visit(name, value)
		}
		return err
	})
}

// Items calls visit with each item of a JSON array, as written.
func Items(array []byte, visit func(item []byte)) error {
	s := scanner{text: array}
	return s.eachItem(func() error {
		item, err := s.skip()
		if err == nil {
			visit(item)
		}
		return err
	})
}
