package experiment

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"sync"
	"time"

	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/keep"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// A kept loop's entry has the states up to some round, and what the next round takes. The loop's input
// is there only if it would not be the same again. A later session makes a record of that, which is
// finished, or else goes on like any that was interrupted.

// The files of a loop's entry.
const (
	statesFile = "states" + keep.Extension
	inputFile  = "input" + keep.Extension
)

func outputFile(round int) string { return fmt.Sprint("output-", round, keep.Extension) }
func drawFile(number int) string  { return fmt.Sprint("outside-", number, keep.Extension) }

// storeEvery leaves a second for the report of a checkpoint and for writing it.
const storeEvery = time.Second

// openKept takes the loop's entry until the end of the recorder's turn. It returns the record that is there, or nil.
func (rec *Recorder) openKept(q *request) (*Record, error) {
	loop, at := rec.loop, &plan.Node{Label: rec.loop.Loop.Label, At: rec.loop.Loop.At}
	id, obstacle, err := q.identify(loop.Loop.Leader)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkStorable(rec.rounds.Init.Type(), loop.Items.Value), obstacle); err != nil {
		return nil, failureOf(at, cannotKeep(err))
	}
	rec.entry, err = q.openEntry(loop.KeepIn, "loop", id)
	if err != nil || rec.entry == nil || rec.entry.Run == "" {
		return nil, failureOf(at, err)
	}
	rec.keptRun = rec.entry.Run
	f, err := rec.newFill(q, rec.rounds.Max, false) // which is planned, for its recipe, but never runs
	if err != nil {
		return nil, err
	}
	if err := f.load(rec.entry); err != nil {
		return nil, failureOf(at, err)
	}
	return f.record, nil
}

func (f *fill) load(entry *keep.Entry) (err error) {
	r := f.record
	f.recipe.left, f.recipe.placement = f.recipe.fingerprintsNow(), f.session.PlaceReplicas(entry.Replicas)
	r.stop, r.keptIn = entry.Stop, entry.Path()
	if r.stop == "" {
		r.stop, r.pause = stopInterrupted, "its rounds so far are kept in "+entry.Path()
	}
	if err := entry.Read(f.ctx, statesFile, r.addStored); err != nil {
		return err
	}
	if r.Rounds() != entry.Rounds {
		return entry.Damaged(statesFile)
	}
	for i, d := range f.draws {
		elements, err := f.readElements(entry, drawFile(i))
		if err != nil {
			return err
		}
		d.elements.Store(elements)
	}
	input, err := f.readElements(entry, inputFile)
	if err != nil {
		return err
	}
	if input != nil {
		r.setCheckpoint(inputKey, input)
	}
	r.items, err = f.readElements(entry, outputFile(r.Rounds()))
	if r.items != nil && r.loop.Feedback != nil {
		r.setCheckpoint(r.Rounds(), r.items)
	}
	f.noteUnseen(entry, f.plan)
	return err
}

func (r *Record) addStored(payload []byte) error {
	var h keep.RoundHeader
	size, err := binary.Decode(payload, binary.LittleEndian, &h)
	if err != nil || h.Metrics != int64(len(r.loop.Loop.Metrics)) {
		return errors.New("no round of this loop")
	}
	means := make([]float64, h.Metrics)
	more, err := binary.Decode(payload[size:], binary.LittleEndian, means)
	r.states.Add(payload[size+more:], time.Duration(h.Nanoseconds))
	for _, measure := range r.loop.Loop.Measures(means) {
		r.measure(measure.Name, measure.Value)
	}
	return err
}

// A storer brings an entry up to date with a loop that is running.
type storer struct {
	*fill
	entry *keep.Entry
	// last is the state after the entry's last round.
	last reflect.Value
}

// keepStoring starts a storer. Its result is to be called when the record is complete.
func (f *fill) keepStoring(entry *keep.Entry) (finish func()) {
	s := &storer{fill: f, entry: entry}
	if entry.Rounds > 0 && entry.Rounds <= f.rounds.Done {
		s.last, _ = f.record.State(entry.Rounds) // without it, nothing is added
	}
	var storing sync.WaitGroup
	var failure error
	ended := make(chan struct{})
	storing.Go(func() {
		ticker := time.NewTicker(storeEvery)
		defer ticker.Stop()
		for {
			select {
			case <-ended:
				return
			case <-ticker.C:
			}
			if err := s.store(f.snapshot()); err != nil && failure == nil {
				failure = err
				f.noteNotKept(filepath.Dir(entry.Path()), err)
			}
		}
	})
	return func() {
		close(ended)
		storing.Wait()
		if f.record.cutShort.Load() {
			f.note("Keep leaves this run out, since Stop has cut its input short")
		}
		if err := s.store(f.record); err != nil {
			f.noteNotKept(filepath.Dir(entry.Path()), err)
		}
	}
}

// store does nothing unless the record has got further than the entry, to a round that it could go on from.
func (s *storer) store(r *Record) error {
	m := keep.Manifest{Replicas: r.recipe.placement.Layout.Replicas(), Files: map[string]int64{}}
	elements := map[string]*record.Elements{}
	if r == s.record && r.finished() {
		m.Rounds, m.Stop = r.Rounds(), r.stop
	} else {
		m.Rounds = s.resumableRound(r)
	}
	if m.Rounds <= s.entry.Rounds || s.record.cutShort.Load() {
		return nil
	}
	if output := r.keptOutput(m.Rounds); output != nil {
		elements[outputFile(m.Rounds)] = output
	}
	for i, d := range r.recipe.draws {
		elements[drawFile(i)] = d.elements.Load()
	}
	if s.inputVaries(r.recipe.plan) {
		elements[inputFile] = r.owner(0).checkpoint(inputKey)
	}
	err := s.write(r, &m, elements)
	if err != nil {
		s.entry.Tidy()
	}
	return err
}

// resumableRound is never the loop's last, whose items may be still to come.
func (s *storer) resumableRound(r *Record) int {
	round := r.Rounds()
	if r.stop == flow.StopCondition || round == r.max {
		round--
	}
	if r.loop.Feedback != nil && r.keptOutput(round) == nil {
		round = r.latestCheckpoint(round)
	}
	if round <= r.from {
		return 0
	}
	return round
}

func (s *storer) inputVaries(p *job.Plan) bool {
	nodes := behind(p, p.CopyOf(s.loop.Head), nil)
	return haveEffects(p, nodes) || isUnforeseeable(p, nodes)
}

func (s *storer) write(r *Record, m *keep.Manifest, elements map[string]*record.Elements) (err error) {
	if s.entry.Rounds > 0 {
		then, err := r.State(s.entry.Rounds)
		if err != nil || !s.last.IsValid() || len(record.Diff(s.last, then)) > 0 {
			return errors.New("this run has not the rounds that are kept there")
		}
	}
	for name, content := range elements {
		length, stored := s.entry.Files[name]
		switch {
		case stored:
		case content == nil && r == s.record:
			return errors.New("some of its input is not kept, and would not be the same again")
		case content == nil:
			return nil // it is still on its way
		default:
			length, err = s.entry.Append(name, func(write func([]byte) error) error {
				return content.Each(func(chunk flow.Chunk) error { return writeChunk(write, chunk) })
			})
		}
		if err != nil {
			return err
		}
		m.Files[name] = length
	}
	m.Files[statesFile], err = s.entry.Append(statesFile, func(write func([]byte) error) error {
		return r.writeRounds(write, s.entry.Rounds+1, m.Rounds)
	})
	if err != nil {
		return err
	}
	last, err := r.State(m.Rounds)
	if err == nil {
		err = s.entry.Commit(*m)
	}
	if err == nil {
		s.last = last
	}
	return err
}

func (r *Record) writeRounds(write func([]byte) error, first, last int) error {
	metrics := r.Metrics()
	column := batch.NewColumn(batch.TypeOf(r.StateType()))
	var payload []byte
	for round := first; round <= last; round++ {
		payload = binary.LittleEndian.AppendUint64(payload[:0], uint64(r.took(round)))
		payload = binary.LittleEndian.AppendUint64(payload, uint64(len(metrics)))
		for _, metric := range metrics {
			payload = binary.LittleEndian.AppendUint64(payload, math.Float64bits(metric.Values[round-1]))
		}
		column.Clear()
		err := r.readStates(&column, round, round)
		if err == nil {
			payload, err = column.Encode(payload, codec.Local)
		}
		if err := cmp.Or(err, write(payload)); err != nil {
			return err
		}
	}
	return nil
}
