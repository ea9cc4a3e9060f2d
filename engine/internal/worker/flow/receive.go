package flow

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

func (r *replica) post(m message) {
	r.mu.Lock()
	if !r.left { // a broadcast reaches it for as long as another replica on its host wants that
		r.inbox = append(r.inbox, m)
	}
	r.mail.Store(true)
	r.mu.Unlock()
	r.wake()
}

// collect sorts the inbox into the ports.
func (r *replica) collect() {
	if !r.mail.Load() {
		return
	}
	r.mu.Lock()
	messages := r.inbox
	r.inbox = r.spare[:0]
	r.mail.Store(false)
	r.mu.Unlock()
	for _, m := range messages {
		r.ports[m.port].accept(m)
	}
	clear(messages)
	r.spare = messages
}

// receiveRound delivers a round's input to the head.
func (r *replica) receiveRound() {
	r.mark = math.MinInt64
	open := 0
	for _, p := range r.ports {
		if p.begin() {
			open++
		}
	}
	for open > 0 {
		r.attend()
		if r.alarm.Load() {
			r.alarm.Store(false)
			r.head().call(r.head().operator.Alarm)
			continue
		}
		r.collect()
		progressed, withheld, stalled := false, false, r.stalled()
		for _, p := range r.ports {
			wanted := p.open && r.wants(p)
			switch {
			case wanted && p.deliverNext():
				progressed = true
			case wanted && p.exhausted():
				p.end()
				open--
				progressed = true
			}
			withheld = p.setAside(wanted, stalled && (wanted || !p.independent) || r.shut()) || withheld
		}
		if r.job.host.Shared && r.shut() && r.hasAllInput() {
			r.job.host.Stalled()
		}
		switch {
		case progressed:
			r.stall.stop()
		case withheld:
			r.stall.start(r)
			fallthrough
		default:
			r.park()
		}
	}
}

func (r *replica) shut() bool { return r.block.Gated && !r.job.open.Load() }

func (r *replica) hasAllInput() bool {
	for _, p := range r.ports {
		for i := range p.lanes {
			if l := &p.lanes[i]; l.ends < l.senders && !l.stuck {
				return false
			}
		}
	}
	return true
}

func (r *replica) wants(p *port) bool {
	wants := r.head().operator.Wants
	return !r.shut() && r.hasTurn() && (wants == nil || wants(p.number))
}

// advance tells the head if the earliest of its senders' watermarks has moved on.
func (r *replica) advance() {
	earliest := int64(batch.EndOfTime)
	for _, p := range r.ports {
		for _, mark := range p.marks {
			earliest = min(earliest, mark)
		}
	}
	if earliest > r.mark && earliest != batch.EndOfTime {
		r.mark = earliest
		r.head().watermark(earliest)
	}
}

// A stallTimer times how long a replica has kept a sender waiting without getting
// anything that it wants. The input that it wants may be stuck behind that sender.
type stallTimer struct {
	timer *time.Timer
	over  atomic.Bool
}

const longestWithheld = 10 * time.Millisecond

func (p *stallTimer) start(r *replica) {
	if p.timer == nil {
		p.timer = time.AfterFunc(longestWithheld, func() {
			p.over.Store(true)
			r.wake()
		})
	}
}

func (p *stallTimer) stop() {
	if p.timer != nil {
		p.timer.Stop()
		p.timer = nil
	}
	if p.over.Load() {
		p.over.Store(false)
	}
}
