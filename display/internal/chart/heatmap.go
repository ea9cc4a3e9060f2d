package chart

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/english"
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
		english.Plural(down, "row"), english.Plural(across, "column"))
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

// widestName is the room for a column's name, which may be a time with its zone.
const widestName = 25
