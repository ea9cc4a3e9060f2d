// Package graph draws a job's blocks and exchanges, with box characters or as SVG.
//
// Blocks stand in a column, in the order that data flows. An exchange into the
// next block is an arrow between the two. Any other, feedback included, runs in
// a lane of its own on the right, so no line ever crosses a block.
package graph

import (
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/view"
)

// Of returns the picture of a graph, or of the start of a very large one.
func Of(g *engine.Graph) view.Item {
	const most = 60
	if len(g.Blocks) <= most {
		return diagram{g.Blocks, g.Exchanges}
	}
	isLeftOut := func(e engine.Exchange) bool { return max(e.From, e.To) >= most }
	exchanges := slices.DeleteFunc(slices.Clone(g.Exchanges), isLeftOut)
	caption := item.Caption(english.Plural(len(g.Blocks)-most, "more block") + " left out")
	return item.Stack{diagram{g.Blocks[:most], exchanges}, caption}
}

type diagram struct {
	blocks    []engine.Block
	exchanges []engine.Exchange
}

type layout struct {
	boxes   []box
	detours []detour
	lanes   int
	width   int // of the longest line in a box
}

type box struct {
	engine.Block
	lines []string // the operators, then one about the replicas, then any blank ones
	about int
	down  string // the kinds of the exchanges into the next block
}

// A port is a line of a box, where a detour starts or ends. No two share one.
type port struct{ box, line int }

func (p port) before(q port) bool { return p.box < q.box || p.box == q.box && p.line < q.line }

type detour struct {
	from, to port
	lane     int
	label    string
	feedback bool
}

func (d detour) ends() (top, bottom port) {
	if d.from.before(d.to) {
		return d.from, d.to
	}
	return d.to, d.from
}

// arrange lays the picture out with lines of at most width columns in its boxes.
func (p diagram) arrange(width int) layout {
	var l layout
	for i, block := range p.blocks {
		b := box{Block: block, lines: view.Wrap(strconv.Itoa(i+1)+": "+strings.Join(block.Operators, " → "), width)}
		b.about = len(b.lines)
		b.lines = append(b.lines, view.Wrap(about(block), width)...)
		for _, line := range b.lines {
			l.width = max(l.width, text.Width(line))
		}
		l.boxes = append(l.boxes, b)
	}
	for _, e := range p.exchanges {
		if from := &l.boxes[e.From]; e.To == e.From+1 && !e.Feedback {
			from.down = strings.TrimPrefix(from.down+", "+e.Kind, ", ")
			continue
		}
		d := detour{from: port{box: e.From}, to: port{box: e.To}, label: e.Kind, feedback: e.Feedback}
		if e.Feedback && !strings.Contains(e.Kind, "feedback") {
			d.label += " (feedback)"
		}
		l.detours = append(l.detours, d)
	}
	l.route()
	return l
}

// route gives each detour its ports and its lane. Longer detours go around
// shorter ones, so that few lines cross.
func (l *layout) route() {
	length := func(d detour) int { return max(d.from.box-d.to.box, d.to.box-d.from.box) }
	slices.SortStableFunc(l.detours, func(a, b detour) int { return length(a) - length(b) })
	used := make([]int, len(l.boxes))
	take := func(p *port) {
		b := &l.boxes[p.box]
		p.line = used[p.box]
		if p.line == len(b.lines) {
			b.lines = append(b.lines, "")
		}
		used[p.box]++
	}
	ends := func(d *detour) (top, bottom *port) {
		if d.from.box < d.to.box {
			return &d.from, &d.to
		}
		return &d.to, &d.from
	}
	for i := range l.detours {
		if top, bottom := ends(&l.detours[i]); top.box < bottom.box {
			take(bottom)
		}
	}
	for i := range slices.Backward(l.detours) {
		top, bottom := ends(&l.detours[i])
		take(top)
		if top.box == bottom.box {
			take(bottom)
		}
	}
	for i := range l.detours {
		d := &l.detours[i]
		for slices.ContainsFunc(l.detours[:i], d.collides) {
			d.lane++
		}
		l.lanes = max(l.lanes, d.lane+1)
	}
}

func (d *detour) collides(other detour) bool {
	top, bottom := d.ends()
	otherTop, otherBottom := other.ends()
	return d.lane == other.lane && top.before(otherBottom) && otherTop.before(bottom)
}

func about(b engine.Block) string {
	s := english.Plural(b.Replicas, "replica") + " (" + b.Replication + ")"
	switch {
	case b.Depth == 1:
		s += ", in a loop"
	case b.Depth > 1:
		s += ", in " + english.Plural(b.Depth, "loop")
	}
	if b.InSession {
		s += ", in the session"
	}
	if b.Unread != "" {
		s += "; leaves unread " + b.Unread
	}
	return s
}

func (l layout) labelWidth() int {
	width := 0
	for _, d := range l.detours {
		width = max(width, text.Width(d.label))
	}
	return width
}
