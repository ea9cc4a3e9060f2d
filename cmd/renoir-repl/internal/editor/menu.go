package editor

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chzyer/readline"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/console"
	"github.com/renoir-go/renoir/interp"
)

const (
	menuHeight = 12
	noChoice   = -1
)

// A menu offers replacements for a part of the buffer as it was at first.
type menu struct {
	original   buffer
	start, end int
	choices    []interp.Candidate
	selected   int
}

func (d *draft) newMenu() *menu {
	found := d.language.Complete(d.text, d.cursor)
	if len(found.Candidates) == 0 {
		return nil
	}
	return &menu{original: d.buffer, start: found.Start, end: found.End, choices: found.Candidates, selected: noChoice}
}

// tab indents, completes as far as all choices agree, or explains the call that has just been opened.
func (d *draft) tab() {
	if d.inIndentation() && d.text != "" {
		d.insert("\t")
		return
	}
	if left := strings.TrimRight(d.left(), " "); strings.HasSuffix(left, "(") || strings.HasSuffix(left, ",") {
		d.help = d.language.Inspect(d.text, d.cursor)
		if d.help != "" {
			return
		}
	}
	m := d.newMenu()
	if m == nil {
		return
	}
	if common := commonPrefix(m.choices); len(m.choices) == 1 || len(common) > m.end-m.start {
		d.replace(m.start, m.end, common)
		m.original, m.end = d.buffer, d.cursor
	}
	if len(m.choices) > 1 {
		d.menu = m
	}
}

func commonPrefix(choices []interp.Candidate) string {
	common := choices[0].Text
	for _, c := range choices[1:] {
		for !strings.HasPrefix(c.Text, common) {
			_, size := utf8.DecodeLastRuneInString(common)
			common = common[:len(common)-size]
		}
	}
	return common
}

// pressInMenu says whether the menu dealt with key.
func (d *draft) pressInMenu(key rune, text string) bool {
	m := d.menu
	switch {
	case key == readline.CharTab, key == keyDown, key == readline.CharNext:
		d.choose(m.selected + 1)
	case key == keyBackTab, key == keyUp, key == readline.CharPrev:
		d.choose(max(m.selected, 0) + len(m.choices) - 1)
	case key == keyEscape, key == readline.CharBell, key == readline.CharInterrupt:
		d.buffer, d.menu = m.original, nil
	case key == readline.CharEnter && m.selected != noChoice:
		d.menu = nil
	case key == readline.CharBackspace, text != "" && !strings.ContainsFunc(text, endsWord):
		return false // the menu follows the edit
	default:
		d.menu = nil
		return false
	}
	return true
}

func endsWord(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func (d *draft) choose(i int) {
	m := d.menu
	m.selected = i % len(m.choices)
	d.buffer = m.original
	d.replace(m.start, m.end, m.choices[m.selected].Text)
}

// refreshMenu fits an open menu to the word as it now is.
func (d *draft) refreshMenu() {
	if old := d.menu; old != nil {
		d.menu = d.newMenu()
		if d.menu != nil && (d.menu.start != old.start || d.inIndentation()) {
			d.menu = nil
		}
	}
}

// rows draws a few choices as a list with their details, and many as a grid
// with the selected one's detail below. The grid runs down its columns, a page at a time.
func (m *menu) rows(s *console.Screen, width, height int) []string {
	const gap = 2
	cellWidth := 0
	for _, c := range m.choices {
		cellWidth = min(max(cellWidth, console.Columns(c.Text)+gap), width)
	}
	var rows []string
	if len(m.choices) <= height {
		for i, c := range m.choices {
			rows = append(rows, m.cell(s, i, cellWidth)+s.Paint(console.Faint, console.Fit(c.Detail, width-cellWidth)))
		}
		return rows
	}
	columns := width / cellWidth
	rows = make([]string, max(1, min(height-1, (len(m.choices)+columns-1)/columns)))
	page := columns * len(rows)
	first := max(m.selected, 0) / page * page
	last := min(first+page, len(m.choices))
	for i := first; i < last; i++ {
		rows[(i-first)%len(rows)] += m.cell(s, i, cellWidth)
	}
	status := ""
	if page < len(m.choices) {
		status = fmt.Sprintf("%d-%d of %d  ", first+1, last, len(m.choices))
	}
	if m.selected != noChoice {
		status += m.choices[m.selected].Detail
	}
	return append(rows, s.Paint(console.Faint, console.Fit(status, width)))
}

// cell draws a choice with a margin on each side. The selection shows without colour too.
func (m *menu) cell(s *console.Screen, i, width int) string {
	text := console.Fit(m.choices[i].Text, width-2)
	text += strings.Repeat(" ", max(0, width-1-console.Columns(text)))
	if i == m.selected {
		return s.Paint(console.Reverse, ">"+text)
	}
	return " " + text
}
