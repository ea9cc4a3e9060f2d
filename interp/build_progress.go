package interp

import (
	"time"

	"github.com/renoir-go/renoir/display/present"
	"github.com/renoir-go/renoir/internal/view"
)

// A buildProgress shows what the go command is doing, from the moment that it has work to do.
type buildProgress struct {
	out     view.Output
	subject string

	live           view.Live
	started, shown time.Time
}

func (p *buildProgress) show(doing string) {
	const every = 100 * time.Millisecond
	item := present.Prose(p.subject + ": " + doing + "…")
	switch {
	case p.live == nil:
		p.live, p.started = p.out.Live(item), time.Now()
	case time.Since(p.shown) > every || doing == "linking":
		p.live.Update(item)
	default:
		return
	}
	p.shown = time.Now()
}

func (p *buildProgress) end() {
	if p.live != nil {
		p.live.Remove()
	}
}
