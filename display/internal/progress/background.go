package progress

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/screen"
	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/common/english"
	"github.com/renoir-go/renoir/internal/view"
)

// mostLines is how many of a background job's latest prints and notes its display holds.
const mostLines = 1000

// A Background draws a job that goes on after its cell. In a notebook it has one display under that cell, which
// also holds its prints and notes. A terminal has a line for it above the prompt, and prints the rest as it comes.
type Background struct {
	*Observer
	name     string
	cell     context.Context
	start    time.Time
	anchored bool

	mu      sync.Mutex
	jobs    []*job // the loops that it has needed, and then the job itself
	lines   []string
	dropped int
	ending  string // empty while it runs
	panes   []*screen.Pane
}

func (o *Observer) Background(number int) engine.BackgroundObserver {
	b := &Background{Observer: o, name: fmt.Sprint("job ", number), cell: engine.Context(), start: time.Now()}
	_, b.anchored = screen.Output().(view.AnchoredOutput)
	b.panes = []*screen.Pane{screen.OpenNow(b.headline(), b.ownPicture)}
	return b
}

func (b *Background) Note(message string) {
	if b.anchored {
		b.Print("", []byte("note: "+message+"\n"))
	} else {
		b.Observer.Note(b.name + ": " + message)
	}
}

func (b *Background) Print(peer string, lines []byte) {
	if !b.anchored {
		b.Observer.Print(peer, lines)
		return
	}
	const longest = 500
	b.mu.Lock()
	defer b.mu.Unlock()
	for line := range strings.Lines(string(lines)) {
		b.lines = append(b.lines, strings.Clone(text.Cut(strings.TrimSuffix(line, "\n"), longest)))
	}
	if extra := len(b.lines) - mostLines; extra > 0 {
		b.lines, b.dropped = slices.Delete(b.lines, 0, extra), b.dropped+extra
	}
}

func (b *Background) Job() engine.JobObserver {
	j := &job{start: time.Now(), progress: engine.Progress{Fraction: -1}}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.jobs = append(b.jobs, j)
	return j
}

func (b *Background) Status() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.jobs) == 0 {
		return ""
	}
	j := b.jobs[len(b.jobs)-1]
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.loops) > 0 && !j.progress.Compiling {
		return j.loops[len(j.loops)-1].log.Position()
	}
	return bar{j.progress, time.Since(b.start)}.caption()
}

func (b *Background) End(outcome string, err error) {
	b.mu.Lock()
	b.ending = outcome + " after " + text.Duration(time.Since(b.start))
	if err != nil && outcome == "failed" {
		b.ending += ": " + err.Error()
	}
	panes := b.panes
	b.panes = nil
	b.mu.Unlock()
	for _, pane := range panes {
		pane.Keep(func() view.Item { return undivided{screen.Salvage(b.ownPicture, b.headline())} })
	}
}

// undivided keeps an item from being a view.Composite, whose further outputs would go to whichever cell has run last.
type undivided struct{ view.Item }

// Show shows the job as it is now. In a notebook that goes on, unless the running cell has a display of it already.
func (b *Background) Show(show func(view.Item)) {
	first := b.Picture()
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.anchored && engine.Context() == b.cell:
	case b.anchored && b.ending == "":
		b.panes = append(b.panes, screen.OpenNow(first, b.Picture))
	default:
		show(first)
	}
}

func (b *Background) ownPicture() view.Item {
	if b.anchored {
		return b.Picture()
	}
	return b.headline()
}

func (b *Background) headline() view.Item {
	status := b.Status()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ending != "" {
		return item.Caption(b.name + " " + b.ending)
	}
	return item.Caption(strings.TrimSuffix(b.name+" is running: "+status, ": "))
}

// Picture has the job's state, its loops' rounds, and the lines that it holds.
func (b *Background) Picture() view.Item {
	stack := item.Stack{b.headline()}
	b.mu.Lock()
	jobs, lines, dropped, ended := slices.Clone(b.jobs), strings.Join(b.lines, "\n"), b.dropped, b.ending != ""
	b.mu.Unlock()
	unfinished := ""
	if ended {
		unfinished = "ended with its job"
	}
	for _, j := range jobs {
		stack = append(stack, j.rounds(unfinished, true)...)
	}
	if dropped > 0 {
		stack = append(stack, item.Caption(english.Plural(dropped, "earlier line")+" left out"))
	}
	if lines != "" {
		stack = append(stack, item.Plain(lines))
	}
	return stack
}
