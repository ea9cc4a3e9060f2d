// Package termtest emulates as much of a terminal as the REPL uses, so that
// tests can look at what a user would see.
package termtest

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// A Terminal interprets what is written to it, and keeps the rows that scroll away.
type Terminal struct {
	width, height int

	mu          sync.Mutex
	raw         []byte
	done        int        // how much of raw has been interpreted
	rows        [][]string // a wide character's second cell is ""
	row, column int        // the column equals the width while a wrap is pending
	noWrap      bool
}

// New returns an empty terminal.
func New(width, height int) *Terminal {
	return &Terminal{width: width, height: height, rows: [][]string{nil}}
}

// Size returns the numbers of columns and rows.
func (t *Terminal) Size() (width, height int) { return t.width, t.height }

var sequence = regexp.MustCompile(`^\x1b(?:\[([0-9;?]*)([A-Za-z])|_[^\x1b]*\x1b\\)`)

func (t *Terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.raw = append(t.raw, p...)
	for utf8.FullRune(t.raw[t.done:]) {
		r, size := utf8.DecodeRune(t.raw[t.done:])
		if r != '\x1b' {
			t.put(r)
		} else if m := sequence.FindSubmatch(t.raw[t.done:]); m != nil {
			t.obey(string(m[1]), string(m[2]))
			size = len(m[0])
		} else {
			break // the rest is to come
		}
		t.done += size
	}
	return len(p), nil
}

func (t *Terminal) put(r rune) {
	switch width := runewidth.RuneWidth(r); {
	case r == '\r':
		t.column = 0
	case r == '\n': // with the carriage return that a terminal's driver adds
		t.newRow()
	case r == '\t':
		t.column = min(t.column/8*8+8, t.width-1)
	case width > 0:
		if t.column+width > t.width && t.noWrap {
			t.column = t.width - width
		} else if t.column+width > t.width {
			t.newRow()
		}
		for len(t.rows[t.row]) < t.column+width {
			t.rows[t.row] = append(t.rows[t.row], " ")
		}
		copy(t.rows[t.row][t.column:t.column+width], []string{string(r), ""})
		t.column += width
	}
}

func (t *Terminal) newRow() {
	t.row, t.column = t.row+1, 0
	if t.row == len(t.rows) {
		t.rows = append(t.rows, nil)
	}
}

func (t *Terminal) obey(argument, command string) {
	n, _ := strconv.Atoi(argument)
	top := max(0, len(t.rows)-t.height)
	switch command {
	case "A":
		t.row = max(top, t.row-n)
	case "B":
		t.row = min(len(t.rows)-1, t.row+n)
	case "C":
		t.column = min(t.width-1, t.column+n)
	case "H":
		t.row, t.column = top, 0
	case "J":
		clear(t.rows[t.row+1:])
		fallthrough
	case "K":
		t.rows[t.row] = t.rows[t.row][:min(t.column, len(t.rows[t.row]))]
	case "h", "l":
		if argument == "?7" {
			t.noWrap = command == "l"
		}
	}
}

// Text returns all rows, without trailing blanks, and with ‸ before the cursor.
func (t *Terminal) Text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := make([]string, len(t.rows))
	for i, cells := range t.rows {
		if i == t.row {
			cells = slices.Concat(cells, slices.Repeat([]string{" "}, t.column))
			cells = slices.Insert(cells, t.column, "‸")
		}
		lines[i] = strings.TrimRight(strings.Join(cells, ""), " ")
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

// Raw returns all that has been written.
func (t *Terminal) Raw() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	return bytes.Clone(t.raw)
}

// Await waits until Text ends with want.
func (t *Terminal) Await(tb testing.TB, want string) {
	tb.Helper()
	t.AwaitMatch(tb, regexp.QuoteMeta(want)+`$`)
}

// AwaitMatch waits until Text matches a regular expression, and returns the submatches.
func (t *Terminal) AwaitMatch(tb testing.TB, pattern string) []string {
	tb.Helper()
	want := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(2 * time.Millisecond) {
		text := t.Text()
		if m := want.FindStringSubmatch(text); m != nil {
			return m
		}
		if time.Now().After(deadline) {
			tb.Fatalf("the terminal shows\n%s\nwhich does not match\n%s", text[max(0, len(text)-3000):], pattern)
		}
	}
}
