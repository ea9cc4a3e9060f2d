package job

import (
	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/worker/host"
)

// These check that packages have only read the captured variables that were lent to them: see capture/loans.go.

func (p *Plan) wholeBundle() *capture.Bundle {
	if p.packed != nil {
		return p.packed.whole.bundle
	}
	return p.bundle
}

func (a *attempt) deployment(l *link) host.Deployment {
	p := a.job.plan
	d := p.deployment(a.spec, l)
	d.Lent = p.wholeBundle().Lent(p.packed.Packed)
	return d
}

func (a *attempt) watchLent() {
	a.alteredHere = func() []int { return nil }
	if p := a.job.plan; a.mode == Interpret && !p.Detached {
		a.alteredHere = p.wholeBundle().WatchLent()
	}
}

// checkLent must follow the hosts' last reports.
func (a *attempt) checkLent() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.job.plan.wholeBundle().Altered(append(a.altered, a.alteredHere()...))
}
