package job

import (
	"slices"

	"github.com/renoir-go/renoir/engine/internal/remote"
	"github.com/renoir-go/renoir/engine/internal/schedule"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// A Network is the set of peers that a session may use.
type Network interface {
	remote.Dialer
	// Peers lists those that can take a job now, by name.
	Peers() []remote.Peer
}

// SetNetwork names the peers that jobs may use; nil means none.
func (r *Runner) SetNetwork(network Network) {
	r.change(func(s *settings) {
		if s.client != nil {
			s.client.Detach()
		}
		s.network, s.client = network, nil
		if network != nil {
			s.client = remote.NewClient(network)
		}
	})
}

// A Placement says which machines share a job. It is fixed when the job starts,
// since counts of replicas show in results; a lost peer's slot gets a stand-in.
type Placement struct {
	Layout schedule.Layout
	peers  map[int]remote.Peer // by slot; the first slot is the session's machine
	// machines has, for each slot, the one whose machine runs it.
	machines []int
}

// Place returns the placement that a job would get now.
func (r *Runner) Place() Placement {
	s := r.currentSettings()
	p := Placement{
		Layout:   schedule.Layout{{Name: SessionName, Cores: s.cores, Host: wire.Session}},
		peers:    map[int]remote.Peer{},
		machines: []int{0},
	}
	if s.network == nil {
		return p
	}
	for _, peer := range s.network.Peers() {
		if r.shuns(peer) {
			continue
		}
		slot, cores := len(p.Layout), min(peer.Cores, mostCores)
		p.Layout = append(p.Layout, schedule.Slot{Name: peer.Name, Cores: cores, Host: wire.Session})
		p.peers[slot] = peer
		p.machines = append(p.machines, slot)
	}
	return p
}

// PlaceReplicas returns today's placement if that has so many replicas, and otherwise puts all on this machine.
func (r *Runner) PlaceReplicas(count int) Placement {
	p := r.Place()
	if p.Layout.Replicas() != count {
		p.Layout, p.machines = p.Layout[:1], p.machines[:1]
		p.Layout[0].Cores = min(count, mostCores)
	}
	return p
}

// withStandIns returns the same slots, with stand-ins for the peers that today's placement lacks.
func (p *Placement) withStandIns(today Placement) Placement {
	replaced := *p
	replaced.machines = slices.Clone(p.machines)
	present := map[string]bool{}
	for _, peer := range today.peers {
		present[peer.ID] = true
	}
	for slot := 1; slot < len(p.Layout); slot++ {
		if !present[p.peers[slot].ID] {
			replaced.lose(slot)
		}
	}
	return replaced
}

// HasPeers reports whether any slot is run by another machine than the session's.
func (p *Placement) HasPeers() bool {
	return slices.ContainsFunc(p.machines, func(machine int) bool { return machine != 0 })
}

// lose hands a peer's slots, one by one, to the machine that then has the fewest replicas a core.
func (p *Placement) lose(lost int) {
	for slot := range p.machines {
		if p.machines[slot] != lost {
			continue
		}
		replicas := make([]int, len(p.machines))
		for other, machine := range p.machines {
			replicas[machine] += p.Layout[other].Cores
		}
		load := func(machine int) float64 {
			return float64(replicas[machine]+p.Layout[slot].Cores) / float64(p.Layout[machine].Cores)
		}
		best := 0
		for candidate := range p.machines {
			if candidate != lost && p.machines[candidate] == candidate && load(candidate) < load(best) {
				best = candidate
			}
		}
		p.machines[slot] = best
	}
}

// shun keeps a peer from new jobs until the result is called. A peer that one
// job has lost may still look alive, as when only other peers cannot reach it,
// and must not be given the data that is made again for that job.
func (r *Runner) shun(peer remote.Peer) (allowAgain func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.shunned = append(r.shunned, peer.ID)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		i := slices.Index(r.shunned, peer.ID)
		r.shunned = slices.Delete(r.shunned, i, i+1)
	}
}

func (r *Runner) shuns(peer remote.Peer) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Contains(r.shunned, peer.ID)
}
