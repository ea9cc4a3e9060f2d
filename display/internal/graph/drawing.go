package graph

import (
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/renoir-go/renoir/display/internal/picture"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/internal/common/english"
)

// Sizes, in pixels.
const (
	margin, padding = 10, 8
	lineHeight      = 18
	characterWidth  = 7
	boxGap, laneGap = 38, 18
	sheetOffset     = 3 // between the sheets behind a box that stand for its replicas
)

// Boxes are opaque and the rest is mid-toned, to suit any theme.
var (
	lineColour     = color.Gray{Y: 0x8a}
	feedbackColour = color.RGBA{0xd9, 0x77, 0x1a, 0xff}
	blockColour    = color.RGBA{0x3b, 0x8e, 0xde, 0xff}
	blockFill      = color.RGBA{0xe3, 0xef, 0xfb, 0xff}
	loopFill       = color.RGBA{0xfd, 0xee, 0xdd, 0xff}
)

func (p diagram) HTML() string              { return p.drawing().HTML() }
func (p diagram) Images() map[string][]byte { return p.drawing().Images() }

func (p diagram) drawing() picture.Drawing {
	l := p.arrange(boxColumns)
	width := l.width*characterWidth + 2*padding
	tops, y := make([]int, len(l.boxes)), margin
	for i, b := range l.boxes {
		tops[i] = y
		y += b.height() + boxGap
	}
	right := margin + width
	labels := right + (l.lanes+1)*laneGap + 8
	portY := func(at port) int { return tops[at.box] + padding + at.line*lineHeight + lineHeight/2 }
	size := vg.Point{
		X: vg.Length(labels + l.labelWidth()*characterWidth + margin),
		Y: vg.Length(max(y-boxGap, 0) + margin),
	}
	paint := func(c draw.Canvas, _ bool) {
		page := page{c}
		for i, b := range l.boxes {
			page.box(b, tops[i], width)
			if b.down != "" {
				const x = margin + 40
				bottom := tops[i] + b.height()
				page.arrow(false, page.at(x, bottom), page.at(x, bottom+boxGap-2))
				page.write(x+10, bottom+boxGap/2+7, lineColour, 12, b.down)
			}
		}
		for _, d := range l.detours {
			lane, from, to := right+10+(d.lane+1)*laneGap, portY(d.from), portY(d.to)
			page.arrow(d.feedback, page.at(right, from), page.at(lane, from), page.at(lane, to), page.at(right+2, to))
			page.write(labels, from+4, colourOf(d.feedback), 12, d.label)
		}
	}
	description := "a job of " + english.Plural(len(l.boxes), "block")
	return picture.Drawing{Size: size.Scale(picture.Pixel), Draw: paint, Description: description}
}

func (b box) height() int { return len(b.lines)*lineHeight + 2*padding }

// A page is a canvas that is measured in pixels from its top left corner.
type page struct{ draw.Canvas }

func (p page) at(x, y int) vg.Point {
	return vg.Point{X: vg.Length(x) * picture.Pixel, Y: p.Max.Y - vg.Length(y)*picture.Pixel}
}

func (p page) box(b box, top, width int) {
	fill, edge := blockFill, blockColour
	if b.Depth > 0 {
		fill, edge = loopFill, feedbackColour
	}
	for sheet := min(max(b.Replicas, 1), 3) - 1; sheet >= 0; sheet-- {
		x, y := margin+sheet*sheetOffset, top+sheet*sheetOffset
		outline := vg.Rectangle{Min: p.at(x, y+b.height()), Max: p.at(x+width, y)}.Path()
		p.SetColor(fill)
		p.Fill(outline)
		p.SetLineStyle(draw.LineStyle{Color: edge, Width: picture.Pixel})
		p.Stroke(outline)
	}
	for i, line := range b.lines {
		ink, size := color.Gray{Y: 0x1a}, 13
		if i >= b.about {
			ink, size = color.Gray{Y: 0x55}, 12
		}
		p.write(margin+padding, top+padding+i*lineHeight+13, ink, size, line)
	}
}

func colourOf(feedback bool) color.Color {
	if feedback {
		return feedbackColour
	}
	return lineColour
}

// arrow draws a line whose last stretch is horizontal or vertical.
func (p page) arrow(feedback bool, points ...vg.Point) {
	style := draw.LineStyle{Color: colourOf(feedback), Width: 1.5 * picture.Pixel}
	if feedback {
		style.Dashes = []vg.Length{4, 3}
	}
	p.StrokeLines(style, points)
	tip := points[len(points)-1]
	back := points[len(points)-2].Sub(tip)
	back = back.Scale(7 / max(back.X, back.Y, -back.X, -back.Y))
	aside := vg.Point{X: back.Y / 2, Y: back.X / 2}
	p.FillPolygon(style.Color, []vg.Point{tip, tip.Add(back).Add(aside), tip.Add(back).Sub(aside)})
}

func (p page) write(x, baseline int, ink color.Color, size int, s string) {
	p.FillText(picture.Style(vg.Length(size)*picture.Pixel, ink), p.at(x, baseline+size/4), text.Escape(s))
}
