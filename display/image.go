package display

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/english"
)

const (
	mostImages   = 100
	largestImage = 1280 // pixels along a side that are kept
)

// Image draws a list of numbers as pixels, row by row, width to a row. The least number is
// black and the greatest white; bytes go from 0 to 255. A list of such lists is drawn side by side, on one scale.
// An image.Image, or a slice of them, is shown without this.
//
//	display.Image(digit.Pixels, 8)
func Image(values any, width int) *Chart {
	v := value.Indirect(reflect.ValueOf(values))
	lists, count := []reflect.Value{v}, 1
	switch {
	case v.IsValid() && isListOfNumbers(v.Type()):
	case v.IsValid() && isList(v.Type()) && isListOfNumbers(v.Type().Elem()):
		lists, count = nil, v.Len()
		for i := range min(count, mostImages) {
			lists = append(lists, v.Index(i))
		}
	default:
		refuse("Image", fmt.Errorf("it takes a list of numbers, or a list of such lists; this is %s",
			describeType(values)))
	}
	if width < 1 {
		refuse("Image", fmt.Errorf("it takes a width of at least 1, not %d", width))
	}
	var span sketch.Span
	numbers := make([][]float64, len(lists))
	for i, list := range lists {
		if list.Len()%width != 0 {
			refuse("Image", fmt.Errorf("%s do not make whole rows of %d", english.Plural(list.Len(), "value"), width))
		}
		numbers[i] = brightnesses(list, &span)
	}
	images := make([]image.Image, len(lists))
	for i := range images {
		images[i] = greys(numbers[i], width, span)
	}
	c := imagesChart(images, count)
	p := &c.plots[0]
	if span.Any {
		p.Notes = append(p.Notes, "from "+text.Computed.Float(span.Low)+" (dark) to "+text.Computed.Float(span.High))
	}
	if slices.ContainsFunc(numbers, func(list []float64) bool { return slices.ContainsFunc(list, math.IsNaN) }) {
		p.Notes = append(p.Notes, "red is missing, NaN or infinite")
	}
	return c
}

// brightnesses reads a list, with NaN for what cannot be drawn, and widens a span to hold it.
func brightnesses(list reflect.Value, span *sketch.Span) []float64 {
	if list.Type().Elem().Kind() == reflect.Uint8 {
		span.Join(sketch.Span{High: math.MaxUint8, Any: true})
	}
	var reader sketch.Reader
	numbers := make([]float64, list.Len())
	for i := range numbers {
		n := reader.Read(list.Index(i))
		switch {
		case n.Unit == sketch.Other:
			refuse("Image", fmt.Errorf("%q is not a number", text.Cut(value.Cell.String(list.Index(i)), 40)))
		case n.Unit == sketch.Missing || !sketch.Finite(n.X):
			numbers[i] = math.NaN()
		default:
			numbers[i] = n.X
			span.Add(n.X)
		}
	}
	return numbers
}

func greys(numbers []float64, width int, span sketch.Span) image.Image {
	pixels := image.NewNRGBA(image.Rect(0, 0, width, len(numbers)/width))
	for i, x := range numbers {
		var level uint8
		if x > span.Low {
			fraction := (x/2 - span.Low/2) / max(span.Half(), math.SmallestNonzeroFloat64)
			level = uint8(math.Round(fraction * math.MaxUint8))
		}
		colour := color.NRGBA{level, level, level, 0xff}
		if math.IsNaN(x) {
			colour.R = 0xe0
		}
		pixels.SetNRGBA(i%width, i/width, colour)
	}
	return pixels
}

// imagesChart copies the first of count images.
func imagesChart(images []image.Image, count int) *Chart {
	p := chart.Plot{Kind: chart.Pictures}
	side := largestImage
	if len(images) > 1 {
		side /= 2
	}
	for _, pixels := range images {
		if size := pixels.Bounds().Size(); !pixels.Bounds().Empty() {
			p.Images = append(p.Images, chart.Resized(pixels, chart.Within(size, image.Pt(side, side))))
		}
	}
	if count > len(images) {
		p.Notes = []string{fmt.Sprintf("the first %d of %s", len(images), english.Plural(count, "image"))}
	}
	return &Chart{plots: []chart.Plot{p}}
}

// imagesIn returns the chart of an image or of a list of them, and nil for anything else.
func imagesIn(v any) *Chart {
	if pixels := asImage(reflect.ValueOf(v)); pixels != nil {
		return imagesChart([]image.Image{pixels}, 1)
	}
	list := reflect.ValueOf(v)
	if !list.IsValid() || !isList(list.Type()) || list.Len() == 0 {
		return nil
	}
	images := make([]image.Image, min(list.Len(), mostImages))
	for i := range images {
		images[i] = asImage(list.Index(i))
		if images[i] == nil {
			return nil
		}
	}
	return imagesChart(images, list.Len())
}

func asImage(v reflect.Value) image.Image {
	const hugeArea = 1 << 28 // such as that of an image.Uniform, which has no end
	if !value.Indirect(v).IsValid() {
		return nil
	}
	pixels, ok := v.Interface().(image.Image)
	// A Rectangle is an Image too, but nobody takes it for one.
	if !ok || value.Indirect(v).Type() == reflect.TypeFor[image.Rectangle]() {
		return nil
	}
	if size := pixels.Bounds().Size(); float64(size.X)*float64(size.Y) > hugeArea {
		return nil
	}
	return pixels
}
