package progress

import (
	"fmt"
	"html"
	"strings"
	"time"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/screen"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/view"
)

// A bar shows how much of its input a job has read.
type bar struct {
	engine.Progress
	elapsed time.Duration
}

func (b bar) known() bool { return b.Fraction >= 0 && !b.Compiling }

// filled returns the part of the bar that is lit. With no end in sight, a short piece goes to and fro.
func (b bar) filled() (from, to float64) {
	if b.known() {
		return 0, min(b.Fraction, 1)
	}
	const steps, piece = 16, 0.2
	step := int(b.elapsed/screen.Interval) % (2 * steps)
	from = float64(min(step, 2*steps-step)) / steps * (1 - piece)
	return from, from + piece
}

func (b bar) caption() string {
	var parts []string
	if b.known() {
		parts = append(parts, fmt.Sprintf("%d%%", int(100*min(b.Fraction, 1))))
	}
	if b.Compiling {
		parts = append(parts, "compiling")
	} else {
		parts = append(parts, english.Plural(b.Elements, "element")+" read")
	}
	if b.Late > 0 {
		parts = append(parts, english.Count(b.Late)+" late")
	}
	parts = append(parts, text.Duration(b.elapsed))
	if b.Hosts > 1 {
		parts = append(parts, english.Plural(b.Hosts, "host"))
	}
	if b.Slowest != "" {
		parts = append(parts, "slowest: "+b.Slowest)
	}
	return strings.Join(parts, " · ")
}

func (b bar) Text(style view.Style) string {
	const longest = 30
	width, caption, captionRoom := longest, b.caption(), 44
	if b.Hosts > 1 {
		captionRoom += 30
	}
	if style.Width > 0 {
		width = min(max(style.Width-captionRoom, style.Width/4), longest)
		caption = text.Cut(caption, style.Width-width-1)
	}
	from, to := b.filled()
	start, end := int(from*float64(width)+0.5), int(to*float64(width)+0.5)
	track := func(n int) string { return text.Faint.Paint(strings.Repeat("░", n), style.Colour) }
	filled := text.Accent.Paint(strings.Repeat("█", end-start), style.Colour)
	return track(start) + filled + track(width-end) + " " + caption
}

func (b bar) HTML() string {
	const width = 240
	from, to := b.filled()
	return item.Block("font-size:12px;margin:4px 0", fmt.Sprintf(
		`<div style="display:inline-block;width:%dpx;margin-right:8px;background-color:rgba(128,128,128,0.25)">`+
			`<div style="height:8px;margin-left:%.0fpx;width:%.0fpx;background-color:#3b8ede"></div></div>%s`,
		width, from*width, (to-from)*width, html.EscapeString(b.caption())))
}
