package graph

import (
	"strings"

	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/internal/view"
)

const boxColumns = 56

func (p diagram) Text(style view.Style) string {
	l := p.arrange(boxColumns)
	if style.Width > 0 {
		const narrowest = 16
		l = p.arrange(min(max(style.Width-6-2*l.lanes-l.labelWidth(), narrowest), boxColumns))
	}
	var lines []string
	add := func(s string, ink text.Ink, at port, isPort bool) {
		side := l.side(at, isPort)
		line := strings.TrimRight(text.Left(s, l.width+4)+side, " ")
		if style.Width > 0 && text.Width(line) > style.Width {
			line = text.Cut(line, style.Width)
		} else if inner, ok := strings.CutPrefix(s, "│"); ok {
			line = "│" + ink.Paint(strings.TrimSuffix(inner, "│"), style.Colour) + "│" + strings.TrimRight(side, " ")
		}
		lines = append(lines, line)
	}
	rule := strings.Repeat("─", l.width+2)
	for i, b := range l.boxes {
		add("┌"+rule+"┐", text.Plain, port{i, -1}, false)
		for j, line := range b.lines {
			ink := text.Bold
			if j >= b.about {
				ink = text.Faint
			}
			add("│ "+text.Left(line, l.width)+" │", ink, port{i, j}, true)
		}
		below := port{i, len(b.lines)}
		if b.down == "" {
			add("└"+rule+"┘", text.Plain, below, false)
		} else {
			add("└──┬"+strings.Repeat("─", l.width-1)+"┘", text.Plain, below, false)
			add(text.Cut("   ▼ "+b.down, l.width+4), text.Plain, below, false)
		}
	}
	return strings.Join(lines, "\n")
}

// side draws the lanes beside one line.
func (l layout) side(at port, isPort bool) string {
	cells := []rune(text.Spaces(2*l.lanes + 1))
	for _, d := range l.detours {
		if top, bottom := d.ends(); top.before(at) && at.before(bottom) {
			cells[2*d.lane+2] = '│'
		}
	}
	for _, d := range l.detours {
		if !isPort || at != d.from && at != d.to {
			continue
		}
		corner := 2*d.lane + 2
		for i := range corner {
			cells[i] = '─'
		}
		cells[corner] = '┘'
		if at.before(d.from) || at.before(d.to) {
			cells[corner] = '┐'
		}
		if at == d.from {
			return string(cells) + " " + d.label
		}
		cells[0] = '◀'
	}
	return string(cells)
}
