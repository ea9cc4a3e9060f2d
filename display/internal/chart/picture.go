package chart

import (
	"bytes"
	"cmp"
	"image/color"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/text"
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
	barHeight               = 15
	lineHeight              = 14
	characterWidth          = 5.4
)

// HTML gives each plot an image of its own, so that several flow with the page's width.
func (f Figure) HTML() string {
	var b strings.Builder
	sheets := []sheet{{Figure: f, theme: notebookTheme}}
	if len(f.Plots) > 1 {
		if sheets = nil; f.Title != "" {
			b.WriteString(item.Heading(f.Title).HTML())
		}
		for _, p := range f.Plots {
			sheets = append(sheets, sheet{Figure: Figure{Plots: []Plot{p}}, theme: notebookTheme, panels: true})
		}
	}
	b.WriteString("<div>")
	for _, s := range sheets {
		b.WriteString(item.Image(s.svg(), cmp.Or(s.Title, s.Plots[0].heading(), "chart")))
	}
	return b.String() + "</div>" + f.notes().HTML()
}

// Panel returns the plot as a small image for a notebook.
func (p Plot) Panel() string {
	return item.Image(sheet{Figure: Figure{Plots: []Plot{p}}, theme: notebookTheme, panels: true}.svg(), p.heading())
}

func (f Figure) file() sheet {
	s := sheet{Figure: f, theme: fileTheme, panels: len(f.Plots) > 1}
	for _, note := range f.notes() {
		s.footnotes = append(s.footnotes, string(note.(item.Caption)))
	}
	return s
}

// SVG returns the figure as a document on white, with its notes.
func (f Figure) SVG() ([]byte, error) { return f.file().svg(), nil }

// PNG is like SVG, at twice a screen's usual resolution.
func (f Figure) PNG() ([]byte, error) {
	s := f.file()
	c := vgimg.NewWith(vgimg.UseWH(s.size()), vgimg.UseDPI(192))
	s.draw(draw.New(c))
	var out bytes.Buffer
	_, err := vgimg.PngCanvas{Canvas: c}.WriteTo(&out)
	return out.Bytes(), err
}

// A sheet is one image: a title, a grid of plots, and footnotes.
type sheet struct {
	Figure
	theme
	panels    bool // the plots are small
	vector    bool
	footnotes []string
}

// Users' text is escaped, quotes included, so these patterns match only markup.
var svgFixes = strings.NewReplacer(
	`<svg width="`, `<svg stroke-linecap="round" stroke-linejoin="round" width="`,
	`"font-family:Liberation Sans;`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`,
)

func (s sheet) svg() []byte {
	s.vector = true
	c := vgsvg.New(s.size())
	s.draw(draw.New(c))
	var out strings.Builder
	_, _ = c.WriteTo(&out) // a Builder never fails
	return []byte(svgFixes.Replace(out.String()))
}

// grid returns the number of plots across and down, and the size of each.
func (s sheet) grid() (across, down int, size vg.Point) {
	across = max(min(len(s.Plots), 2), 1)
	size = vg.Point{X: fullWidth, Y: fullHeight}
	if s.panels {
		size = vg.Point{X: panelWidth, Y: panelHeight}
	}
	legendRows := 0
	for _, p := range s.Plots {
		if len(p.Bars) > 0 {
			size.Y = vg.Length(len(p.Bars)*barHeight + 55)
		}
		if _, _, ok := p.scales(); !ok && !s.panels {
			size.Y = 4 * lineHeight
		}
		_, rows := s.placeLegend(p, size.X)
		legendRows = max(legendRows, rows)
	}
	size.Y += vg.Length(max(legendRows-1, 0) * lineHeight)
	return across, (len(s.Plots) + across - 1) / across, size
}

func (s sheet) margins() (top, bottom vg.Length) {
	if s.Title != "" {
		top = 22
	}
	return top, vg.Length(len(s.footnotes) * lineHeight)
}

func (s sheet) size() (w, h vg.Length) {
	across, down, size := s.grid()
	top, bottom := s.margins()
	return vg.Length(across) * size.X, top + vg.Length(down)*size.Y + bottom
}

func (s sheet) style(size vg.Length) draw.TextStyle {
	return draw.TextStyle{
		Color:   s.ink,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: plot.DefaultTextHandler,
	}
}

// label makes users' text fit for a picture.
func label(s string, columns int) string { return text.Cut(text.Escape(s), columns) }

func (s sheet) draw(c draw.Canvas) {
	if s.paper != nil {
		c.SetColor(s.paper)
		c.Fill(c.Path())
	}
	top, bottom := s.margins()
	if s.Title != "" {
		style := s.style(13)
		style.XAlign = draw.XCenter
		c.FillText(style, vg.Point{X: c.Center().X, Y: c.Max.Y - 17}, label(s.Title, 72))
	}
	for i, note := range s.footnotes {
		c.FillText(s.style(8), vg.Point{X: 6, Y: bottom - vg.Length(i*lineHeight) - 10}, label(note, 120))
	}
	across, _, size := s.grid()
	for i, p := range s.Plots {
		corner := vg.Point{X: vg.Length(i%across) * size.X, Y: c.Max.Y - top - vg.Length(i/across+1)*size.Y}
		s.drawPlot(draw.Canvas{Canvas: c.Canvas, Rectangle: vg.Rectangle{Min: corner, Max: corner.Add(size)}}, p)
	}
}

// placeLegend flows the legend's entries into rows, and returns where each starts.
func (s sheet) placeLegend(p Plot, width vg.Length) (places []vg.Point, rows int) {
	x := width
	for _, series := range p.legend() {
		name := label(series.Name, 32)
		// The font has no wide characters to measure, but a browser draws them.
		size := 22 + max(s.style(9).Width(name), vg.Length(text.Width(name))*4.5)
		if x+size > width {
			x, rows = 10, rows+1
		}
		places = append(places, vg.Point{X: x, Y: vg.Length(rows * lineHeight)})
		x += size
	}
	return places, rows
}

func (s sheet) drawPlot(c draw.Canvas, p Plot) {
	if s.panels {
		c.FillText(s.style(11), vg.Point{X: c.Min.X + 6, Y: c.Max.Y - lineHeight}, label(p.heading(), 44))
		c.Max.Y -= lineHeight + 2
	}
	places, rows := s.placeLegend(p, c.Size().X)
	for i, series := range p.legend() {
		at := vg.Point{X: c.Min.X + places[i].X, Y: c.Max.Y - places[i].Y + 2}
		s.drawKey(c, series, at.Add(vg.Point{X: 4, Y: 3}))
		c.FillText(s.style(9), at.Add(vg.Point{X: 11}), label(series.Name, 32))
	}
	c = draw.Crop(c, 6, -10, 4, -6-vg.Length(rows*lineHeight))
	x, y, ok := p.scales()
	if !ok {
		style := s.style(11)
		style.XAlign = draw.XCenter
		c.FillText(style, c.Center(), noData)
		return
	}
	s.axes(p, x, y, c.Size()).Draw(c)
}

// axes sets up the library's plot, whose coordinates are the scales' positions.
func (s sheet) axes(p Plot, x, y scale, size vg.Point) *plot.Plot {
	pl := plot.New()
	pl.BackgroundColor = nil
	yName := p.Y.Name
	if p.Y.Log {
		yName = strings.TrimSpace(yName + " (log scale)")
	}
	if s.panels {
		yName = ""
	}
	columns := int(size.X * 0.85 / characterWidth)
	m := marks{sheet: s, plot: p, x: x, y: y}
	if len(p.Bars) > 0 {
		m.vertical = y.spacedTicks(columns * 2 / 3)
		var labels []tick
		for i, bar := range p.Bars {
			labels = append(labels, tick{barPosition(i, len(p.Bars)), label(bar.Label, 28) + " "})
		}
		s.axis(&pl.X, yName, m.vertical, 0)
		s.axis(&pl.Y, p.X.Name, labels, 0)
	} else {
		m.vertical, m.horizontal = x.spacedTicks(columns), y.ticks(int(size.Y/22))
		s.axis(&pl.X, p.X.Name, m.vertical, 0.015)
		s.axis(&pl.Y, yName, m.horizontal, 0.03)
	}
	pl.Add(m)
	return pl
}

func (s sheet) axis(a *plot.Axis, name string, ticks []tick, margin float64) {
	a.Min, a.Max, a.Padding = -margin, 1+margin, 0
	a.Color, a.Tick.Color, a.Tick.Length = gridColour, gridColour, 3
	a.Label.Text, a.Label.Padding = label(name, 48), 3
	a.Label.TextStyle.Color, a.Label.TextStyle.Font = s.ink, s.style(10).Font
	a.Tick.Label.Color, a.Tick.Label.Font = s.ink, s.style(9).Font
	marks := make(plot.ConstantTicks, len(ticks))
	for i, t := range ticks {
		marks[i] = plot.Tick{Value: t.at, Label: t.label}
	}
	a.Tick.Marker = marks
}
