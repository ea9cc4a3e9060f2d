package driver

import (
	"fmt"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// An audience is the one way by which a job's attempts reach the observer.
// It makes one call at a time, repeats no note or round, and is silent after the job's end.
type audience struct {
	onRound func(*plan.Loop, Round)
	segment *segment // if not nil, it hears every round and chunk of the attempt that counts

	mu         sync.Mutex
	job        *job // nil when it is closed
	follower   JobObserver
	noted      map[string]bool
	states     []*batch.Type // by loop
	printed    *printLog     // nil unless the job may lose a peer
	catchingUp bool
	shown      []int // the latest round, by loop
}

func (a *audience) open(j *job) {
	a.job, a.follower, a.noted = j, j.driver.observer.Job(), map[string]bool{}
	a.segment = j.segment
	if j.hasPeers() {
		a.printed = newPrintLog()
	}
	for _, rounds := range j.plan.Rounds {
		a.states, a.shown = append(a.states, batch.TypeOf(rounds.Init.Type())), append(a.shown, 0)
	}
}

func (a *audience) wantsRounds() bool {
	return a.follower != nil || a.onRound != nil || a.segment != nil
}

func (a *audience) close(err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.job = nil; a.follower != nil {
		a.follower.End(err)
	}
}

func (a *audience) note(message string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.job != nil && !a.noted[message] {
		a.noted[message] = true
		a.job.driver.observer.Note(message)
	}
}

func (a *audience) print(peer string, lines []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.printed != nil {
		lines = a.printed.fresh(lines)
	}
	if a.job != nil && len(lines) > 0 && !a.repeats() {
		a.job.driver.observer.Print(peer, lines)
	}
}

// repeats reports whether the job only goes over rounds that the user has seen.
func (a *audience) repeats() bool { return a.segment != nil && a.segment.verify }

func (a *audience) chunk(chunk flow.Chunk) {
	a.mu.Lock()
	note := ""
	if a.job != nil && a.segment != nil && chunk.Replica >= 0 && chunk.Replica < chunk.Replicas {
		note = a.segment.hearChunk(chunk)
	}
	a.mu.Unlock()
	if note != "" {
		a.note(note)
	}
}

func (a *audience) progress(p Progress) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.job != nil && a.follower != nil {
		a.follower.Progress(p)
	}
}

func (a *audience) round(reported flow.Round) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	loop := reported.Loop
	if a.job == nil || loop < 0 || loop >= len(a.shown) {
		return nil
	}
	if a.segment != nil {
		a.segment.hearRound(reported)
	}
	if reported.Number <= a.shown[loop] {
		return nil
	}
	if a.shown[loop] = reported.Number; a.catchingUp {
		a.catchingUp = false
		a.printed.caughtUp()
	}
	if a.repeats() || a.onRound == nil && a.follower == nil {
		return nil
	}
	state := batch.NewColumn(a.states[loop])
	if _, err := state.Decode(reported.State, codec.Local); err != nil {
		return fmt.Errorf("the state after round %d cannot be read: %w", reported.Number, err)
	}
	round := Round{
		Loop: loop, Number: reported.Number, Max: a.job.plan.Rounds[loop].Max,
		Took: reported.Took, State: state.Reflect().Index(0), Stop: reported.Stop,
	}
	if a.onRound != nil {
		a.onRound(a.job.plan.Loops[loop], round)
	}
	if a.follower != nil {
		a.follower.Round(round)
	}
	return nil
}
