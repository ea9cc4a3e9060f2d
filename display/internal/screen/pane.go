package screen

import (
	"context"
	"sync"
	"time"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/view"
)

// Interval is the shortest time between two updates, of all panes together.
const Interval = 100 * time.Millisecond

// A Pane keeps a live item up to date.
//
// Whoever does the work only records what happened. The pane's own goroutine
// asks for a picture of it when one is due, so the cost of drawing does not
// depend on how fast the work goes, and a slow front end holds up nothing but
// the end. That goroutine alone touches live until it has exited; the methods that
// end the pane wait for that, so no update can follow the last item.
// Work that ends before the delay draws nothing.
type Pane struct {
	out        view.Output
	live       view.Live // nil until first drawn
	stop, done chan struct{}
	ended      bool
}

// Open starts a pane that is first drawn after delay. Picture is called on
// another goroutine, and may return nil to leave things as they are. The pane
// must be ended. A deferred Remove does that if nothing else has.
func Open(delay time.Duration, picture func() view.Item) *Pane {
	s := current.Load()
	p := &Pane{out: s.output(), stop: make(chan struct{}), done: make(chan struct{})}
	go p.run(&s.turns, delay, picture)
	return p
}

// OpenNow is Open for a pane that takes its place under the running cell at once.
func OpenNow(first view.Item, picture func() view.Item) *Pane {
	s := current.Load()
	p := &Pane{out: s.output(), live: s.output().Live(first), stop: make(chan struct{}), done: make(chan struct{})}
	go p.run(&s.turns, Interval, picture)
	return p
}

func (p *Pane) run(turns *schedule, delay time.Duration, picture func() view.Item) {
	defer close(p.done)
	const restPerWork = 9 // drawing takes at most a tenth of one core
	for p.sleep(delay) && p.sleep(turns.next()) {
		start := time.Now()
		switch it := drawWithTimeout(picture, p.stop); {
		case it == nil:
		case p.live == nil:
			p.live = p.out.Live(it)
		default:
			p.live.Update(it)
		}
		delay = min(max(Interval, restPerWork*time.Since(start)), 20*Interval)
	}
}

// Salvage makes an item after a job has failed, or else returns the fallback.
func Salvage(picture func() view.Item, fallback view.Item) view.Item {
	now := make(chan struct{})
	close(now)
	if it := drawWithTimeout(picture, now); it != nil {
		return it
	}
	return fallback
}

// drawWithTimeout calls picture on a goroutine of its own, because it may call users'
// String methods: an interrupted cell's goroutines can no longer run them, and a
// faulty one never returns. It gives up soon after hurry is closed.
func drawWithTimeout(picture func() view.Item, hurry <-chan struct{}) view.Item {
	const drawTimeout = 2 * Interval
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	result := make(chan view.Item, 1)
	go func() {
		defer close(result)
		engine.Enter(ctx)
		result <- picture()
	}()
	select {
	case it := <-result:
		return it
	case <-hurry:
	}
	select {
	case it := <-result:
		return it
	case <-time.After(drawTimeout):
		return nil
	}
}

// sleep reports whether the pane is still open after d.
func (p *Pane) sleep(d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-p.stop:
		return false
	case <-timer.C:
		return true
	}
}

func (p *Pane) halt() (drawn bool) {
	p.ended = true
	close(p.stop)
	<-p.done
	return p.live != nil
}

// Finish ends the pane with a result, which goes to show if the pane was never drawn.
func (p *Pane) Finish(result view.Item, show func(view.Item)) {
	if p.halt() {
		p.live.Finish(result)
	} else {
		show(result)
	}
}

// Keep ends the pane, and leaves a last picture if it was ever drawn.
func (p *Pane) Keep(picture func() view.Item) {
	if p.halt() {
		p.live.Keep(picture())
	}
}

// Leave ends the pane with an item that is not a result, whether it was drawn or not.
func (p *Pane) Leave(last view.Item) {
	if !p.halt() {
		p.live = p.out.Live(last)
	}
	p.live.Keep(last)
}

// Remove ends the pane and leaves nothing. After another ending it has no effect.
func (p *Pane) Remove() {
	if !p.ended && p.halt() {
		p.live.Remove()
	}
}

// A schedule hands out times to draw, an Interval apart.
type schedule struct {
	mu   sync.Mutex
	free time.Time
}

// next books the first free turn and says how long it is until then.
func (s *schedule) next() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	wait := max(s.free.Sub(now), 0)
	s.free = now.Add(wait + Interval)
	return wait
}
