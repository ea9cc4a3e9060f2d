// Package memory shares one host's memory budget among the jobs that run there, whatever processes they are in.
package memory

import (
	"cmp"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// Default is half of what the machine or its cgroup has, rounded down.
var Default = sync.OnceValue(func() state.Size {
	const unknown = 4 << 30
	has, _ := memlimit.FromSystem()
	has = cmp.Or(has, unknown)
	if limit, err := memlimit.FromCgroup(); err == nil && limit > 0 {
		has = min(has, limit)
	}
	half, step := state.Size(has/2), state.LeastBudget
	if half >= 4<<30 {
		step = 256 << 20
	}
	return max(half/step*step, state.LeastBudget)
})

// A Pool is a host's budget. Its zero value has the Default size.
type Pool struct {
	mu      sync.Mutex
	size    state.Size
	members map[chan state.Share]int // with their weights
}

// The weights of a job's parts.
const (
	// Whole is that of a job which has one process on the host.
	Whole = 8
	// Minor is that of the session's part of a job that has other processes on the host, which get the rest of a Whole.
	Minor = 1
)

// Size returns the budget.
func (p *Pool) Size() state.Size {
	p.mu.Lock()
	defer p.mu.Unlock()
	return cmp.Or(p.size, Default())
}

// Resize applies to the jobs that are running too. It takes 0 for the Default.
func (p *Pool) Resize(size state.Size) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.size = size
	p.divide()
}

// Join calls tell with a member's share before it returns, and then whenever that changes, until leave is called.
// A tell that blocks holds up no other member.
func (p *Pool) Join(weight int, tell func(state.Share)) (leave func()) {
	shares := make(chan state.Share, 1)
	p.mu.Lock()
	if p.members == nil {
		p.members = map[chan state.Share]int{}
	}
	p.members[shares] = weight
	p.divide()
	first := <-shares
	p.mu.Unlock()
	tell(first)
	go func() {
		for share := range shares {
			tell(share)
		}
	}()
	return sync.OnceFunc(func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.members, shares)
		close(shares)
		p.divide()
	})
}

// divide gives each member its share, in place of any that it has not taken yet.
func (p *Pool) divide() {
	if len(p.members) == 0 {
		return // finding the Default would delay a session's start
	}
	size, total := cmp.Or(p.size, Default()), 0
	for _, weight := range p.members {
		total += weight
	}
	for shares, weight := range p.members {
		select {
		case <-shares:
		default:
		}
		shares <- state.Share{Job: size / state.Size(total) * state.Size(weight), Host: size}
	}
}
