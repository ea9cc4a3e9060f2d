package editor

import (
	"strings"
	"unicode/utf8"

	"github.com/renoir-go/renoir/internal/lex"
)

// A buffer is the text of a cell and a byte offset in it.
type buffer struct {
	text   string
	cursor int
}

func atEnd(text string) buffer { return buffer{text, len(text)} }

func lineEnd(text string, offset int) int {
	if i := strings.IndexByte(text[offset:], '\n'); i >= 0 {
		return offset + i
	}
	return len(text)
}

func (b *buffer) lineStart() int { return lex.LineStart(b.text, b.cursor) }

func (b *buffer) lineEnd() int { return lineEnd(b.text, b.cursor) }

// left returns the part of the cursor's line that is before it.
func (b *buffer) left() string { return b.text[b.lineStart():b.cursor] }

func (b *buffer) inIndentation() bool { return strings.Trim(b.left(), " \t") == "" }

// line returns the cursor's line as readline keeps it.
func (b *buffer) line() (line []rune, column int) {
	return []rune(b.text[b.lineStart():b.lineEnd()]), utf8.RuneCountInString(b.left())
}

func (b *buffer) setLine(line []rune, column int) {
	start := b.lineStart()
	b.replace(start, b.lineEnd(), string(line))
	b.cursor = start + len(string(line[:column]))
}

// replace puts text in the place of the bytes from start to end, and the cursor after it.
func (b *buffer) replace(start, end int, text string) {
	b.text, b.cursor = b.text[:start]+text+b.text[end:], start+len(text)
}

func (b *buffer) insert(text string) { b.replace(b.cursor, b.cursor, text) }

// deleteForward removes the character under the cursor, be it a line's end.
func (b *buffer) deleteForward() {
	_, size := utf8.DecodeRuneInString(b.text[b.cursor:])
	b.replace(b.cursor, b.cursor+size, "")
}

// moveToLineOf goes to the line around offset, as near to the present column as it can.
func (b *buffer) moveToLineOf(offset int) {
	want := 0
	for _, g := range glyphs(b.left()) {
		want += g.width
	}
	start := lex.LineStart(b.text, offset)
	b.cursor = lineEnd(b.text, offset)
	for _, g := range glyphs(b.text[start:b.cursor]) {
		want -= g.width
		if want < 0 {
			b.cursor = start + g.offset
			return
		}
	}
}
