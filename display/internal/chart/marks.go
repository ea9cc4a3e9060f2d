package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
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

func barPosition(i, n int) float64 { return 1 - (float64(i)+0.5)/float64(n) }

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
	c.SetColor(paint(0, 0xff))
	for _, bin := range m.plot.Bins {
		if bin.Count > 0 {
			box := vg.Rectangle{Min: at(m.x.position(bin.Low), 0), Max: at(m.x.position(bin.High), m.y.position(float64(bin.Count)))}
			box.Min.X, box.Max.X, box.Max.Y = box.Min.X+0.5, box.Max.X-0.5, max(box.Max.Y, box.Min.Y+0.7)
			c.Fill(box.Path())
		}
	}
	for i, bar := range m.plot.Bars {
		middle, half := barPosition(i, len(m.plot.Bars)), 0.38/float64(len(m.plot.Bars))
		c.Fill(vg.Rectangle{Min: at(m.y.position(0), middle-half), Max: at(m.y.position(bar.Value), middle+half)}.Path())
	}
	total := 0
	for _, s := range m.plot.Series {
		total += len(s.Points)
	}
	for _, s := range m.plot.Series {
		runs := [][]vg.Point{nil} // a value that has no place breaks a line
		for _, p := range s.Points {
			if last := len(runs) - 1; m.y.holds(p.Y) {
				runs[last] = append(runs[last], at(m.x.position(p.X), m.y.position(p.Y)))
			} else if s.Mark == Line && len(runs[last]) > 0 {
				runs = append(runs, nil)
			}
		}
		for _, run := range runs {
			m.drawRun(c, s, run, total)
		}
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
