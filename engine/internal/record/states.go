package record

import (
	"fmt"
	"reflect"
	"slices"
	"sort"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// pageSize is what states are gathered into before they count against the budget.
const pageSize = 64 << 10

// States holds a state and a duration for each of some rounds, counted from 0.
// Any number of goroutines may read it once nothing more is added.
type States struct {
	typ   *batch.Type
	log   *log
	pages []page
	open  []byte // the page being filled
	// starts says where each state begins in its page.
	starts  []uint32
	took    []time.Duration
	largest int
}

type page struct{ first, chunk int }

// NewStates returns an empty list of states of type t.
func (a *Archive) NewStates(t reflect.Type) *States {
	return &States{typ: batch.TypeOf(t), log: a.newLog(), pages: []page{{chunk: -1}}}
}

// Snapshot returns the rounds so far, which later changes do not affect.
func (s *States) Snapshot() *States {
	frozen := *s
	frozen.pages, frozen.open = slices.Clone(s.pages), slices.Clone(s.open)
	frozen.starts, frozen.took = slices.Clone(s.starts), slices.Clone(s.took)
	return &frozen
}

// Len returns the number of rounds.
func (s *States) Len() int { return len(s.took) }

// Took returns how long a round took.
func (s *States) Took(i int) time.Duration { return s.took[i] }

// Largest returns the size in bytes of the largest state.
func (s *States) Largest() int { return s.largest }

// Add appends the encoding of a column with one state, and takes that over.
func (s *States) Add(encoded []byte, took time.Duration) {
	s.starts, s.took = append(s.starts, uint32(len(s.open))), append(s.took, took)
	s.largest = max(s.largest, len(encoded))
	if len(s.open)+len(encoded) < pageSize {
		s.open = append(s.open, encoded...)
		return
	}
	if len(s.open) > 0 {
		encoded = slices.Concat(s.open, encoded)
	}
	s.pages[len(s.pages)-1].chunk, _ = s.log.add(encoded) // on a full disk, states stay in memory
	s.pages, s.open = append(s.pages, page{first: s.Len(), chunk: -1}), s.open[:0]
}

// AddValue is Add for a state that is not encoded.
func (s *States) AddValue(state reflect.Value, took time.Duration) error {
	encoded, err := Encode(state)
	if err == nil {
		s.Add(encoded, took)
	}
	return err
}

// Encode returns the encoding of a column with one value.
func Encode(value reflect.Value) ([]byte, error) {
	if err := codec.CheckElement(value.Type()); err != nil {
		return nil, err
	}
	column := batch.NewColumn(batch.TypeOf(value.Type()))
	column.Extend(1)
	column.Reflect().Index(0).Set(value)
	return column.Encode(nil, codec.Local)
}

// Truncate keeps the first n rounds.
func (s *States) Truncate(n int) {
	if n >= s.Len() {
		return
	}
	s.starts, s.took = s.starts[:n], s.took[:n]
	last := s.pageOf(n)
	s.pages = s.pages[:last+1]
	if s.pages[last].chunk >= 0 {
		s.pages, s.open = append(s.pages, page{first: n, chunk: -1}), nil
	}
}

func (s *States) pageOf(i int) int {
	return sort.Search(len(s.pages), func(p int) bool { return s.pages[p].first > i }) - 1
}

// Read appends copies of the states from lo up to hi to a column.
func (s *States) Read(into *batch.Column, lo, hi int) (err error) {
	var data []byte
	for i, loaded := lo, -1; i < hi && err == nil; i++ {
		if p := s.pageOf(i); p != loaded {
			loaded, data = p, s.open
			if s.pages[p].chunk >= 0 {
				data, err = s.log.read(s.pages[p].chunk)
			}
		}
		if err == nil {
			_, err = into.Decode(data[s.starts[i]:], codec.Local)
		}
	}
	if err != nil {
		return fmt.Errorf("the loop's states cannot be read: %w", err)
	}
	return nil
}
