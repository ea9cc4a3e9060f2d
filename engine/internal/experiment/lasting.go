package experiment

import (
	"errors"
	"fmt"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/record"
)

// The states that KeepState makes last are kept only where a job has ended. So any other
// round is reached by running all those since, and a lost peer costs the whole job.

// lastingStates has the states of each of a loop's Lasting operators.
type lastingStates []*record.Elements

// lastingAfter returns the states that a round has left, for a loop like the one that ran it.
func (r *Record) lastingAfter(q *request, round int, next *plan.Loop) (lastingStates, error) {
	if round == 0 || len(next.Lasting) == 0 {
		return nil, nil
	}
	r = r.owner(round)
	for _, l := range slices.Concat(r.loop.Loop.Lasting, next.Lasting) {
		if l.Final == nil {
			return nil, fmt.Errorf("with KeepState the loop can run only from its start, "+
				"since the state of its %s cannot be copied", l.Node.Label)
		}
	}
	alike := func(a, b plan.Lasting) bool {
		return a.Final.Value == b.Final.Value && a.Final.Key == b.Final.Key &&
			a.Final.Replication == b.Final.Replication
	}
	if !slices.EqualFunc(r.loop.Loop.Lasting, next.Lasting, alike) {
		return nil, errors.New("the states that KeepState has kept do not fit the body as it is now; Fork from round 0")
	}
	if states := r.keptLasting(round); states != nil {
		return states, nil
	}
	s := &segment{request: q, result: r.loop.Items}
	_, err := r.recomputeRound(s, round)
	return s.finalStates(), err
}

func (r *Record) keptLasting(round int) lastingStates {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lasting[round]
}

// latestStart returns the last round, up to limit, after which a job can start without running others.
func (r *Record) latestStart(limit int) int {
	switch {
	case len(r.loop.Loop.Lasting) > 0:
		r.mu.Lock()
		defer r.mu.Unlock()
		return latestKey(r.lasting, r.from, limit)
	case r.loop.Feedback != nil:
		return r.latestCheckpoint(limit)
	}
	return limit
}

// finalStates returns nil unless the segment's job has left them all.
func (s *segment) finalStates() (states lastingStates) {
	for i := range s.loop.Loop.Lasting {
		elements := s.kept[firstLastingKey-i]
		if elements == nil || !elements.Complete() {
			return nil
		}
		states = append(states, elements)
	}
	return states
}

// keepLasting is called when the segment's job has ended after a round.
func (s *segment) keepLasting(round int) {
	r, states := s.record, s.finalStates()
	if states == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lasting == nil {
		r.lasting = map[int]lastingStates{}
	}
	r.lasting[round] = states
}
