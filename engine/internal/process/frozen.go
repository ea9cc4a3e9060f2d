package process

import (
	"time"

	"github.com/renoir-go/renoir/internal/procgroup"
)

// A process counts as frozen only if the system says at every look that a signal has stopped it, and
// it sends nothing in between, as one would that a tool slows down by stopping it again and again.
// Silence alone proves nothing: closures that keep every core busy, or a machine that swaps, can
// hold up a process's reports for any time.
const (
	// frozenAfter is as long as a peer may be silent.
	frozenAfter = 7 * time.Second
	// looks are counted in the place of time, so that it does no harm if the parent is stopped too.
	looks = 28
)

// killIfFrozen returns when the process has ended, or has been frozen for about that long.
func (p *Process) killIfFrozen(timeout time.Duration) {
	ticks := time.Tick(timeout / looks)
	for still := 0; still < looks; {
		select {
		case <-p.exited:
			return
		case <-ticks:
		}
		still++
		if p.heard.Swap(false) || !stopped(p.cmd.Process.Pid) {
			still = 0
		}
	}
	p.frozen.Store(true)
	_ = procgroup.Kill(p.cmd)
}

// Frozen reports whether the process was killed because it had stayed stopped.
func (p *Process) Frozen() bool { return p.frozen.Load() }
