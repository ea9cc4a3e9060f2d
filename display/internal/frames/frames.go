// Package frames is a stepper over pictures of a loop's rounds.
package frames

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/display/internal/chart"
	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/text"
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
	shareAxes(frames)
	for _, f := range frames {
		for i, p := range f.Figure.Plots {
			if thinned, changed := p.Thinned(allPoints / len(frames) / len(f.Figure.Plots)); changed {
				thinned.Notes = append(slices.Clip(p.Notes), "fewer points are drawn in a frame than in a single chart")
				f.Figure.Plots[i] = thinned
			}
		}
	}
	return stepper{frames, rounds, rand.Text()}
}

// shareAxes keeps the axes still from frame to frame, so that what moves is the
// data. It does not where a few frames would shrink the others to nothing.
func shareAxes(frames []Frame) {
	var xs, ys []chart.Span
	for _, f := range frames {
		if len(f.Figure.Plots) != 1 {
			return
		}
		x, y := f.Figure.Plots[0].Spans()
		if p := f.Figure.Plots[0]; p.Y.Log != frames[0].Figure.Plots[0].Y.Log {
			return
		}
		xs, ys = append(xs, x), append(ys, y)
	}
	x, y := common(xs), common(ys)
	for _, f := range frames {
		f.Figure.Plots[0].X.Include, f.Figure.Plots[0].Y.Include = x, y
	}
}

func common(spans []chart.Span) chart.Span {
	const tolerance = 20
	var all chart.Span
	halves := make([]float64, len(spans))
	for i, s := range spans {
		all.Join(s)
		halves[i] = s.Half()
	}
	slices.Sort(halves)
	if typical := halves[len(halves)/2]; typical > 0 && all.Half()/tolerance > typical {
		return chart.Span{}
	}
	return all
}

type stepper struct {
	frames []Frame
	rounds int
	id     string // keeps its radio buttons apart from other steppers' on the page
}

func (s stepper) Len() int { return len(s.frames) }

func (s stepper) Frame(i int) view.Item {
	caption := fmt.Sprintf("Round %s of %s", text.Count(s.frames[i].Round), text.Count(s.rounds))
	if len(s.frames) < s.rounds {
		caption += fmt.Sprintf(" (%d rounds have frames)", len(s.frames))
	}
	return item.Stack{item.Heading(caption), s.frames[i].Figure}
}

// Text shows the last frame.
func (s stepper) Text(style view.Style) string { return s.Frame(s.Len() - 1).Text(style) }

// Each frame follows its radio button, and is shown while that is checked; the
// browser moves among the buttons with the arrow keys. An untrusted notebook
// strips the style element, which leaves the last frame and hides the buttons.
const css = `<style>` +
	`.renoir-frames>input{display:inline-block!important;margin:2px;cursor:pointer}` +
	`.renoir-frames>span{display:inline!important}` +
	`.renoir-frames>input+div{display:none!important;order:1;width:100%}` +
	`.renoir-frames>input:checked+div{display:block!important}` +
	`.renoir-frames{display:flex;flex-wrap:wrap;align-items:center}` +
	`</style>`

func (s stepper) HTML() string {
	var b strings.Builder
	b.WriteString(css + `<div class="renoir-frames">`)
	for i, f := range s.frames {
		checked, display := "", "none"
		if i == len(s.frames)-1 {
			checked, display = " checked", "block"
		}
		// Without the data attribute, JupyterLab takes the arrow keys for its own commands.
		fmt.Fprintf(&b, `<input type="radio" name="%s" title="round %d" data-lm-suppress-shortcuts="true" style="display:none"%s><div style="display:%s">%s</div>`,
			s.id, f.Round, checked, display, s.Frame(i).HTML())
	}
	b.WriteString(`<span style="display:none;opacity:0.7;font-size:12px;margin-left:8px">click a round, then use ← and →</span></div>`)
	return b.String()
}
