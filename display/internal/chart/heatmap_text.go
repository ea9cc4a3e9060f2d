package chart

import (
	"strings"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/internal/view"
)

var shades = []string{"·", "░", "▒", "▓", "█"}

// heatCell draws a cell of a width. Without colour, a shade stands for the position.
func heatCell(number string, values scale, at float64, width int, colour bool) string {
	shade := shades[min(int(at*float64(len(shades))), len(shades)-1)]
	switch {
	case colour:
		background := values.heat(at)
		return terminalColours(inkOn(background), background) + text.Right(number+" ", width) + "\x1b[0m"
	case number != "":
		return text.Right(number+" "+shade, width)
	}
	return strings.Repeat(shade, width)
}

func (p Plot) heatLines(values scale, style view.Style) []string {
	const mostRows = 60
	labelWidth := min(widest(p.Grid.Rows), style.Width/3)
	room := style.Width - labelWidth - 1
	if room < 8 {
		return noRoom(style)
	}
	g, note := p.Grid.Shrunk(mostRows, room)
	width := room / len(g.Columns)
	numbers, numberWidth := g.cellNumbers(values)
	if numberWidth+3 > width {
		numbers, numberWidth = g.roundedNumbers(values)
	}
	var header string
	if numberWidth+3 <= width {
		width = min(width, max(numberWidth+3, min(widest(g.Columns), widestName)+2))
		for _, name := range text.CutApart(g.Columns, width-1) {
			header += text.Right(name, width)
		}
	} else {
		numbers, width = make([]string, len(numbers)), min(width, 4)
		for i, name := range text.CutApart(g.Columns, widestName) {
			if start := i * width; (i == 0 || start > text.Width(header)) && start+text.Width(name) <= room {
				header = text.Left(header, start) + name
			}
		}
	}
	lines := []string{text.Spaces(labelWidth+1) + text.Bold.Paint(header, style.Colour)}
	for row, label := range text.CutApart(g.Rows, labelWidth) {
		line := text.Left(label, labelWidth+1)
		for i := row * len(g.Columns); i < (row+1)*len(g.Columns); i++ {
			if values.holds(g.Values[i]) {
				line += heatCell(numbers[i], values, values.position(g.Values[i]), width, style.Colour)
			} else {
				line += text.Right(numbers[i]+text.Spaces(min(width, 2)), width)
			}
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	lines = append(lines, heatKey(values, style)...)
	if note != "" {
		lines = append(lines, item.Caption(note).Text(style))
	}
	return lines
}

func heatKey(values scale, style view.Style) []string {
	const steps = 10
	low, high := values.format(values.Low), values.format(values.High)
	if text.Width(low+high)+steps+2 > style.Width {
		return nil
	}
	key := low + " "
	for i := range steps {
		key += heatCell("", values, float64(i)/(steps-1), 1, style.Colour)
	}
	return []string{key + " " + high}
}

func widest(labels []string) int {
	width := 0
	for _, label := range labels {
		width = max(width, text.Width(text.Escape(label)))
	}
	return width
}
