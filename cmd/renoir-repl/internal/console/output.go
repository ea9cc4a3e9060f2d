package console

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/printpipe"
	"github.com/renoir-go/renoir/internal/view"
)

// Output is the view.Output of a Screen.
type Output struct {
	Screen *Screen
	// Stdout is where cells print.
	Stdout io.Writer
	// Diverted, if not nil, brings Stdout to the Screen, and results are drawn
	// there too. Otherwise they go to Stdout as plain text.
	Diverted *printpipe.Copier
	// Stderr, if not nil, takes the remarks instead of the Screen.
	Stderr io.Writer
	// Step, if not nil, lets the user step through frames, and says whether it could.
	Step func(view.Stepper) bool
}

// Style returns how items are drawn now.
func (s *Screen) Style() view.Style {
	width, _ := s.size()
	return view.Style{Width: width, Colour: s.colour}
}

// Flush waits until all that has been printed is on the screen.
func (o *Output) Flush() {
	if o.Diverted != nil {
		o.Diverted.Flush()
	}
}

// Show implements view.Output.
func (o *Output) Show(item view.Item) {
	if o.Diverted == nil {
		_, _ = io.WriteString(o.Stdout, item.Text(view.Style{})+"\n")
		return
	}
	o.Flush()
	if frames, ok := item.(view.Stepper); ok && o.Step != nil && o.Step(frames) {
		return
	}
	o.Screen.Println(item.Text(o.Screen.Style()))
}

// Note implements view.Output.
func (o *Output) Note(message string) { o.Remark(Faint, "note: "+message) }

// Remark shows a note or an error, with its first line in a colour.
func (o *Output) Remark(c Colour, text string) {
	if o.Stderr != nil {
		_, _ = io.WriteString(o.Stderr, text+"\n")
		return
	}
	o.Flush()
	width, _ := o.Screen.Size()
	lines := fitRemark(text, width)
	for i, row := range lines[0] {
		lines[0][i] = o.Screen.Paint(c, row)
	}
	o.Screen.Println(strings.Join(slices.Concat(lines...), "\n"))
}

// Prints implements view.Output.
func (o *Output) Prints() io.Writer { return o.Stdout }

// PrintedOn implements view.PeerOutput. Lines that do not go to the screen stay as they are.
func (o *Output) PrintedOn(peer string, lines []byte) {
	if o.Diverted != nil {
		var tagged []byte
		for line := range bytes.Lines(lines) {
			tagged = append(append(tagged, o.Screen.Paint(Faint, "["+peer+"] ")...), line...)
		}
		lines = tagged
	}
	_, _ = o.Stdout.Write(lines)
}

// Live implements view.Output.
func (o *Output) Live(item view.Item) view.Live {
	o.Flush()
	l := &live{output: o, item: item}
	o.Screen.change(func() { o.Screen.lives = append(o.Screen.lives, l) })
	return l
}

// A live is an item in the footer. The screen's lock guards it.
type live struct {
	output *Output
	item   view.Item
	rows   []string // item, rendered at width
	width  int
}

func (l *live) rowsAt(width int) []string {
	if l.width != width {
		text := l.item.Text(view.Style{Width: width, Colour: l.output.Screen.colour})
		l.rows, l.width = strings.Split(text, "\n"), width
	}
	return l.rows
}

func (l *live) Update(item view.Item) {
	l.output.Screen.change(func() { l.item, l.width = item, 0 })
}

func (l *live) Remove() {
	s := l.output.Screen
	s.change(func() { s.lives = slices.DeleteFunc(s.lives, func(other *live) bool { return other == l }) })
}

func (l *live) Finish(item view.Item) {
	l.Remove()
	l.output.Show(item)
}

func (l *live) Keep(item view.Item) {
	l.output.Flush()
	text := item.Text(l.output.Screen.Style())
	l.Remove()
	l.output.Screen.Println(text)
}
