// Package progress draws running jobs: a bar for any that takes long, and the
// rounds of its loops as they finish.
package progress

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/rounds"
	"github.com/renoir-go/renoir/display/internal/screen"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/view"
)

const (
	roundsDelay = 200 * time.Millisecond
	barDelay    = 500 * time.Millisecond
)

// Observer is the engine.Observer that draws on the screen.
type Observer struct {
	lastKept atomic.Pointer[context.Context] // of the last cell under which a loop left its table
}

func (*Observer) Note(message string) { screen.Output().Note(message) }

func (*Observer) Print(peer string, lines []byte) {
	if out, ok := screen.Output().(view.PeerOutput); ok && peer != "" {
		out.PrintedOn(peer, lines)
		return
	}
	_, _ = screen.Output().Prints().Write(lines)
}

func (o *Observer) Job() engine.JobObserver {
	j := &job{observer: o, cell: engine.Context(), start: time.Now(), progress: engine.Progress{Fraction: -1}}
	if r := reserved.Load(); r != nil && r.job.CompareAndSwap(nil, j) {
		return j
	}
	j.pane = screen.Open(roundsDelay, j.picture)
	return j
}

// firstIn reports whether no loop has left its table under this cell yet.
func (o *Observer) firstIn(cell context.Context) bool {
	last := o.lastKept.Swap(&cell)
	return last == nil || *last != cell
}

// A Reservation lends its pane to the jobs that are started to fill it, so that the
// result takes the place of the progress and is not drawn twice. It takes
// whichever job starts next; if that is another goroutine's, the two are merely
// drawn in each other's place.
type Reservation struct {
	*screen.Pane
	job atomic.Pointer[job]
}

var reserved atomic.Pointer[Reservation]

// Reserve opens a pane for the next job. If own is set, its pictures are drawn
// instead of the job's. The caller must Close it.
func Reserve(own func() view.Item) *Reservation {
	r := &Reservation{}
	r.Pane = screen.Open(roundsDelay, func() view.Item {
		if own != nil {
			return own()
		}
		if j := r.job.Load(); j != nil {
			return j.picture()
		}
		return nil
	})
	reserved.Store(r)
	return r
}

// Late returns how many elements have come too late in the job that is being drawn, if there is one.
func Late() int64 {
	r := reserved.Load()
	if r == nil {
		return 0
	}
	j := r.job.Load()
	if j == nil {
		return 0
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.progress.Late
}

// Close removes the pane, unless it has been ended otherwise.
func (r *Reservation) Close() {
	reserved.CompareAndSwap(r, nil)
	r.Remove()
}

type job struct {
	observer *Observer
	cell     context.Context
	start    time.Time
	pane     *screen.Pane // nil if a Reservation draws the job

	mu       sync.Mutex
	progress engine.Progress
	loops    []*loop
}

type loop struct {
	id   int
	log  *rounds.Log
	stop string
}

func (j *job) Progress(p engine.Progress) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.progress = p
}

// largestListed is the size of a state beyond which a running loop's table lists only the latest.
const largestListed = 8 << 20

func (j *job) Round(r engine.Round) {
	j.mu.Lock()
	defer j.mu.Unlock()
	i := slices.IndexFunc(j.loops, func(l *loop) bool { return l.id == r.Loop })
	if i < 0 {
		i, j.loops = len(j.loops), append(j.loops, &loop{id: r.Loop, log: rounds.NewLog(r.Max)})
	}
	if r.Bytes > largestListed {
		j.loops[i].log.DropStates()
	}
	j.loops[i].log.Add(r.Number, r.State, r.Took)
	for _, measure := range r.Metrics {
		j.loops[i].log.Measure(r.Number, measure.Name, measure.Value)
	}
	j.loops[i].stop = r.Stop
}

// End leaves the rounds that were being watched. Further loops of the same
// cell, as in a sweep, leave a line each.
func (j *job) End(err error) {
	if r := reserved.Load(); r != nil {
		r.job.CompareAndSwap(j, nil) // a loop's input may take a job of its own
	}
	switch {
	case j.pane == nil:
	case len(j.loops) == 0:
		j.pane.Remove()
	default:
		unfinished := "failed"
		if errors.Is(err, engine.ErrInterrupted) {
			unfinished = "interrupted"
		} else if err == nil {
			unfinished = "no longer needed"
		}
		j.pane.Keep(func() view.Item {
			lines := j.rounds(unfinished, false)
			if err == nil && !j.observer.firstIn(j.cell) {
				return lines
			}
			return screen.Salvage(func() view.Item { return j.rounds(unfinished, true) }, lines)
		})
	}
}

// rounds shows a line for each loop or, if full is set, a table for the one
// that is running, or else for the last.
func (j *job) rounds(unfinished string, full bool) item.Stack {
	j.mu.Lock()
	reports, stops := make([]rounds.Report, len(j.loops)), make([]string, len(j.loops))
	main := len(j.loops) - 1
	for i, l := range j.loops {
		reports[i], stops[i] = l.log.Report(), l.stop
		if l.stop == "" {
			main, stops[i] = i, unfinished
		}
	}
	j.mu.Unlock()
	var stack item.Stack
	for i, report := range reports {
		if full && i == main {
			stack = append(stack, report.Item(stops[i]))
		} else {
			stack = append(stack, item.Caption(report.Status(stops[i])))
		}
	}
	return stack
}

func (j *job) picture() view.Item {
	stack := j.rounds("", true)
	j.mu.Lock()
	defer j.mu.Unlock()
	looping := slices.ContainsFunc(j.loops, func(l *loop) bool { return l.stop == "" })
	if elapsed := time.Since(j.start); elapsed >= barDelay && (!looping || j.progress.Compiling) {
		stack = append(stack, bar{j.progress, elapsed})
	}
	if len(stack) == 0 {
		return nil
	}
	return stack
}
