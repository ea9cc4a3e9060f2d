package chart

import (
	"image"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/renoir-go/renoir/display/internal/picture"
	"github.com/renoir-go/renoir/display/internal/text"
)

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
