package graph

import (
	"fmt"
	"strings"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/text"
)

// Sizes, in pixels. Boxes are opaque and the rest is mid-toned, to suit any theme.
const (
	margin, padding = 10, 8
	lineHeight      = 18
	characterWidth  = 7
	boxGap, laneGap = 38, 18
	sheetOffset     = 3 // between the sheets behind a box that stand for its replicas
	lineColour      = "#8a8a8a"
	feedbackColour  = "#d9771a"
)

func (p picture) HTML() string {
	l := p.arrange(boxColumns)
	width := l.width*characterWidth + 2*padding
	tops, y := make([]int, len(l.boxes)), margin
	var body strings.Builder
	for i, b := range l.boxes {
		tops[i] = y
		y += b.svg(&body, y, width)
		if b.down != "" {
			const x = margin + 40
			arrow(&body, fmt.Sprintf("M%d %dV%d", x, y, y+boxGap-2), false)
			write(&body, x+10, y+boxGap/2+7, lineColour, 12, b.down)
		}
		y += boxGap
	}
	right := margin + width
	labels := right + (l.lanes+1)*laneGap + 8
	portY := func(at port) int { return tops[at.box] + padding + at.line*lineHeight + lineHeight/2 }
	for _, d := range l.detours {
		lane := right + 10 + (d.lane+1)*laneGap
		arrow(&body, fmt.Sprintf("M%d %dH%dV%dH%d", right, portY(d.from), lane, portY(d.to), right+2), d.feedback)
		write(&body, labels, portY(d.from)+4, colourOf(d.feedback), 12, d.label)
	}
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="Liberation Sans,Arial,Helvetica,sans-serif">`,
		labels+l.labelWidth()*characterWidth+margin, max(y-boxGap, 0)+2*margin)
	for _, feedback := range []bool{false, true} {
		fmt.Fprintf(&svg, `<marker id="head-%t" markerWidth="6" markerHeight="6" refX="5" refY="3" orient="auto"><path d="M0 0L6 3L0 6z" fill="%s"/></marker>`,
			feedback, colourOf(feedback))
	}
	svg.WriteString(body.String() + "</svg>")
	return "<div>" + item.Image([]byte(svg.String()), "a job of "+text.Plural(len(l.boxes), "block")) + "</div>"
}

// svg draws the box and returns its height.
func (b box) svg(out *strings.Builder, top, width int) int {
	fill, edge := "#e3effb", "#3b8ede"
	if b.Depth > 0 {
		fill, edge = "#fdeedd", feedbackColour
	}
	height := len(b.lines)*lineHeight + 2*padding
	for sheet := min(max(b.Replicas, 1), 3) - 1; sheet >= 0; sheet-- {
		fmt.Fprintf(out, `<rect x="%d" y="%d" width="%d" height="%d" rx="5" fill="%s" stroke="%s"/>`,
			margin+sheet*sheetOffset, top+sheet*sheetOffset, width, height, fill, edge)
	}
	for i, line := range b.lines {
		colour, size := "#1a1a1a", 13
		if i >= b.about {
			colour, size = "#555555", 12
		}
		write(out, margin+padding, top+padding+i*lineHeight+13, colour, size, line)
	}
	return height
}

func colourOf(feedback bool) string {
	if feedback {
		return feedbackColour
	}
	return lineColour
}

func arrow(out *strings.Builder, path string, feedback bool) {
	dashes := "none"
	if feedback {
		dashes = "5 3"
	}
	fmt.Fprintf(out, `<path d="%s" fill="none" stroke="%s" stroke-width="1.5" stroke-dasharray="%s" marker-end="url(#head-%t)"/>`,
		path, colourOf(feedback), dashes, feedback)
}

func write(out *strings.Builder, x, y int, colour string, size int, s string) {
	fmt.Fprintf(out, `<text x="%d" y="%d" fill="%s" font-size="%d">%s</text>`, x, y, colour, size, item.Escape(s))
}
