package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/renoir-go/renoir/display/internal/picture"
)

// marks is the plot.Plotter that draws a plot's grid and data.
type marks struct {
	sheet
	plot                 Plot
	x, y                 scale
	vertical, horizontal []tick // grid lines
}

func paint(colour int, alpha uint8) color.Color {
	rgb := palette[colour%Colours].rgb
	return color.NRGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: alpha}
}

// barPosition places what lies so many rows from the top of n.
func barPosition(rows float64, n int) float64 { return 1 - rows/float64(n) }

// A place turns positions on the scales into a point of the canvas.
type place func(x, y float64) vg.Point

func (m marks) Plot(c draw.Canvas, pl *plot.Plot) {
	toX, toY := pl.Transforms(&c)
	// A tenth of a point is finer than the eye, and keeps an SVG short.
	round := func(l vg.Length) vg.Length { return vg.Length(math.Round(float64(l)*10) / 10) }
	at := func(x, y float64) vg.Point { return vg.Point{X: round(toX(x)), Y: round(toY(y))} }

	grid := draw.LineStyle{Color: gridColour, Width: 0.5}
	for _, t := range m.vertical {
		c.StrokeLine2(grid, toX(t.at), c.Min.Y, toX(t.at), c.Max.Y)
	}
	for _, t := range m.horizontal {
		c.StrokeLine2(grid, c.Min.X, toY(t.at), c.Max.X, toY(t.at))
	}
	for i, s := range m.plot.Series {
		switch m.plot.Kind {
		case Bars:
			m.drawBars(c, at, i)
		case Histogram:
			m.drawBins(c, at, s)
		default:
			m.drawCurve(c, at, s)
		}
	}
	m.drawRules(c, at)
}

func (m marks) drawCurve(c draw.Canvas, at place, s Series) {
	runs := [][]vg.Point{nil} // a value that has no place breaks a line
	for _, p := range s.Points {
		if last := len(runs) - 1; m.x.holds(p.X) && m.y.holds(p.Y) {
			runs[last] = append(runs[last], at(m.x.position(p.X), m.y.position(p.Y)))
		} else if s.Mark == Line && len(runs[last]) > 0 {
			runs = append(runs, nil)
		}
	}
	for _, run := range runs {
		m.drawRun(c, s, run, m.plot.points())
	}
}

// drawBins fills the bins of a single histogram. Those of several show through each other, under an outline.
func (m marks) drawBins(c draw.Canvas, at place, s Series) {
	edges, several := m.plot.drawnEdges(), len(m.plot.Series) > 1
	var outline []vg.Point
	endOutline := func(end vg.Point) {
		if outline != nil {
			c.StrokeLines(draw.LineStyle{Color: paint(s.Colour, 0xff), Width: 1.2}, append(outline, end))
		}
		outline = nil
	}
	for i, bin := range s.Points {
		box := vg.Rectangle{Min: at(m.x.position(edges[i]), 0), Max: at(m.x.position(edges[i+1]), m.y.position(bin.Y))}
		if bin.Y == 0 {
			endOutline(box.Min)
			continue
		}
		const thinnest = 0.7 // that can be seen
		box.Max.X, box.Max.Y = max(box.Max.X, box.Min.X+thinnest), max(box.Max.Y, box.Min.Y+thinnest)
		if several {
			if outline == nil {
				outline = []vg.Point{box.Min}
			}
			outline = append(outline, vg.Point{X: box.Min.X, Y: box.Max.Y}, box.Max)
			c.SetColor(paint(s.Colour, 0x48))
		} else {
			gap := min(box.Size().X/8, 0.5)
			box.Min.X, box.Max.X = box.Min.X+gap, box.Max.X-gap
			c.SetColor(paint(s.Colour, 0xff))
		}
		c.Fill(box.Path())
	}
	endOutline(at(m.x.position(edges[len(edges)-1]), 0))
}

// leaveRoomForNumbers lengthens the axis of bars, whose width is given, at each end that a bar points to.
func (m marks) leaveRoomForNumbers(a *plot.Axis, width vg.Length) {
	var left, right vg.Length
	for _, s := range m.plot.Series {
		for _, bar := range s.Points {
			if needed := picture.Width(m.y.format(bar.Y), labelSize) + 6; bar.Y < 0 && !m.y.log {
				left = max(left, needed)
			} else {
				right = max(right, needed)
			}
		}
	}
	rest := max(width-left-right, width/3)
	a.Min, a.Max = -float64(left/rest), 1+float64(right/rest)
}

func (m marks) drawBars(c draw.Canvas, at place, series int) {
	const filled = 0.76 // of each row
	s, rows := m.plot.Series[series], len(m.plot.Labels)
	thickness := filled / float64(len(m.plot.Series))
	for _, bar := range s.Points {
		top := bar.X + (1-filled)/2 + float64(series)*thickness
		base := at(m.y.position(0), barPosition(top+thickness, rows))
		tip := at(m.y.position(bar.Y), barPosition(top, rows))
		c.SetColor(paint(s.Colour, 0xff))
		c.Fill(vg.Rectangle{Min: base, Max: tip}.Path())
		style, beside := aligned(m.style(min(labelSize, max(tip.Y-base.Y, 5))), draw.XLeft), vg.Length(3)
		if bar.Y < 0 && !m.y.log {
			style.XAlign, beside = draw.XRight, -beside
		}
		c.FillText(style, vg.Point{X: tip.X + beside, Y: (base.Y + tip.Y) / 2}, m.y.format(bar.Y))
	}
}

// drawRules puts each label on the side of its line that has more room, and each a little lower than the last.
func (m marks) drawRules(c draw.Canvas, at place) {
	along := m.x
	if m.plot.Kind == Bars {
		along = m.y
	}
	for i, r := range m.plot.Rules {
		if !along.holds(r.X) {
			continue
		}
		x := at(along.position(r.X), 0).X
		c.StrokeLine2(draw.LineStyle{Color: m.ink, Width: 1, Dashes: []vg.Length{3, 3}}, x, c.Min.Y, x, c.Max.Y)
		style, beside := aligned(m.style(labelSize), draw.XLeft), vg.Length(3)
		if x > c.X(0.75) {
			style.XAlign, beside = draw.XRight, -beside
		}
		corner := vg.Point{X: x + beside, Y: c.Max.Y + 2 - vg.Length(i%4)*(labelSize+2)}
		c.FillText(style, corner, captioned(r.Label, "", 32))
	}
}

func (s sheet) drawRun(c draw.Canvas, series Series, points []vg.Point, total int) {
	switch series.Mark {
	case Line:
		c.StrokeLines(draw.LineStyle{Color: paint(series.Colour, 0xff), Width: 1.4}, points)
		if len(points) == 1 || total <= 50 && len(series.Points) <= 25 {
			s.dots(c, points, paint(series.Colour, 0xff), 1.8)
		}
	case Crosses:
		for _, p := range points {
			s.drawKey(c, series, p)
		}
	case Dots:
		radius := vg.Length(2.4)
		if total > 1000 {
			radius = 1.4
		}
		// Dots of one path do not darken each other, so it takes several to show density.
		const layers = 6
		for layer := range layers {
			s.dots(c, points[layer*len(points)/layers:(layer+1)*len(points)/layers], paint(series.Colour, 0xb0), radius)
		}
	}
}

// dots draws discs. In SVG each is an empty stroke with round caps, a fifth of a circle's size in bytes.
func (s sheet) dots(c draw.Canvas, points []vg.Point, colour color.Color, radius vg.Length) {
	if len(points) == 0 {
		return
	}
	var path vg.Path
	for _, p := range points {
		if s.vector {
			path.Move(p)
		} else {
			path.Move(p.Add(vg.Point{X: radius}))
			path.Arc(p, radius, 0, 2*math.Pi)
		}
		path.Close()
	}
	c.SetLineStyle(draw.LineStyle{Color: colour, Width: 2 * radius})
	if s.vector {
		c.Stroke(path)
	} else {
		c.Fill(path)
	}
}

// drawKey draws one mark of a series, as in the legend.
func (s sheet) drawKey(c draw.Canvas, series Series, at vg.Point) {
	if series.Mark != Crosses {
		s.dots(c, []vg.Point{at}, paint(series.Colour, 0xff), 3.2)
		return
	}
	const arm = 3.5
	// White on black shows on any background and over any dots.
	for _, style := range []draw.LineStyle{{Color: color.Black, Width: 3.6}, {Color: color.White, Width: 1.6}} {
		c.StrokeLine2(style, at.X-arm, at.Y-arm, at.X+arm, at.Y+arm)
		c.StrokeLine2(style, at.X-arm, at.Y+arm, at.X+arm, at.Y-arm)
	}
}
