package editor

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/chzyer/readline"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/console"
)

// A recall is a walk back through the cells that start with what had been typed.
type recall struct {
	shown []string // what had been typed, then each cell come to, none twice
	at    int      // the index of the one in the buffer
	next  int      // the history before this index is still to be seen
	moved bool     // other keys were pressed since, so the arrows move in the cell
}

// pressForHistory deals with the keys that step through history, and says whether key was one.
func (d *draft) pressForHistory(key rune) bool {
	if d.recall != nil && d.text != d.recall.shown[d.recall.at] {
		d.recall = nil
	}
	browsing := d.recall != nil && d.recall.at > 0 && !d.recall.moved
	switch {
	case key == readline.CharPrev, key == keyUp && (browsing || d.lineStart() == 0):
		d.recallOlder()
	case key == readline.CharNext, key == keyDown && (browsing || d.lineEnd() == len(d.text)):
		if d.recall != nil && d.recall.at > 0 {
			d.showRecalled(d.recall.at - 1)
		}
	default:
		if d.recall != nil {
			d.recall.moved = true
		}
		return false
	}
	return true
}

func (d *draft) recallOlder() {
	cells := d.history()
	if d.recall == nil {
		d.recall = &recall{shown: []string{d.text}, next: len(cells)}
	}
	r := d.recall
	for r.at == len(r.shown)-1 {
		if r.next == 0 {
			return
		}
		r.next--
		if cell := cells[r.next]; strings.HasPrefix(cell, r.shown[0]) && !slices.Contains(r.shown, cell) {
			r.shown = append(r.shown, cell)
		}
	}
	d.showRecalled(r.at + 1)
}

func (d *draft) showRecalled(at int) {
	d.recall.at, d.recall.moved = at, false
	d.buffer, d.autoIndent = atEnd(d.recall.shown[at]), false
}

// A search looks through the history for a piece of text, as it is typed.
type search struct {
	original buffer
	query    string
	index    int // of the cell that was found
	failed   bool
}

// pressInSearch says whether the search dealt with key. If not, the search is
// over, and the key acts on the cell that was found.
func (d *draft) pressInSearch(key rune, text string) bool {
	s, newest := d.search, len(d.history())-1
	switch {
	case text != "":
		s.query += text
		d.find(min(s.index, newest), -1, "")
	case key == readline.CharBackspace, key == readline.CharCtrlH:
		_, size := utf8.DecodeLastRuneInString(s.query)
		s.query = s.query[:len(s.query)-size]
		d.find(newest, -1, "")
	case key == readline.CharBckSearch:
		d.find(s.index-1, -1, d.text)
	case key == readline.CharFwdSearch:
		d.find(s.index+1, +1, d.text)
	case key == readline.CharBell, key == readline.CharInterrupt:
		d.buffer, d.search = s.original, nil
	default:
		d.search = nil
		return key == readline.CharTab
	}
	return true
}

func (d *draft) find(from, step int, other string) {
	s, cells := d.search, d.history()
	for i := from; i >= 0 && i < len(cells); i += step {
		if at := s.place(cells[i]); at >= 0 && cells[i] != other {
			s.index, s.failed, d.buffer = i, false, buffer{cells[i], at}
			return
		}
	}
	s.failed = true
}

// place returns where the query is in cell, or -1. A query without capitals matches them too.
func (s *search) place(cell string) int {
	if s.query == strings.ToLower(s.query) {
		if lower := strings.ToLower(cell); len(lower) == len(cell) && strings.Contains(lower, s.query) {
			at := strings.Index(lower, s.query)
			if at == len(cell) || utf8.RuneStart(cell[at]) {
				return at
			}
		}
	}
	return strings.Index(cell, s.query)
}

func (s *search) status() string {
	if s.failed {
		return "search history (no match): " + s.query
	}
	return "search history: " + s.query
}

// mark sets off the text that was found.
func (s *search) mark(found buffer, colours []console.Colour) {
	if s.place(found.text) != found.cursor {
		return
	}
	for i := found.cursor; i < min(found.cursor+len(s.query), len(colours)); i++ {
		colours[i] = console.Reverse
	}
}
