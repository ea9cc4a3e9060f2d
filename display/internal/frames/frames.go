// Package frames is a stepper over pictures of a loop's rounds.
package frames

import (
	"fmt"
	"slices"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/view"
)

// A notebook holds every frame at once, so their number and their points are bounded.
const (
	mostFrames = 100
	allPoints  = 100_000
)

// Pick chooses among rounds 1 to n: all of them, or some evenly spaced, with the first and the last.
func Pick(n int) []int {
	rounds := make([]int, min(n, mostFrames))
	for i := range rounds {
		rounds[i] = 1 + i*(n-1)/max(len(rounds)-1, 1)
	}
	return rounds
}

// A Frame is the picture of one round.
type Frame struct {
	Round  int
	Figure chart.Figure
}

// New returns a stepper over at least one frame of a loop of so many rounds. It keeps the frames.
func New(frames []Frame, rounds int) view.Stepper {
	var plots []*chart.Plot
	for i := range frames {
		f := &frames[i].Figure
		f.Caption = fmt.Sprintf("Round %s of %s", english.Count(frames[i].Round), english.Count(rounds))
		if len(frames) < rounds {
			f.Caption += fmt.Sprintf(" (%d rounds have frames)", len(frames))
		}
		for j := range f.Plots {
			plots = append(plots, &f.Plots[j])
		}
	}
	chart.Paint(plots...)
	shareAxes(frames)
	for _, p := range plots {
		if thinned, changed := p.Thinned(allPoints / len(plots)); changed {
			*p = thinned
			p.Notes = append(slices.Clip(p.Notes), "fewer points are drawn in a frame than in a single chart")
		}
	}
	return stepper{frames}
}

// shareAxes keeps the axes still from frame to frame, so that what moves is the
// data. It does not where a few frames would shrink the others to nothing.
func shareAxes(frames []Frame) {
	var xs, ys []sketch.Span
	for _, f := range frames {
		if len(f.Figure.Plots) != 1 {
			return
		}
		x, y := f.Figure.Plots[0].Spans()
		p, first := f.Figure.Plots[0], frames[0].Figure.Plots[0]
		if p.X.Log != first.X.Log || p.Y.Log != first.Y.Log {
			return
		}
		xs, ys = append(xs, x), append(ys, y)
	}
	x, y := common(xs), common(ys)
	for _, f := range frames {
		f.Figure.Plots[0].X.Include, f.Figure.Plots[0].Y.Include = x, y
	}
}

func common(spans []sketch.Span) sketch.Span {
	const tolerance = 20
	var all sketch.Span
	halves := make([]float64, len(spans))
	for i, s := range spans {
		all.Join(s)
		halves[i] = s.Half()
	}
	slices.Sort(halves)
	if typical := halves[len(halves)/2]; typical > 0 && all.Half()/tolerance > typical {
		return sketch.Span{}
	}
	return all
}

type stepper struct{ frames []Frame }

func (s stepper) Len() int { return len(s.frames) }

func (s stepper) Frame(i int) view.Item { return s.frames[i].Figure }

// Text shows the last frame.
func (s stepper) Text(style view.Style) string { return s.Frame(s.Len() - 1).Text(style) }
