package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"sync"
	"time"

	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// Why a loop stops, besides flow's reasons.
const (
	stopInterrupted = "interrupted"
	stopFailed      = "failed"
)

// A Record is one run of a loop. Its rounds never change once the run has ended; its checkpoints come and go.
//
// A run that goes on from another holds only its own rounds, and leaves those up to from to its parent.
type Record struct {
	session *Session
	loop    *LoopNodes // nil if it was loaded from a file
	recipe  *recipe
	serial  int64

	parent *Record
	from   int
	start  reflect.Value // the state before round from+1
	states *record.States
	max    int
	stop   string
	label  string
	// pause is not empty if the run has stopped short of its end through no fault of the loop's, and says why.
	pause string
	// resumes says that it completes its parent's run.
	resumes bool

	mu sync.Mutex
	// checkpoints holds the loop's input at 0 and, for Iterate, the output of some rounds.
	checkpoints map[int]*record.Elements
	items       *record.Elements // nil if they must be computed again
}

// History holds the rounds that a loop has finished.
type History struct {
	// States returns a slice with the states after the rounds first to last, counted
	// from 1. They are read on demand, since all of them may not fit in memory.
	States func(first, last int) (reflect.Value, error)
	// CountsChanges says that each state is a round's number of changed keys.
	CountsChanges bool
	// Times says how long each round took.
	Times []time.Duration
	Max   int
	// Stop is "condition", "max", "interrupted" or "failed".
	Stop string
	// Label tells the run from others, if anything does.
	Label string

	_ struct{}
}

// Labelled is a record under a name of the user's.
type Labelled struct {
	record *Record
	label  string
}

// Label returns the record under a name, or under its own if that is empty.
func (r *Record) Label(label string) *Labelled { return &Labelled{r, label} }

// Record returns nil unless Label has made l.
func (l *Labelled) Record() *Record {
	if l == nil {
		return nil
	}
	return l.record
}

// History returns all of the record's rounds.
func (l *Labelled) History() (History, error) {
	if l.Record() == nil {
		return History{}, errors.New("this loop is nil or was never set")
	}
	h := l.record.History()
	h.Label = cmp.Or(l.label, h.Label)
	return h, nil
}

// Summary counts the rounds, and says why there are no more.
func (r *Record) Summary() string {
	if r.finished() {
		return countRounds(r.Rounds()) + ", stopped by " + r.stop
	}
	return countRounds(r.Rounds()) + ", " + r.stop
}

// Rounds returns the number of rounds that were finished.
func (r *Record) Rounds() int { return r.from + r.states.Len() }

// Stop says why the loop ended.
func (r *Record) Stop() string { return r.stop }

// StateType returns the type of the loop's state.
func (r *Record) StateType() reflect.Type { return r.start.Type() }

func (r *Record) finished() bool { return r.stop == flow.StopMax || r.stop == flow.StopCondition }

// owner returns the record that ran a round, or that had the initial state.
func (r *Record) owner(round int) *Record {
	for r.parent != nil && round <= r.from {
		r = r.parent
	}
	return r
}

// State returns a copy of the state after a round, from 0 to Rounds.
func (r *Record) State(round int) (reflect.Value, error) {
	return r.owner(round).stateBefore(round + 1)
}

// stateBefore differs from State where a fork has changed the state.
func (r *Record) stateBefore(round int) (reflect.Value, error) {
	if round == r.from+1 {
		return flow.DeepCopy(r.start), nil
	}
	column := batch.NewColumn(batch.TypeOf(r.StateType()))
	if err := r.readStates(&column, round-1, round-1); err != nil {
		return reflect.Value{}, err
	}
	return column.Reflect().Index(0), nil
}

// readStates appends those after the rounds first to last.
func (r *Record) readStates(into *batch.Column, first, last int) error {
	if r.parent != nil && first <= r.from {
		if err := r.parent.readStates(into, first, min(last, r.from)); err != nil {
			return err
		}
	}
	return r.states.Read(into, max(first-r.from, 1)-1, last-r.from)
}

// largestState returns its size in bytes.
func (r *Record) largestState() (size int) {
	for ; r != nil; r = r.parent {
		size = max(size, r.states.Largest())
	}
	return size
}

func (r *Record) took(round int) time.Duration {
	if round == 0 {
		return 0
	}
	owner := r.owner(round)
	return owner.states.Took(round - owner.from - 1)
}

// History returns all of the record's rounds.
func (r *Record) History() History {
	h := History{Times: make([]time.Duration, r.Rounds()), Max: r.max, Stop: r.stop, Label: r.label}
	h.CountsChanges = r.loop != nil && r.loop.Head == nil
	h.States = func(first, last int) (reflect.Value, error) {
		column := batch.NewColumn(batch.TypeOf(r.StateType()))
		err := r.readStates(&column, first, last)
		return column.Reflect(), err
	}
	for i := range h.Times {
		h.Times[i] = r.took(i + 1)
	}
	return h
}

// Save writes the states and their timings to a file.
func (r *Record) Save(path string) error {
	saved := record.Saved{Max: r.max, Stop: r.stop, Rounds: r.Rounds()}
	return record.Save(path, saved, func(round int) (reflect.Value, time.Duration, error) {
		state, err := r.State(round)
		return state, r.took(round), cmp.Or(err, interruption(r.session.Context()))
	})
}

// LoadRecord reads what Save wrote, for a state of type t.
func (s *Session) LoadRecord(path string, t reflect.Type) (*Record, error) {
	r := &Record{session: s, serial: records.Add(1), states: s.archive.NewStates(t), label: filepath.Base(path)}
	saved, err := record.Load(path, t, func(state reflect.Value, took time.Duration) error {
		if !r.start.IsValid() {
			r.start = state
			return nil
		}
		return cmp.Or(r.states.AddValue(state, took), interruption(s.Context()))
	})
	r.max, r.stop = saved.Max, saved.Stop
	return r, err
}

// Runnable returns an error unless rounds of the record can be run again.
func (r *Record) Runnable() error {
	switch {
	case r.loop == nil:
		return fmt.Errorf("this loop was loaded from %s, which holds only its states and timings", r.label)
	case r.loop.Head == nil:
		return fmt.Errorf("%s keeps only its states and its final values", r.loop.Loop.Label)
	case r.session != Current():
		return errors.New("this loop belongs to a session that has ended")
	}
	return nil
}
