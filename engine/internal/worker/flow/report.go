package flow

import (
	"sync"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// A Report is what a host tells the session: now and then, at a failure, and at the end.
type Report struct {
	// Sources has the progress so far of each of this host's source replicas.
	Sources []SourceProgress
	// Rounds have not been reported before, and nor have Chunks, Notes and Tallies.
	Rounds  []Round
	Chunks  []Chunk
	Notes   []string
	Tallies []Tally
	Failure *Failure

	// Last marks the only report that has the following.
	Last     bool
	Replicas []ReplicaStats
	// Altered lists the captured variables that were only to be read, and have changed.
	Altered []int
}

// SourceProgress says how far one replica of a source has got.
type SourceProgress struct {
	Elements int64
	// Done and Total are in a unit of the source's choosing. Total is negative if it is not known.
	Done, Total int64
}

// Sources returns the progress of this host's source replicas.
func (j *Job) Sources() (sources []SourceProgress) {
	for _, r := range j.replicas {
		if r.isSource() {
			sources = append(sources, SourceProgress{r.in.Load(), r.done.Load(), r.total.Load()})
		}
	}
	return sources
}

// Rounds returns how many of a loop's rounds have ended on this host.
func (j *Job) Rounds(loop int) int64 { return j.loops[loop].decisions.Load() }

// A Round is a finished round of a loop.
type Round struct {
	Loop, Number int
	Took         time.Duration
	// State is the encoding of a column with one value.
	State []byte
	// Stop is empty unless the round is the loop's last.
	Stop string
	// Metrics has the mean of each of the loop's metrics, up to the last that had an element.
	Metrics []float64
}

// A Tally is a count that the session adds up over replicas, for a note.
type Tally struct {
	// Format has one %d.
	Format string
	Count  int64
	// Example ends the note. It comes from Replica.
	Example string
	Replica int
	// Late says that it counts late elements.
	Late bool
}

// AddTally adds t to the tally that has its format, or else appends it.
func AddTally(tallies []Tally, t Tally) []Tally {
	for i := range tallies {
		if sum := &tallies[i]; sum.Format == t.Format {
			sum.Count += t.Count
			if t.Replica < sum.Replica {
				sum.Example, sum.Replica = t.Example, t.Replica
			}
			return tallies
		}
	}
	return append(tallies, t)
}

// ReplicaStats says what a replica has done.
type ReplicaStats struct {
	Block, Index int
	In, Out      int64
	Busy         time.Duration
}

const (
	reportEvery = 50 * time.Millisecond
	// mostUnreported bounds the bytes of states and chunks that wait for the
	// next report, so that most fit in one frame.
	mostUnreported = 512 << 10
)

// A reporter gathers news between reports, so that a round costs no message.
type reporter struct {
	job   *Job
	timer *time.Timer

	sending sync.Mutex // held around Host.Report, and taken before mu
	mu      sync.Mutex
	next    Report
	weight  int
	over    bool
}

func (p *reporter) start(j *Job) {
	p.sending.Lock()
	defer p.sending.Unlock()
	p.job = j
	p.timer = time.AfterFunc(reportEvery, func() { p.send(false) })
}

func (p *reporter) add(change func(*Report)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change(&p.next)
}

func (p *reporter) round(round Round) {
	defer state.CollectAfter(len(round.State))
	p.mu.Lock()
	p.next.Rounds = append(p.next.Rounds, round)
	p.weight += len(round.State)
	full := p.weight > mostUnreported
	p.mu.Unlock()
	if full || round.Stop != "" {
		p.send(false)
	}
}

func (p *reporter) tally(t Tally) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.next.Tallies = AddTally(p.next.Tallies, t)
}

func (p *reporter) fail(failure *Failure) {
	p.add(func(next *Report) { next.Failure = failure })
	p.send(false)
}

func (p *reporter) finish() { p.send(true) }

func (p *reporter) send(last bool) {
	p.sending.Lock()
	defer p.sending.Unlock()
	if p.over {
		return
	}
	p.mu.Lock()
	report := p.next
	p.next, p.weight = Report{}, 0
	p.mu.Unlock()

	report.Last = last
	report.Sources = p.job.Sources()
	p.over = last
	if last {
		for _, r := range p.job.replicas {
			report.Replicas = append(report.Replicas, r.stats())
		}
		p.timer.Stop()
	} else {
		p.timer.Reset(reportEvery)
	}
	p.job.host.Report(report)
}
