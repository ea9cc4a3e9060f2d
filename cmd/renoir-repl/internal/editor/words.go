package editor

import (
	"strings"
	"unicode"

	"github.com/chzyer/readline"
)

// inWord counts accents as part of their letters.
func inWord(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) }

func betweenWords(r rune) bool { return !inWord(r) }

// wordStart returns where the word before the cursor starts, or else its line.
func (b *buffer) wordStart() int {
	kept := strings.TrimRightFunc(strings.TrimRightFunc(b.left(), betweenWords), inWord)
	return b.lineStart() + len(kept)
}

// wordEnd returns where the word after the cursor ends, or else its line.
func (b *buffer) wordEnd() int {
	end := b.lineEnd()
	kept := strings.TrimLeftFunc(strings.TrimLeftFunc(b.text[b.cursor:end], betweenWords), inWord)
	return end - len(kept)
}

// pressForWords deals with the keys that move by words, cut and put back, and says whether key was one.
// readline's own know only ASCII, and cut too much.
func (d *draft) pressForWords(key rune) bool {
	switch key {
	case readline.MetaBackward:
		d.cursor = d.wordStart()
	case readline.MetaForward:
		d.cursor = d.wordEnd()
	case readline.CharCtrlW, readline.MetaBackspace:
		d.cut(d.wordStart(), d.cursor)
	case readline.MetaDelete:
		d.cut(d.cursor, d.wordEnd())
	case readline.CharCtrlU:
		d.cut(d.lineStart(), d.cursor)
	case readline.CharKill:
		d.cut(d.cursor, d.lineEnd())
	case readline.CharCtrlY:
		d.insert(*d.clipboard)
	default:
		return false
	}
	d.autoIndent = false
	d.refreshMenu()
	return true
}

func (d *draft) cut(start, end int) {
	if start < end {
		*d.clipboard = d.text[start:end]
		d.replace(start, end, "")
	}
}
