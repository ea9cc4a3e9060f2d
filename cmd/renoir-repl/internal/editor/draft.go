package editor

import (
	"cmp"
	"errors"
	"io"
	"strings"

	"github.com/chzyer/readline"

	"github.com/renoir-go/renoir/cmd/renoir-repl/internal/console"
	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp"
)

const (
	ctrlO     = 'O' & 0x1f
	ctrlUnder = '_' & 0x1f
)

// A draft is the dialogue in which a cell is written.
type draft struct {
	buffer
	screen    *console.Screen
	prompt    string
	language  Language
	history   func() []string
	clipboard *string // what was last cut, in this cell or an earlier one

	err        error // why the cell is not to be run
	undo       []buffer
	typing     bool // the last change added to a word, so undo takes the next with it
	pasting    bool // the coming Enter is part of a paste
	autoIndent bool // the last key indented this line
	top        int  // the first row on the screen, of a cell that is taller

	recall *recall // what has been shown of the history
	search *search // not nil during Ctrl-R
	menu   *menu   // not nil while completions show
	help   string
}

func (d *draft) press(key rune, text string) verdict {
	if key == keyPasting {
		d.pasting = true
		return handled
	}
	before := d.buffer
	if isText(key) {
		text = string(key)
	}
	d.help = ""
	v := d.dispatch(key, text)
	d.pasting = false
	if key != ctrlUnder && d.text != before.text {
		d.remember(before, isText(key) && key != ' ')
	}
	return v
}

func (d *draft) dispatch(key rune, text string) verdict {
	if d.search != nil && d.pressInSearch(key, text) || d.menu != nil && d.pressInMenu(key, text) {
		return handled
	}
	if d.pressForHistory(key) || d.crossLines(key) || d.pressForWords(key) {
		return handled
	}
	indented := d.autoIndent
	d.autoIndent = false
	switch key {
	case readline.CharEnter:
		return d.enter()
	case readline.CharInterrupt:
		d.err = ErrCancelled
		return finished
	case readline.CharDelete:
		if d.text == "" {
			d.err = io.EOF
			return finished
		}
		d.deleteForward()
	case keyDelete:
		d.deleteForward()
	case keyNewLine, ctrlO:
		d.breakLine()
	case readline.CharTab:
		d.tab()
	case keyBackTab, keyHelp:
		d.explain()
	case readline.CharBckSearch:
		d.search = &search{original: d.buffer, index: len(d.history())}
	case ctrlUnder:
		if last := len(d.undo) - 1; last >= 0 {
			d.buffer, d.undo, d.typing = d.undo[last], d.undo[:last], false
		}
	case readline.CharLineStart, readline.CharLineEnd, readline.CharBackward, readline.CharForward,
		readline.CharBackspace, readline.CharCtrlH, readline.CharTranspose:
		return forReadline
	default:
		d.write(text, indented)
	}
	return handled
}

// crossLines deals with the keys that leave the cursor's line, and says whether key was one.
func (d *draft) crossLines(key rune) bool {
	afterBreak := d.cursor > 0 && d.text[d.cursor-1] == '\n'
	beforeBreak := strings.HasPrefix(d.text[d.cursor:], "\n")
	switch {
	case key == keyUp:
		d.moveToLineOf(d.lineStart() - 1)
	case key == keyDown:
		d.moveToLineOf(d.lineEnd() + 1)
	case key == keyFirst:
		d.cursor = 0
	case key == keyLast:
		d.cursor = len(d.text)
	case afterBreak && (key == readline.CharBackward || key == readline.MetaBackward):
		d.cursor--
	case beforeBreak && (key == readline.CharForward || key == readline.MetaForward):
		d.cursor++
	case afterBreak && (key == readline.CharBackspace || key == readline.CharCtrlH || key == readline.CharCtrlW):
		d.replace(d.cursor-1, d.cursor, "")
	case beforeBreak && key == readline.CharKill:
		d.deleteForward()
	default:
		return false
	}
	d.autoIndent = false
	return true
}

// replaceLine takes over an edit that readline made.
func (d *draft) replaceLine(line []rune, column int, key rune) {
	before := d.buffer
	d.setLine(line, min(column, len(line))) // Ctrl-T on a lone character overshoots
	if d.text != before.text {
		d.remember(before, key == readline.CharBackspace)
	}
	d.refreshMenu()
}

func (d *draft) remember(before buffer, typing bool) {
	if !typing || !d.typing {
		d.undo = append(d.undo, before)
	}
	d.typing = typing
}

// write inserts text. If the line has just been indented, text that brings its
// own indentation replaces that, and a closing bracket takes back a level.
func (d *draft) write(text string, indented bool) {
	if text == "" {
		return
	}
	if indented && strings.HasSuffix(d.left(), "\t") {
		switch {
		case len(text) > 1 && strings.ContainsAny(text[:1], " \t"):
			d.replace(d.lineStart(), d.cursor, "")
		case strings.ContainsAny(text[:1], "})]"):
			d.replace(d.cursor-1, d.cursor, "")
		}
	}
	d.insert(text)
	d.refreshMenu()
}

// program matches the start of a Go file, whose declarations may come in any
// order and so must be run together.
var program = lazy.Regexp(`^(\s*//.*\n)*\s*(package|import)\b`)

func (d *draft) enter() verdict {
	state, _ := interp.IsComplete(d.text)
	if state == interp.Unfinished || d.pasting && program().MatchString(d.text) {
		d.breakLine()
		return handled
	}
	return finished
}

func (d *draft) breakLine() {
	indent := ""
	if !d.pasting {
		_, indent = interp.IsComplete(d.text[:d.cursor])
	}
	if indent != "" && d.inIndentation() {
		d.replace(d.lineStart(), d.cursor, "")
	}
	d.insert("\n" + indent)
	d.autoIndent = indent != ""
}

func (d *draft) explain() {
	d.help = cmp.Or(d.language.Inspect(d.text, d.cursor), "Nothing is known of this.")
}

func (d *draft) panel() console.Panel {
	width, height := d.screen.Size()
	var below []string
	switch room := height / 2; {
	case d.search != nil:
		below = []string{d.screen.Paint(console.Faint, console.Fit(d.search.status(), width))}
	case d.menu != nil:
		below = d.menu.rows(d.screen, width, min(room, menuHeight))
	case d.help != "":
		below = helpRows(d.screen, d.help, width, room)
	}
	colours := syntaxColours(d.text)
	if d.search != nil {
		d.search.mark(d.buffer, colours)
	}
	p := layOut(d.screen, d.prompt, d.buffer, colours, width)
	visible := max(1, min(len(p.Rows), height-len(below)))
	d.top = max(min(d.top, p.Row, len(p.Rows)-visible), p.Row-visible+1)
	p.Rows, p.Row = append(p.Rows[d.top:d.top+visible], below...), p.Row-d.top
	return p
}

func helpRows(s *console.Screen, help string, width, height int) []string {
	lines := view.Wrap(help, width)
	height = max(height, 2)
	if len(lines) > height {
		lines = append(lines[:height-1], "… %doc shows the rest")
	}
	for i, line := range lines {
		lines[i] = s.Paint(console.Faint, console.Fit(line, width))
	}
	return lines
}

// remains leaves wrapping to the terminal, so that the cell can be copied from it.
func (d *draft) remains() string {
	text := strings.TrimRight(d.text, " \t\n")
	rows := layOut(d.screen, d.prompt, atEnd(text), syntaxColours(text), unlimited).Rows
	if errors.Is(d.err, ErrCancelled) {
		rows[len(rows)-1] += d.screen.Paint(console.Faint, "^C")
	}
	return strings.Join(rows, "\n")
}
