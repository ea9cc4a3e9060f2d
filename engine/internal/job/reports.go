package job

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// tell passes something to the audience now, or when the attempt's trial is over. It needs a.mu.
func (a *attempt) tell(size int, event func()) {
	if !a.onTrial {
		event()
		return
	}
	const overhead = 100
	a.held, a.heldSize = append(a.held, event), a.heldSize+size+overhead
}

func (a *attempt) release() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, event := range a.held {
		event()
	}
	a.onTrial, a.held, a.heldSize = false, nil, 0
}

func (a *attempt) holding() (bytes int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.heldSize
}

func (a *attempt) receivePrint(peer string, lines []byte) {
	lines = bytes.Clone(lines)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.tell(len(lines), func() { a.job.audience.print(peer, lines) })
}

func (a *attempt) receiveReport(host int, report flow.Report) {
	a.mu.Lock()
	defer a.mu.Unlock()
	audience := &a.job.audience
	a.sources[host] = report.Sources
	for _, tally := range report.Tallies {
		a.tallies = flow.AddTally(a.tallies, tally)
	}
	a.replicas = append(a.replicas, report.Replicas...)
	a.altered = append(a.altered, report.Altered...)
	for _, note := range report.Notes {
		a.tell(len(note), func() { audience.note(note) })
	}
	for _, chunk := range report.Chunks {
		a.tell(len(chunk.Data), func() { audience.chunk(chunk) })
	}
	for _, round := range report.Rounds {
		a.tell(len(round.State), func() {
			if err := audience.round(round); err != nil {
				a.fail(err)
			}
		})
	}
	if report.Failure != nil {
		peer := ""
		if host > 0 {
			peer = a.links[host-1].peer
			report.Failure.Cause = codec.DecodeCause(report.Failure.EncodedCause, codec.Local, a.objects)
		} else if len(a.job.plan.copies) > 0 { // only a plan that has been packed has those
			report.Failure.Cause = a.job.plan.packed.whole.bundle.OwnError(report.Failure.Cause)
		}
		a.fail(a.job.explain(report.Failure, peer))
	}
}

func (a *attempt) noteTallies() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, tally := range a.tallies {
		if tally.Count != 0 {
			a.job.audience.note(fmt.Sprintf(tally.Format, tally.Count) + tally.Example)
		}
	}
}

// A job that may never end notes its tallies as it runs: soon after the first, and then ever more seldom.
const firstTallyNote, secondTallyNote, rarestTallyNote = time.Second, 10 * time.Second, time.Hour

// A tallySchedule says when those notes are due.
type tallySchedule struct {
	kinds int // of tallies so far
	next  time.Time
	pause time.Duration
}

func (s *tallySchedule) due(kinds int, now time.Time) bool {
	if kinds > s.kinds {
		s.kinds, s.next, s.pause = kinds, now.Add(firstTallyNote), secondTallyNote
	}
	if kinds == 0 || now.Before(s.next) {
		return false
	}
	s.next, s.pause = now.Add(s.pause), min(2*s.pause, rarestTallyNote)
	return true
}

func (a *attempt) kindsOfTally() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.tallies)
}

// progress weighs all replicas of all sources alike, since their units differ.
func (a *attempt) progress() Progress {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sources[wire.Session] = a.local.Sources()
	var p Progress
	replicas, known := 0, true
	for _, sources := range a.sources {
		for _, source := range sources {
			p.Elements += source.Elements
			replicas++
			switch {
			case source.Total > 0:
				p.Fraction += min(1, float64(source.Done)/float64(source.Total))
			case source.Total == 0:
				p.Fraction++
			default:
				known = false
			}
		}
	}
	p.Fraction /= float64(max(1, replicas))
	if !known || replicas == 0 {
		p.Fraction = -1
	}
	for _, tally := range a.tallies {
		if tally.Late {
			p.Late += tally.Count
		}
	}
	p.Hosts, p.Slowest = a.spread()
	return p
}

// leastRead returns the fraction that the hindmost replica of any source has read, which is 0 if it cannot tell.
func (a *attempt) leastRead() float64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	least := 1.0
	for _, sources := range a.sources {
		for _, source := range sources {
			if source.Total != 0 {
				least = min(least, max(0, float64(source.Done)/float64(source.Total)))
			}
		}
	}
	return least
}

func (a *attempt) stats() *Stats {
	a.mu.Lock()
	defer a.mu.Unlock()
	j := a.job
	stats := &Stats{Mode: a.mode, Took: time.Since(j.started), Build: j.building}
	for _, block := range a.spec.Blocks {
		replicas := make([]ReplicaStats, len(block.Places))
		for i, place := range block.Places {
			replicas[i].Host = a.hostName(place.Host)
		}
		stats.Blocks = append(stats.Blocks, BlockStats{
			Operators: j.plan.Schedule.Labels(block),
			Unread:    j.plan.Nodes[block.Nodes[0]].Unread.Summary, Replicas: replicas,
		})
	}
	for _, r := range a.replicas {
		if r.Block < len(stats.Blocks) && r.Index < len(stats.Blocks[r.Block].Replicas) {
			s := &stats.Blocks[r.Block].Replicas[r.Index]
			s.In, s.Out, s.Busy = r.In, r.Out, r.Busy
		}
	}
	for i, block := range slices.Backward(a.spec.Blocks) {
		major := slices.ContainsFunc(block.Nodes, func(id int) bool { return !j.plan.Nodes[id].Minor })
		if j.options.OmitMinorBlocks && block.Loop == flow.None && !major {
			stats.Blocks = slices.Delete(stats.Blocks, i, i+1)
		}
	}
	return stats
}
