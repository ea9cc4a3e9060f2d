package chart

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"
	"strings"

	scaler "golang.org/x/image/draw"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/renoir-go/renoir/display/internal/picture"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/internal/view"
)

// Resized returns a copy of an image at a size. Enlarged pixels keep their sharp edges.
func Resized(from image.Image, size image.Point) *image.NRGBA {
	to := image.NewNRGBA(image.Rect(0, 0, max(size.X, 1), max(size.Y, 1)))
	var method scaler.Scaler = scaler.NearestNeighbor
	if size.X < from.Bounds().Dx() || size.Y < from.Bounds().Dy() {
		method = scaler.BiLinear
	}
	method.Scale(to, to.Rect, from, from.Bounds(), scaler.Src, nil)
	return to
}

// Within returns a size that is no larger than a limit, and has the shape of another.
func Within(size, limit image.Point) image.Point {
	factor := min(float64(limit.X)/float64(size.X), float64(limit.Y)/float64(size.Y), 1)
	return image.Pt(max(int(float64(size.X)*factor+0.5), 1), max(int(float64(size.Y)*factor+0.5), 1))
}

// drawPixels enlarges an image itself, since a canvas would blur it.
func drawPixels(c draw.Canvas, area vg.Rectangle, pixels *image.NRGBA) {
	size := area.Size().Scale(picture.Density / picture.Pixel)
	c.DrawImage(area, Resized(pixels, image.Pt(int(size.X+0.5), int(size.Y+0.5))))
}

// placeImages flows the images into rows, and returns where each lies, in pixels from the top left.
// Small ones are enlarged a whole number of times, to about a side.
func (p Plot) placeImages(room image.Point, side int) (places []image.Rectangle, all image.Rectangle) {
	const gap = 6
	var at image.Point
	for _, pixels := range p.Images {
		size := pixels.Rect.Size()
		size = Within(size.Mul(max(side/max(size.X, size.Y), 1)), room)
		if at.X > 0 && at.X+size.X > room.X {
			at = image.Pt(0, all.Max.Y+gap)
		}
		place := image.Rectangle{at, at.Add(size)}
		places, all, at.X = append(places, place), all.Union(place), place.Max.X+gap
	}
	return places, all
}

// naturalImages is placeImages where no size was asked for.
func (p Plot) naturalImages() (places []image.Rectangle, all image.Rectangle) {
	const width = 620
	switch n := len(p.Images); {
	case n == 1:
		return p.placeImages(image.Pt(width, width), 256)
	case n <= 4:
		return p.placeImages(image.Pt(width, width/2), 150)
	}
	return p.placeImages(image.Pt(width, width/4), 84)
}

func (s sheet) drawImages(c draw.Canvas, p Plot) {
	places, all := p.naturalImages()
	pixel := picture.Pixel
	if s.Width > 0 {
		pixel = min(c.Size().X/vg.Length(all.Dx()), c.Size().Y/vg.Length(all.Dy()))
	}
	at := func(x, y int) vg.Point {
		return vg.Point{X: c.Min.X + vg.Length(x)*pixel, Y: c.Max.Y - vg.Length(y)*pixel}
	}
	for i, place := range places {
		drawPixels(c, vg.Rectangle{Min: at(place.Min.X, place.Max.Y), Max: at(place.Max.X, place.Min.Y)}, p.Images[i])
	}
}

// imageLines draws the images side by side, as far as they fit. A character holds two pixels, one above the other.
func (p Plot) imageLines(style view.Style) []string {
	const gap, tallest, smallest = 2, 64, 16
	room := image.Pt(style.Width, tallest)
	if len(p.Images) > 1 {
		room.X = max(style.Width/2-gap, 1)
	}
	var lines, row []string
	used := 0
	for _, pixels := range p.Images {
		size := pixels.Rect.Size()
		if side := max(size.X, size.Y); side < smallest { // doubled at least, so that no two pixels share a character
			size = size.Mul(2 * max(smallest/2/side, 1))
		}
		size = Within(size, room)
		if used > 0 && used+size.X > style.Width {
			lines, row, used = append(slices.Concat(lines, row), ""), nil, 0
		}
		resized := Resized(pixels, size)
		for len(row) < (size.Y+1)/2 {
			row = append(row, text.Spaces(used))
		}
		for y := range row {
			row[y] += pixelRow(resized, 2*y, style.Colour) + text.Spaces(gap)
		}
		used += size.X + gap
	}
	lines = append(lines, row...)
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return lines
}

func pixelRow(pixels *image.NRGBA, y int, colour bool) string {
	if y >= pixels.Rect.Dy() {
		return text.Spaces(pixels.Rect.Dx())
	}
	var row strings.Builder
	for x := range pixels.Rect.Dx() {
		upper, lower := pixels.At(x, y), pixels.At(x, min(y+1, pixels.Rect.Dy()-1))
		if colour {
			row.WriteString(terminalColours(upper, lower) + "▀")
		} else {
			row.WriteString(shades[int(math.Round((lightness(upper)+lightness(lower))/2*float64(len(shades)-1)))])
		}
	}
	if colour {
		row.WriteString("\x1b[0m")
	}
	return row.String()
}

// terminalColours starts text in the nearest of the 256 colours that any terminal has.
func terminalColours(ink, background color.Color) string {
	return fmt.Sprintf("\x1b[38;5;%d;48;5;%dm", 16+terminalPalette.Index(ink), 16+terminalPalette.Index(background))
}

// terminalPalette holds the colours from number 16 on: a cube of six levels, and then greys.
var terminalPalette = func() (colours color.Palette) {
	levels := [6]uint8{0, 95, 135, 175, 215, 255}
	for i := range 6 * 6 * 6 {
		colours = append(colours, color.RGBA{levels[i/36], levels[i/6%6], levels[i%6], 0xff})
	}
	for i := range uint8(24) {
		colours = append(colours, color.Gray{Y: 8 + 10*i})
	}
	return colours
}()
