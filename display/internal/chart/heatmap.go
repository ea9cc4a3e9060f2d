package chart

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/picture"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/view"
)

// A Grid holds a heat map's values, row by row from the top. An empty cell is NaN.
type Grid struct {
	RowName       string
	Rows, Columns []string
	Values        []float64
}

// Shrunk returns a grid of at most so many rows and columns, each cell the mean of a block, and a note if it differs.
func (g Grid) Shrunk(rows, columns int) (shrunk Grid, note string) {
	down, across := (len(g.Rows)+rows-1)/rows, (len(g.Columns)+columns-1)/columns
	if down <= 1 && across <= 1 {
		return g, ""
	}
	shrunk.RowName = g.RowName
	for labels := range slices.Chunk(g.Rows, down) {
		shrunk.Rows = append(shrunk.Rows, labels[0])
	}
	for labels := range slices.Chunk(g.Columns, across) {
		shrunk.Columns = append(shrunk.Columns, labels[0])
	}
	blocks := make([]sketch.Moments, len(shrunk.Rows)*len(shrunk.Columns))
	for i, v := range g.Values {
		if row, column := i/len(g.Columns), i%len(g.Columns); !math.IsNaN(v) {
			blocks[row/down*len(shrunk.Columns)+column/across].Add(v)
		}
	}
	for _, block := range blocks {
		shrunk.Values = append(shrunk.Values, block.Mean())
	}
	return shrunk, fmt.Sprintf("each cell is the mean of %s by %s",
		text.Plural(down, "row"), text.Plural(across, "column"))
}

// Both ramps change steadily in lightness, so that they read without colour vision too.
var (
	risingRamp = []color.NRGBA{
		{0x35, 0x28, 0x7a, 0xff}, {0x2a, 0x78, 0x9c, 0xff}, {0x3d, 0xb8, 0x7c, 0xff}, {0xf5, 0xe6, 0x4a, 0xff},
	}
	signedRamp = []color.NRGBA{{0x1f, 0x5c, 0xb0, 0xff}, {0xee, 0xee, 0xee, 0xff}, {0xc0, 0x2c, 0x2c, 0xff}}
)

// heat returns the colour of a position on a scale. One that has both signs is palest at zero.
func (s scale) heat(at float64) color.NRGBA {
	ramp := risingRamp
	if zero := s.position(0); s.Low < 0 && s.High > 0 {
		ramp, at = signedRamp, 0.5+(at-zero)/max(zero, 1-zero)/2
	}
	at *= float64(len(ramp) - 1)
	i := min(int(at), len(ramp)-2)
	mix := func(a, b uint8) uint8 {
		return uint8(math.Round(sketch.Between(float64(a), float64(b), at-float64(i))))
	}
	return color.NRGBA{mix(ramp[i].R, ramp[i+1].R), mix(ramp[i].G, ramp[i+1].G), mix(ramp[i].B, ramp[i+1].B), 0xff}
}

func lightness(c color.Color) float64 {
	return float64(color.GrayModel.Convert(c).(color.Gray).Y) / 0xff
}

// inkOn returns the colour of text on a background.
func inkOn(background color.Color) color.Color {
	if lightness(background) > 0.5 {
		return color.Black
	}
	return color.White
}

// cellNumbers writes each value that has a place on the scale, and returns the width of the widest.
func (g Grid) cellNumbers(values scale) (numbers []string, width int) {
	numbers = make([]string, len(g.Values))
	for i, v := range g.Values {
		if !math.IsNaN(v) {
			numbers[i] = values.format(v)
		}
		width = max(width, text.Width(numbers[i]))
	}
	return numbers, width
}

// roundedNumbers is cellNumbers to three digits, for cells that are too narrow for more.
func (g Grid) roundedNumbers(values scale) (numbers []string, width int) {
	if values.unit != sketch.Real {
		return g.cellNumbers(values)
	}
	size := max(math.Abs(values.Low), math.Abs(values.High))
	unit := min(math.Pow10(int(math.Floor(log10(size)-1e-9))-2), 1)
	g.Values = slices.Clone(g.Values)
	for i, v := range g.Values {
		if !values.log && unit > 0 {
			g.Values[i] = math.Round(v/unit)*unit + 0
		}
	}
	return g.cellNumbers(values)
}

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

// widestName is the room for a column's name, which may be a time with its zone.
const widestName = 25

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

// A heatLayout holds a heat map's labels, and the room that they leave for its cells.
type heatLayout struct {
	rows, columns []string
	left, bottom  vg.Length
	upright       bool // the columns' labels are turned on end
}

const heatKeyWidth = 78

func (p Plot) heatLayout(width vg.Length) heatLayout {
	l := heatLayout{rows: text.CutApart(p.Grid.Rows, 28), columns: text.CutApart(p.Grid.Columns, widestName)}
	l.left, l.bottom = widestLabel(l.rows)+4, lineHeight
	if p.Grid.RowName != "" {
		l.left += lineHeight
	}
	// Short labels are thinned out instead.
	longest := widestLabel(l.columns)
	if longest > 18 && longest+4 > (width-l.left-heatKeyWidth)/vg.Length(len(l.columns)) {
		l.upright, l.bottom = true, longest+6
	}
	if p.X.Name != "" {
		l.bottom += lineHeight
	}
	return l
}

func widestLabel(labels []string) vg.Length {
	var width vg.Length
	for _, label := range labels {
		width = max(width, picture.Width(label, labelSize))
	}
	return width
}

func (p Plot) heatHeight(width vg.Length) vg.Length {
	rows := vg.Length(len(p.Grid.Rows))
	return min(max(min(26*rows, 300), 12*rows, 70), 480) + p.heatLayout(width).bottom + 2*lineHeight
}

func (s sheet) drawHeatmap(c draw.Canvas, p Plot, values scale) {
	l, g := p.heatLayout(c.Size().X), p.Grid
	area := draw.Crop(c, l.left, -heatKeyWidth, l.bottom, -lineHeight)
	if area.Size().X < 1 || area.Size().Y < 1 {
		return
	}
	cell := vg.Point{X: area.Size().X / vg.Length(len(g.Columns)), Y: area.Size().Y / vg.Length(len(g.Rows))}
	centre := func(i int) vg.Point {
		row, column := vg.Length(i/len(g.Columns)), vg.Length(i%len(g.Columns))
		return vg.Point{X: area.Min.X + (column+0.5)*cell.X, Y: area.Max.Y - (row+0.5)*cell.Y}
	}
	pixels := image.NewNRGBA(image.Rect(0, 0, len(g.Columns), len(g.Rows)))
	for i, v := range g.Values {
		if values.holds(v) {
			pixels.SetNRGBA(i%len(g.Columns), i/len(g.Columns), values.heat(values.position(v)))
		}
	}
	drawPixels(c, area.Rectangle, pixels)
	for i, number := range g.numbersThatFit(values, cell) {
		style := aligned(s.style(labelSize), draw.XCenter)
		if values.holds(g.Values[i]) {
			style.Color = inkOn(values.heat(values.position(g.Values[i])))
		}
		c.FillText(style, centre(i), number)
	}

	for row := 0; row < len(g.Rows); row += stride(labelSize+1, cell.Y) {
		at := vg.Point{X: area.Min.X - 4, Y: centre(row * len(g.Columns)).Y}
		c.FillText(aligned(s.style(labelSize), draw.XRight), at, l.rows[row])
	}
	style, needed, y := aligned(s.style(labelSize), draw.XCenter), widestLabel(l.columns)+4, area.Min.Y-8
	if l.upright {
		style.XAlign, style.Rotation, needed, y = draw.XRight, math.Pi/2, labelSize+1, area.Min.Y-4
	}
	for column := 0; column < len(g.Columns); column += stride(needed, cell.X) {
		c.FillText(style, vg.Point{X: centre(column).X, Y: y}, l.columns[column])
	}
	style = aligned(s.style(10), draw.XCenter)
	c.FillText(style, vg.Point{X: area.Center().X, Y: c.Min.Y + 5}, captioned(p.X.Name, "", 48))
	name := captioned(p.Y.Name, values.remark(values.ticks(5)), 60)
	c.FillText(aligned(style, draw.XRight), vg.Point{X: c.Max.X, Y: c.Max.Y - 3}, name)
	style.Rotation = math.Pi / 2
	c.FillText(style, vg.Point{X: c.Min.X + 5, Y: area.Center().Y}, captioned(g.RowName, "", 48))
	s.drawHeatKey(draw.Crop(area, area.Size().X+10, 20, 0, 0), values)
}

// stride is how many cells apart labels must be that need so much room.
func stride(needed, cell vg.Length) int {
	return int(max(roundStep(float64(needed/cell)), 1))
}

func (g Grid) numbersThatFit(values scale, cell vg.Point) []string {
	if cell.Y < labelSize+1 || cell.X < labelSize {
		return nil
	}
	for _, write := range []func(scale) ([]string, int){g.cellNumbers, g.roundedNumbers} {
		if numbers, _ := write(values); widestLabel(numbers)+3 <= cell.X {
			return numbers
		}
	}
	return nil
}

func (s sheet) drawHeatKey(c draw.Canvas, values scale) {
	const steps = 128
	ramp := image.NewNRGBA(image.Rect(0, 0, 1, steps))
	for y := range steps {
		ramp.SetNRGBA(0, y, values.heat(1-float64(y)/(steps-1)))
	}
	drawPixels(c, c.Rectangle, ramp)
	for _, t := range values.ticks(min(int(c.Size().Y/22), 8)) {
		c.FillText(aligned(s.style(labelSize), draw.XLeft), vg.Point{X: c.Max.X + 4, Y: c.Y(t.at)}, t.label)
	}
}
