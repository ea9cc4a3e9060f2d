// Package picture turns one drawing into each kind of image that files and notebooks need.
package picture

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image/color"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/text"
)

const (
	// Pixel is the length of one of a page's pixels.
	Pixel = vg.Inch / 96
	// Density is the number of a PNG's pixels in each of a page's.
	Density = 2
)

// A Drawing has no background but what it draws.
type Drawing struct {
	Size vg.Point
	// Draw is told whether the canvas is an SVG.
	Draw func(c draw.Canvas, vector bool)
	// Description stands in for the image where that is not seen.
	Description string
}

// Style returns the style of text of a size and a colour.
func Style(size vg.Length, ink color.Color) draw.TextStyle {
	return draw.TextStyle{
		Color:   ink,
		Font:    font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: plot.DefaultTextHandler,
	}
}

// Width measures a line. The font has no wide characters to measure, but a browser draws them.
func Width(s string, size vg.Length) vg.Length {
	wide := text.Width(s) - len([]rune(s))
	return Style(size, nil).Width(s) + vg.Length(max(wide, 0))*size*0.4
}

// Users' text is escaped, quotes included, so these patterns match only markup.
var svgFixes = strings.NewReplacer(
	`<svg width="`, `<svg stroke-linecap="round" stroke-linejoin="round" width="`,
	`"font-family:Liberation Sans;`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`,
	`"data:image/jpg;`, `"data:image/png;`,
)

func encoded(image io.WriterTo) []byte {
	var out bytes.Buffer
	_, _ = image.WriteTo(&out) // a Buffer never fails, and no drawing is empty
	return out.Bytes()
}

// SVG returns the drawing as a document.
func (d Drawing) SVG() []byte {
	c := vgsvg.New(d.Size.X, d.Size.Y)
	d.Draw(draw.New(c), true)
	return []byte(svgFixes.Replace(string(encoded(c))))
}

// A raster is a canvas that draws a box for each character that its font lacks, and remembers that.
type raster struct {
	*vgimg.Canvas
	lacksGlyphs bool
}

func (r *raster) FillString(face font.Face, at vg.Point, s string) {
	drawn := strings.Map(func(char rune) rune {
		if glyph, _ := face.Face.GlyphIndex(nil, char); glyph == 0 {
			return '□'
		}
		return char
	}, s)
	r.lacksGlyphs = r.lacksGlyphs || drawn != s
	r.Canvas.FillString(face, at, drawn)
}

func (d Drawing) raster() *raster {
	r := &raster{Canvas: vgimg.NewWith(
		vgimg.UseWH(d.Size.X, d.Size.Y), vgimg.UseDPI(96*Density), vgimg.UseBackgroundColor(color.Transparent),
	)}
	d.Draw(draw.New(r), false)
	return r
}

// PNG returns the drawing at twice a screen's usual resolution.
func (d Drawing) PNG() []byte { return d.raster().png() }

// png states the resolution, which the library leaves out. Without it LaTeX enlarges the picture.
func (r *raster) png() []byte {
	const headerEnd, inMetres = 33, 1
	const perMetre = 96 * Density * 10000 / 254
	chunk := binary.BigEndian.AppendUint32([]byte("pHYs"), perMetre)
	chunk = append(binary.BigEndian.AppendUint32(chunk, perMetre), inMetres)
	length := binary.BigEndian.AppendUint32(nil, uint32(len(chunk)-len("pHYs")))
	chunk = binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk))
	file := encoded(vgimg.PngCanvas{Canvas: r.Canvas})
	return slices.Concat(file[:headerEnd], length, chunk, file[headerEnd:])
}

// Images is for view.Picture. A PNG reaches every export. Text that its font lacks calls for an SVG too,
// which a browser draws in its own fonts, and that for a PDF, without which the export to LaTeX needs Inkscape.
func (d Drawing) Images() map[string][]byte {
	r := d.raster()
	images := map[string][]byte{"image/png": r.png()}
	if r.lacksGlyphs {
		page := vgpdf.New(d.Size.X, d.Size.Y)
		// The library draws an image upside down.
		page.Translate(vg.Point{Y: d.Size.Y})
		page.Scale(1, -1)
		page.DrawImage(vg.Rectangle{Max: d.Size}, r.Image())
		images["image/svg+xml"], images["application/pdf"] = d.SVG(), encoded(page)
	}
	return images
}

// URL returns the drawing as an SVG in a data URL.
func (d Drawing) URL() string {
	return "data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(d.SVG())
}

// HTML embeds the drawing, for as long as it is redrawn live.
func (d Drawing) HTML() string {
	return `<div><img alt="` + item.Escape(d.Description) + `" style="max-width:100%" src="` + d.URL() + `"></div>`
}
