package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/common/english"
)

// Why a loop stops, besides flow's reasons.
const (
	stopInterrupted = "interrupted"
	stopFailed      = "failed"
	stopRunning     = "running" // for a snapshot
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
	tag
	metrics []Metric // of its own rounds
	failure error
	// differs says that it is a fork with other code, values or state than its parent.
	differs bool
	// pause is not empty if the run has stopped short of its end through no fault of the loop's, and says why.
	pause string
	// promised, while the loop waits to run in the background, is what its items will be copied to.
	promised *record.Elements
	// keptIn names the folder that it was read from, if it was.
	keptIn string
	// resumes says that it completes its parent's run.
	resumes bool
	// cutShort says that Stop may have left it only a part of its input, so that Keep must not take it for the whole.
	cutShort atomic.Bool

	mu sync.Mutex
	// checkpoints holds the loop's input at 0 and, for Iterate, the output of some rounds.
	checkpoints map[int]*record.Elements
	lasting     map[int]lastingStates // by round
	items       *record.Elements      // nil if they must be computed again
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
	// Stop is "condition", "max", "interrupted", "failed" or "running".
	Stop string
	// Label tells the run from others, if anything does.
	Label   string
	Metrics []Metric
	// Likeness returns a text that is equal for two runs only if they had the same code, values and input, or "".
	Likeness func() string

	_ struct{}
}

// Summary counts the rounds, and says why there are no more.
func (r *Record) Summary() string {
	if r.finished() {
		return english.PlainPlural(r.Rounds(), "round") + ", stopped by " + r.stop
	}
	return english.PlainPlural(r.Rounds(), "round") + ", " + r.stop
}

// Rounds returns the number of rounds that were finished.
func (r *Record) Rounds() int { return r.from + r.states.Len() }

// Stop says why the loop ended.
func (r *Record) Stop() string { return r.stop }

// Failure returns nil unless the loop has failed.
func (r *Record) Failure() error {
	if r.stop == stopFailed && r.failure == nil {
		return fmt.Errorf("the loop in %s had failed when it was saved", r.label)
	}
	return r.failure
}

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
	h.Metrics, h.Likeness = r.Metrics(), r.likeness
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
	if r.stop == stopRunning {
		saved.Stop = stopInterrupted
	}
	metrics := r.Metrics()
	return record.Save(path, saved, func(number int) (_ record.Round, err error) {
		round := record.Round{Took: r.took(number), Metrics: map[string]float64{}}
		for _, metric := range metrics {
			if number > 0 {
				round.Metrics[metric.Name] = metric.Values[number-1]
			}
		}
		round.State, err = r.State(number)
		return round, cmp.Or(err, interruption(r.session.Context()))
	})
}

// LoadRecord reads what Save wrote, for a state of type t.
func (s *Session) LoadRecord(path string, t reflect.Type) (*Record, error) {
	r := &Record{session: s, serial: records.Add(1), states: s.archive.NewStates(t)}
	r.label = filepath.Base(path)
	saved, err := record.Load(path, t, func(round record.Round) error {
		if !r.start.IsValid() {
			r.start = round.State
			return nil
		}
		if err := r.states.AddValue(round.State, round.Took); err != nil {
			return err
		}
		for _, name := range slices.Sorted(maps.Keys(round.Metrics)) {
			r.measure(name, round.Metrics[name])
		}
		return interruption(s.Context())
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
