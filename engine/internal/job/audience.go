package job

import (
	"fmt"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// An audience is the one way by which a job's attempts reach the observer.
// It makes one call at a time, repeats no note or round, and is silent after the job's end.
type audience struct {
	mu         sync.Mutex
	job        *Job // nil when it is closed
	follower   JobObserver
	noted      map[string]bool
	states     []*batch.Type // by loop
	printed    *printLog     // nil unless the job may lose a peer
	catchingUp bool
	shown      []int // the latest round, by loop
}

func (a *audience) open(j *Job) {
	a.job, a.follower, a.noted = j, j.options.Observer.Job(), map[string]bool{}
	if j.HasPeers() {
		a.printed = newPrintLog()
	}
	for _, rounds := range j.plan.Rounds {
		a.states, a.shown = append(a.states, batch.TypeOf(rounds.Init.Type())), append(a.shown, 0)
	}
}

func (a *audience) wantsRounds() bool { return a.follower != nil || a.job.options.OnRound != nil }

func (a *audience) close(err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.job = nil
	if a.follower != nil {
		a.follower.End(err)
	}
}

func (a *audience) note(message string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.job != nil && !a.noted[message] {
		a.noted[message] = true
		a.job.options.Observer.Note(message)
	}
}

func (a *audience) print(peer string, lines []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.printed != nil {
		lines = a.printed.fresh(lines)
	}
	if a.job != nil && len(lines) > 0 && !a.job.options.Quiet {
		a.job.options.Observer.Print(peer, lines)
	}
}

func (a *audience) chunk(chunk flow.Chunk) {
	a.mu.Lock()
	note := ""
	if a.job != nil && a.job.options.OnChunk != nil && chunk.Replica >= 0 && chunk.Replica < chunk.Replicas {
		note = a.job.options.OnChunk(chunk)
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
	if onRound := a.job.options.OnRound; onRound != nil {
		onRound(a.job.plan.Loops[loop], reported)
	}
	if reported.Number <= a.shown[loop] {
		return nil
	}
	a.shown[loop] = reported.Number
	if a.catchingUp {
		a.catchingUp = false
		a.printed.caughtUp()
	}
	if a.job.options.Quiet || a.follower == nil {
		return nil
	}
	state := batch.NewColumn(a.states[loop])
	if _, err := state.Decode(reported.State, codec.Local); err != nil {
		return fmt.Errorf("the state after round %d cannot be read: %w", reported.Number, err)
	}
	a.follower.Round(Round{
		Loop: loop, Number: reported.Number, Max: a.job.plan.Rounds[loop].Max,
		Took: reported.Took, State: state.Reflect().Index(0), Bytes: len(reported.State), Stop: reported.Stop,
		Metrics: a.job.plan.Loops[loop].Measures(reported.Metrics),
	})
	return nil
}
