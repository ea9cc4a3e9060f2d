package schedule

import (
	"slices"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// Compilable reports whether the job has closures that a job process could run.
func (s *Schedule) Compilable() bool {
	return slices.ContainsFunc(s.steps, func(t step) bool { return t.compilable() })
}

// HasEffects reports whether running the job does something that cannot be undone.
func (s *Schedule) HasEffects() bool { return s.FirstEffect() != nil }

// FirstEffect returns a node that does such a thing, or nil.
func (s *Schedule) FirstEffect() *plan.Node {
	if id := slices.IndexFunc(s.steps, func(t step) bool { return t.hasEffects() }); id >= 0 {
		return s.steps[id].Node
	}
	return nil
}

// SourceElements estimates the elements of the job's largest source.
func (s *Schedule) SourceElements() (most int64) {
	for _, t := range s.steps {
		most = max(most, t.Size)
	}
	return most
}

// Untried describes the work that cannot be tried out, because it comes with or after an effect.
type Untried struct {
	// Any says that compiling would speed some of it up.
	Any bool
	// Loops says that one of its closures may take long over a single element.
	Loops bool
	// Calls estimates the calls of its closures, for one element from each source whose size is not known.
	Calls float64
	// Rounds is the most that any loop with an effect in it may run, and at least 1.
	Rounds float64
	// Endless says that it has a source that may never end.
	Endless bool
}

// Untried describes what lies behind the job's gate.
func (s *Schedule) Untried() Untried {
	u := Untried{Rounds: 1}
	behind := make([]bool, len(s.steps))
	stuck := make([]bool, s.job.Running) // loops that cannot get past their first round
	sizes := make([]float64, len(s.steps))
	for id := range s.steps {
		t := &s.steps[id]
		behind[id], sizes[id] = t.hasEffects(), float64(t.Size)
		before := slices.Clone(t.Inputs)
		if t.Role == plan.After {
			before = append(before, plan.Input{From: s.job.CopyOf(t.Serves.Leader)})
		}
		for _, in := range before {
			behind[id] = behind[id] || behind[s.job.ID(in.From)]
			sizes[id] += sizes[s.job.ID(in.From)]
		}
		if t.Role == plan.Leads {
			stuck[t.loop] = behind[id]
		}
	}
	for id := range s.steps {
		t, rounds := &s.steps[id], 1.0
		for l := t.loop; l != flow.None; l = s.parents[l] {
			behind[id] = behind[id] || stuck[l]
			rounds *= float64(s.job.Rounds[l].Max - s.job.Rounds[l].Done)
		}
		if behind[id] && t.compilable() {
			u.Any, u.Endless, u.Rounds = true, u.Endless || t.Endless, max(u.Rounds, rounds)
			u.Calls += max(1, sizes[id]) * rounds
			isBehind := func(in plan.Input) bool { return behind[s.job.ID(in.From)] }
			if t.hasEffects() || slices.ContainsFunc(t.Inputs, isBehind) {
				u.Loops = u.Loops || t.any(func(f capture.Facts) bool { return f.Loops })
			}
		}
	}
	return u
}

// Travels reports whether one of the job's nodes runs wherever its replicas belong, rather than in the session.
func (s *Schedule) Travels(n *plan.Node) bool { return !s.step(n).inSession() }

// Occupied returns the names of the slots that have replicas to run outside the session.
func (s *Schedule) Occupied(layout Layout) map[string]bool {
	occupied := map[string]bool{}
	for id := range s.steps {
		if t := &s.steps[id]; !t.inSession() {
			for _, place := range layout.Places(t.Replication) {
				occupied[place.Name] = true
			}
		}
	}
	return occupied
}
