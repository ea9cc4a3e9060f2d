// Package text measures, cuts, escapes and colours text for terminals.
package text

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/renoir-go/renoir/internal/view"
)

// Ellipsis marks the place where something was left out.
const Ellipsis = "…"

// Width is the number of terminal columns that a line without colours takes.
func Width(s string) int { return view.Columns.StringWidth(s) }

// Cut shortens s to at most width columns, marking the cut.
func Cut(s string, width int) string {
	if width <= 0 {
		return ""
	}
	return view.Columns.Truncate(s, width, Ellipsis)
}

// CutApart escapes labels and cuts each to width columns, such that different ones still look different.
func CutApart(labels []string, width int) []string {
	whole := make([]string, len(labels))
	for i, label := range labels {
		whole[i] = Escape(label)
	}
	sorted := slices.Compact(slices.Sorted(slices.Values(whole)))
	cuts, taken := map[string]string{}, map[string]bool{}
	for i, label := range sorted {
		shared := 0
		if i > 0 {
			shared = sharedStart(label, sorted[i-1])
		}
		if i+1 < len(sorted) {
			shared = max(shared, sharedStart(label, sorted[i+1]))
		}
		cut := cutAround(label, shared, width)
		if taken[cut] {
			number := "#" + strconv.Itoa(i+1)
			cut = Cut(Cut(cut, width-len(number))+number, width)
		}
		cuts[label], taken[cut] = cut, true
	}
	for i, label := range whole {
		whole[i] = cuts[label]
	}
	return whole
}

// sharedStart is the length in bytes of the characters that both a and b start with.
func sharedStart(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return len(Prefix(a, n))
}

// cutAround is Cut, but leaves out the middle of s if that is the way to show the character at an offset.
func cutAround(s string, offset, width int) string {
	if Width(s) <= width || Width(s[:offset]) < width-2 {
		return Cut(s, width)
	}
	head := Cut(s, min(width/3+1, width))
	room := width - Width(head)
	// The tail starts a little before the offset, or earlier if there is room.
	start := offset
	for start > 0 {
		_, size := utf8.DecodeLastRuneInString(s[:start])
		if Width(s[start-size:]) > room && Width(s[start-size:offset]) > room/3 {
			break
		}
		start -= size
	}
	return head + Cut(s[start:], room)
}

// Spaces returns n spaces, or none if n is negative.
func Spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// Left aligns s to the left of width columns.
func Left(s string, width int) string { return s + Spaces(width-Width(s)) }

// Right aligns s to the right of width columns.
func Right(s string, width int) string { return Spaces(width-Width(s)) + s }

// Escape spells out, as Go would, whatever in s could move the cursor, reorder
// the line or hide in it. The result is valid UTF-8, on one line.
func Escape(s string) string { return escape(s, "") }

// EscapeLines is Escape for text whose line ends and tabs are meant.
func EscapeLines(s string) string {
	return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t")
}

func escape(s, keep string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r == utf8.RuneError || unprintable(r) }) {
		return s
	}
	var b strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		invalid := r == utf8.RuneError && size == 1
		if invalid || unprintable(r) && !strings.ContainsRune(keep, r) {
			b.WriteString(strings.Trim(strconv.QuoteToASCII(s[:size]), `"`))
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return b.String()
}

func unprintable(r rune) bool {
	switch {
	case r < utf8.RuneSelf:
		return r < ' ' || r == 0x7f
	case r == '\u200c' || r == '\u200d': // joiners, which scripts and emoji need
		return false
	case r == 0xfffe || r == 0xffff: // not allowed in XML, and so in SVG
		return true
	}
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

// Prefix returns at most n bytes from the start of s, without splitting a character.
func Prefix(s string, n int) string {
	if len(s) <= n {
		return s
	}
	n = max(n, 0)
	for back := 0; back < utf8.UTFMax-1 && n > 0 && !utf8.RuneStart(s[n]); back++ {
		n--
	}
	return s[:n]
}

// Ink is a terminal text attribute, as the parameters of an SGR sequence.
type Ink string

// Inks come from the terminal's own palette, which suits its background.
const (
	Plain  Ink = ""
	Bold   Ink = "1"
	Faint  Ink = "2"
	Accent Ink = "36"
)

// Paint wraps s in the ink if colour is allowed.
func (ink Ink) Paint(s string, colour bool) string {
	if !colour || ink == Plain || strings.TrimSpace(s) == "" {
		return s
	}
	return "\x1b[" + string(ink) + "m" + s + "\x1b[0m"
}

// Bar draws a fraction of width columns, to an eighth of a column. Anything
// above zero is visible.
func Bar(fraction float64, width int) string {
	if !(fraction > 0) || width <= 0 {
		return ""
	}
	eighths := max(1, int(min(fraction, 1)*float64(width*8)+0.5))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
