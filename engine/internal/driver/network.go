package driver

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
func (d *Driver) SetNetwork(network Network) {
	d.change(func(s *settings) {
		if s.client != nil {
			s.client.Detach()
		}
		s.network, s.client = network, nil
		if network != nil {
			s.client = remote.NewClient(network)
		}
	})
}

// Layout returns the slots that a job would get now. They are all on the session's host.
func (d *Driver) Layout() schedule.Layout { return d.place(d.currentSettings()).layout }

// A placement says which machines share a job. It is fixed when the job starts,
// since counts of replicas show in results; a lost peer's slot gets a stand-in.
type placement struct {
	layout schedule.Layout
	peers  map[int]remote.Peer // by slot; the first slot is the session's machine
	// runners has, for each slot, the one whose machine runs it.
	runners []int
}

func (d *Driver) place(s settings) placement {
	p := placement{layout: schedule.Layout{{Name: SessionName, Cores: s.cores, Host: wire.Session}}, runners: []int{0}}
	if s.network == nil {
		return p
	}
	p.peers = map[int]remote.Peer{}
	for _, peer := range s.network.Peers() {
		if !d.shuns(peer) {
			slot := len(p.layout)
			p.layout = append(p.layout, schedule.Slot{Name: peer.Name, Cores: min(peer.Cores, mostCores), Host: wire.Session})
			p.peers[slot], p.runners = peer, append(p.runners, slot)
		}
	}
	return p
}

func (p *placement) hasPeers() bool {
	return slices.ContainsFunc(p.runners, func(runner int) bool { return runner != 0 })
}

// lose hands a peer's slots, one by one, to the machine that then has the fewest replicas a core.
func (p *placement) lose(lost int) {
	for slot := range p.runners {
		if p.runners[slot] != lost {
			continue
		}
		replicas := make([]int, len(p.runners))
		for other, runner := range p.runners {
			replicas[runner] += p.layout[other].Cores
		}
		load := func(runner int) float64 {
			return float64(replicas[runner]+p.layout[slot].Cores) / float64(p.layout[runner].Cores)
		}
		best := 0
		for candidate := range p.runners {
			if candidate != lost && p.runners[candidate] == candidate && load(candidate) < load(best) {
				best = candidate
			}
		}
		p.runners[slot] = best
	}
}

// shun keeps a peer from new jobs until the result is called. A peer that one
// job has lost may still look alive, as when only other peers cannot reach it,
// and must not be given the data that is made again for that job.
func (d *Driver) shun(peer remote.Peer) (allowAgain func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.shunned = append(d.shunned, peer.ID)
	return func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		i := slices.Index(d.shunned, peer.ID)
		d.shunned = slices.Delete(d.shunned, i, i+1)
	}
}

func (d *Driver) shuns(peer remote.Peer) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Contains(d.shunned, peer.ID)
}
