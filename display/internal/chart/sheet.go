package chart

import (
	"cmp"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/renoir-go/renoir/display/internal/picture"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/internal/view"
)

// A theme colours what is not data.
type theme struct {
	paper color.Color // nil for none
	ink   color.Color
}

var (
	// An embedded image cannot learn the notebook's theme. It has no background,
	// and a grey that is as readable on white as on black.
	notebookTheme = theme{ink: color.Gray{Y: 0x80}}
	fileTheme     = theme{paper: color.White, ink: color.Gray{Y: 0x33}}
	gridColour    = color.NRGBA{R: 0x80, G: 0x80, B: 0x80, A: 0x38}
)

// Sizes, in points.
const (
	fullWidth, fullHeight   = 480, 270
	panelWidth, panelHeight = 270, 165
	widestSheet             = 660
	barHeight               = 15
	lineHeight              = 14
	titleHeight             = 22
	labelSize               = 9
	characterWidth          = 5.4
	legendColumns           = 32
)

// InNotebook returns the figure with its notes, on no background.
func (f Figure) InNotebook() picture.Drawing { return f.drawing(notebookTheme) }

// InFile returns the figure with its notes, on white.
func (f Figure) InFile() picture.Drawing { return f.drawing(fileTheme) }

// HTML is for a figure that is redrawn live.
func (f Figure) HTML() string { return f.InNotebook().HTML() }

// Images is for one that stays.
func (f Figure) Images() map[string][]byte { return f.InNotebook().Images() }

// A sheet is one image: a title, a grid of plots, and footnotes.
type sheet struct {
	Figure
	theme
	vector    bool
	footnotes []string
	across    int
	panel     vg.Point // the size of each plot
}

func (f Figure) drawing(theme theme) picture.Drawing {
	s := sheet{Figure: f, theme: theme, across: min(len(f.Plots), 3)}
	s.Small = f.Small || len(f.Plots) > 1
	if len(f.Plots) == 4 {
		s.across = 2
	}
	down := vg.Length((len(f.Plots) + s.across - 1) / s.across)
	s.panel.X = fullWidth
	switch {
	case f.Width > 0:
		s.panel.X = vg.Length(f.Width) * picture.Pixel / vg.Length(s.across)
	case s.Small:
		s.panel.X = min(panelWidth, widestSheet/vg.Length(s.across))
	case f.Plots[0].Kind == Pictures:
		_, all := f.Plots[0].naturalImages()
		s.panel.X = max(vg.Length(all.Dx())*picture.Pixel+16, min(picture.Width(f.Title, 13)+12, fullWidth), 160)
	}
	width := vg.Length(s.across) * s.panel.X
	for _, note := range f.notes() {
		s.footnotes = append(s.footnotes, view.Wrap(text.Escape(note), int(width/4.3))...)
	}
	for _, p := range f.Plots {
		s.panel.Y = max(s.panel.Y, s.heightOf(p))
	}
	top, bottom := s.margins()
	if f.Height > 0 {
		const least = 50
		s.panel.Y = max((vg.Length(f.Height)*picture.Pixel-top-bottom)/down, least)
	}
	return picture.Drawing{
		Size:        vg.Point{X: width, Y: top + down*s.panel.Y + bottom},
		Description: cmp.Or(f.Title, f.Plots[0].heading(textWidth), "chart"),
		Draw: func(c draw.Canvas, vector bool) {
			own := s
			own.vector = vector
			own.draw(c)
		},
	}
}

func (s sheet) heightOf(p Plot) vg.Length {
	_, rows := s.placeLegend(p)
	legend := vg.Length(max(rows-1, 0) * lineHeight)
	switch _, _, ok := p.scales(); {
	case s.Small:
		return panelHeight + legend
	case !ok:
		return 4 * lineHeight
	case p.Kind == Bars && len(p.Series) > 1:
		return vg.Length(len(p.Labels)*(len(p.Series)*(labelSize+2)+6)+65) + legend
	case p.Kind == Bars:
		return vg.Length(len(p.Labels)*barHeight + 55)
	case p.Kind == Heatmap:
		return p.heatHeight(s.panel.X - 16)
	case p.Kind == Pictures:
		_, all := p.naturalImages()
		return vg.Length(all.Dy())*picture.Pixel + 12
	}
	return fullHeight + legend
}

func (s sheet) margins() (top, bottom vg.Length) {
	if s.Title != "" {
		top = titleHeight
	}
	if s.Caption != "" {
		top += lineHeight
	}
	return top, vg.Length(len(s.footnotes) * lineHeight)
}

func (s sheet) style(size vg.Length) draw.TextStyle { return picture.Style(size, s.ink) }

// aligned centres text on its line, and aligns it along that.
func aligned(style draw.TextStyle, along draw.XAlignment) draw.TextStyle {
	style.XAlign, style.YAlign = along, draw.YCenter
	return style
}

func (s sheet) draw(c draw.Canvas) {
	if s.paper != nil {
		c.SetColor(s.paper)
		c.Fill(c.Path())
	}
	top, bottom := s.margins()
	c.FillText(s.style(10), vg.Point{X: 6, Y: c.Max.Y - 13}, s.Caption)
	title := captioned(s.Title, "", int(c.Size().X/6))
	c.FillText(aligned(s.style(13), draw.XCenter), vg.Point{X: c.Center().X, Y: c.Max.Y - top + titleHeight/2}, title)
	for i, note := range s.footnotes {
		c.FillText(s.style(labelSize), vg.Point{X: 6, Y: bottom - vg.Length(i*lineHeight) - 11}, note)
	}
	for i, p := range s.Plots {
		corner := vg.Point{X: vg.Length(i%s.across) * s.panel.X, Y: c.Max.Y - top - vg.Length(i/s.across+1)*s.panel.Y}
		s.drawPlot(draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{Min: corner, Max: corner.Add(s.panel)}}, p)
	}
}

// placeLegend flows the legend's entries into rows, and returns where each starts.
func (s sheet) placeLegend(p Plot) (places []vg.Point, rows int) {
	x := s.panel.X
	for _, series := range p.legend(legendColumns) {
		size := 22 + picture.Width(series.Name, labelSize)
		if x+size > s.panel.X {
			x, rows = 10, rows+1
		}
		places = append(places, vg.Point{X: x, Y: vg.Length(rows * lineHeight)})
		x += size
	}
	return places, rows
}

func (s sheet) drawPlot(c draw.Canvas, p Plot) {
	if s.Small {
		c.FillText(s.style(11), vg.Point{X: c.Min.X + 6, Y: c.Max.Y - lineHeight}, p.heading(int(s.panel.X/6)))
		c.Max.Y -= lineHeight + 2
	}
	places, rows := s.placeLegend(p)
	for i, series := range p.legend(legendColumns) {
		at := vg.Point{X: c.Min.X + places[i].X, Y: c.Max.Y - places[i].Y + 2}
		s.drawKey(c, series, at.Add(vg.Point{X: 4, Y: 3}))
		c.FillText(s.style(labelSize), at.Add(vg.Point{X: 11, Y: -2}), series.Name)
	}
	c = draw.Crop(c, 6, -10, 4, -6-vg.Length(rows*lineHeight))
	switch x, y, ok := p.scales(); {
	case !ok:
		c.FillText(aligned(s.style(11), draw.XCenter), c.Center(), noData)
	case c.Size().Y <= 0:
	case p.Kind == Heatmap:
		s.drawHeatmap(c, p, y)
	case p.Kind == Pictures:
		s.drawImages(c, p)
	default:
		s.axes(p, x, y, c.Size()).Draw(c)
	}
}

// axes sets up the library's plot, whose coordinates are the scales' positions.
func (s sheet) axes(p Plot, x, y scale, size vg.Point) *plot.Plot {
	pl := plot.New()
	pl.BackgroundColor = nil
	columns := int(size.X * 0.85 / characterWidth)
	m := marks{sheet: s, plot: p, x: x, y: y}
	if p.Kind == Bars {
		m.vertical = y.spacedTicks(columns * 2 / 3)
		labels := make([]tick, len(p.Labels))
		for i, label := range text.CutApart(p.Labels, min(columns/2, 36)) {
			labels[i] = tick{barPosition(float64(i)+0.5, len(labels)), label + " "}
		}
		s.axis(&pl.X, captioned(p.Y.Name, y.remark(m.vertical), columns), m.vertical, 0)
		s.axis(&pl.Y, captioned(p.X.Name, "", int(size.Y/characterWidth)), labels, 0)
		m.leaveRoomForNumbers(&pl.X, max(size.X-widestLabel(tickLabels(labels))-2*lineHeight, 1))
	} else {
		m.vertical, m.horizontal = x.spacedTicks(columns), y.ticks(int(size.Y/22))
		yName := captioned(p.Y.Name, y.remark(m.horizontal), int(size.Y/characterWidth))
		if s.Small {
			yName = ""
		}
		s.axis(&pl.X, captioned(p.X.Name, x.remark(m.vertical), columns), m.vertical, 0.015)
		s.axis(&pl.Y, yName, m.horizontal, 0.03)
	}
	pl.Add(m)
	return pl
}

func tickLabels(ticks []tick) []string {
	labels := make([]string, len(ticks))
	for i, t := range ticks {
		labels[i] = t.label
	}
	return labels
}

func (s sheet) axis(a *plot.Axis, name string, ticks []tick, margin float64) {
	a.Min, a.Max, a.Padding = -margin, 1+margin, 0
	a.Color, a.Tick.Color, a.Tick.Length = gridColour, gridColour, 3
	a.Label.Text, a.Label.Padding = name, 3
	a.Label.TextStyle.Color, a.Label.TextStyle.Font = s.ink, s.style(10).Font
	a.Tick.Label.Color, a.Tick.Label.Font = s.ink, s.style(labelSize).Font
	marks := make(plot.ConstantTicks, len(ticks))
	for i, t := range ticks {
		marks[i] = plot.Tick{Value: t.at, Label: t.label}
	}
	a.Tick.Marker = marks
}
