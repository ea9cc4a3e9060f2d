package experiment

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/keep"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/common/english"
)

// LoopNodes are the parts of a loop's plan that its record needs.
type LoopNodes struct {
	Loop *plan.Loop
	// Items is the output of the last round.
	Items *plan.Node
	// Head takes the loop's input. Without it, rounds cannot be run again.
	Head *plan.Node
	// Feedback shelves each round's output for the next. It is nil if every round takes the input.
	Feedback *plan.Node
	// KeepIn is the folder that the record lives in, or empty.
	KeepIn string
	// Today returns the loop as its body would build it now, which is the same one unless that has changed.
	Today func() LoopNodes
}

// A Recorder runs a loop that is in no other, as a job of its own, whenever its latest record will not do.
type Recorder struct {
	loop *LoopNodes
	// parent is the record that it goes on from, if any.
	parent *Record
	rounds plan.Rounds
	// recipe, if it has a parent, has the code and the values to run with. It never runs again for others.
	recipe *recipe
	tag
	differs bool // see Record

	turn   chan struct{}
	latest *Record
	// entry is the loop's place in its folder, during a turn. keptRun is that of its manifest.
	entry   *keep.Entry
	keptRun string
}

var records atomic.Int64

// NewRecorder returns the recorder for a new loop.
func NewRecorder(loop *LoopNodes) *Recorder {
	return &Recorder{loop: loop, rounds: loop.Loop.Rounds, turn: make(chan struct{}, 1)}
}

func interruption(ctx context.Context) error {
	if ctx.Err() != nil {
		return job.ErrInterrupted
	}
	return nil
}

// Record returns a finished record, and runs the loop if need be.
// With an error it returns the rounds up to there, or nil.
func (s *Session) Record(recorder *Recorder) (r *Record, err error) {
	err = s.serve(func(q *request) (err error) {
		r, err = recorder.ensure(q, false)
		return err
	})
	return r, err
}

// ensure is Record within a request. wantItems is a hint that the request will ask for them.
func (rec *Recorder) ensure(q *request, wantItems bool) (*Record, error) {
	if known := q.records[rec]; known != nil {
		return known, nil
	}
	// The loop's closures inherit its context. If one of them has made the request, that would wait for ever.
	if q.ctx.Value(rec) != nil {
		return nil, fmt.Errorf("the %s's own functions cannot use its states or items: those come when it has ended",
			rec.loop.Loop.Label)
	}
	outer := q.ctx
	q.ctx = context.WithValue(outer, rec, true)
	defer func() { q.ctx = outer }()
	if err := rec.takeTurn(q); err != nil {
		return nil, err
	}
	postponed := false
	defer func() {
		if !postponed {
			rec.endTurn()
		}
	}()

	rec.noteOlderCode(q)
	f, err := rec.nextFill(q, wantItems || q.background != nil)
	if err != nil {
		return nil, err
	}
	r := rec.latest
	switch {
	case f == nil:
		q.session.noteOnceInCell(reuseNote(r))
	case q.background != nil && f.runsRounds():
		r, err = f.record, q.background.postpone(rec, f)
		postponed = err == nil
	default:
		r, err = f.record, rec.run(f)
	}
	if err == nil {
		q.records[rec] = r
	}
	if q.background != nil && !postponed {
		q.background.reuse(r)
	}
	return r, err
}

func (rec *Recorder) takeTurn(q *request) error {
	const longWait = time.Second
	for noted := time.After(longWait); ; {
		select {
		case rec.turn <- struct{}{}:
			return nil
		case <-noted:
			q.note("waiting for the %s, which another job is running; a background job's Loop() has the rounds so far",
				rec.loop.Loop.Label)
		case <-q.ctx.Done():
			return job.ErrInterrupted
		}
	}
}

func (rec *Recorder) endTurn() {
	if rec.entry != nil {
		rec.entry.Close()
		rec.entry, rec.keptRun = nil, rec.entry.Run
	}
	<-rec.turn
}

// run needs the recorder's turn.
func (rec *Recorder) run(f *fill) error {
	rec.latest = f.record
	finish := func() {}
	if rec.entry != nil && rec.entry.Stop == "" {
		finish = f.keepStoring(rec.entry)
	}
	err := f.run()
	finish()
	closing := f.detached && f.ctx.Err() != nil
	if err != nil && f.record.Rounds() > 0 && !closing {
		f.observer().Note(adviceAfter(f.record))
	}
	return err
}

// nextFill returns nil if the latest record will do.
func (rec *Recorder) nextFill(q *request, wantItems bool) (_ *fill, err error) {
	last, earlier, why := rec.lastRoundFor(q), rec.latest, ""
	if earlier != nil && earlier.session == q.session {
		why, err = rec.whyNot(q, earlier)
	}
	if err != nil {
		return nil, err
	}
	if why != "" || earlier != nil && earlier.session != q.session {
		earlier = nil
	}
	if rec.loop.KeepIn != "" && rec.parent == nil && !earlier.reaches(last) {
		kept, err := rec.openKept(q)
		if err != nil {
			return nil, err
		}
		if kept != nil && (earlier == nil || kept.Rounds() > earlier.Rounds()) {
			earlier, rec.latest = kept, kept
			q.session.beginFilling(q.ctx, kept)()
		}
	}
	switch {
	case earlier == nil:
	case earlier.reaches(last):
		return nil, nil
	case earlier.Runnable() != nil || earlier.Rounds() == rec.rounds.Done:
		why = earlier.pause
	default:
		f, err := rec.resume(q, last, wantItems)
		if err == nil || q.ctx.Err() != nil {
			return f, err
		}
		why = fmt.Sprintf("%s, and it cannot go on from there (%v)", earlier.pause, err)
	}
	if why != "" {
		q.note("running the %s again, because %s", rec.loop.Loop.Label, why)
	}
	return rec.newFill(q, last, wantItems)
}

// reaches reports whether there is a record, with all the rounds up to one that the loop would run.
func (r *Record) reaches(round int) bool { return r != nil && (r.finished() || r.Rounds() >= round) }

// resume returns the fill that goes on from the latest record's rounds.
func (rec *Recorder) resume(q *request, last int, wantItems bool) (*fill, error) {
	earlier := rec.latest
	rest, err := earlier.continuation(rec.rounds.Max - earlier.Rounds())
	if err != nil {
		return nil, err
	}
	f, err := rest.newFill(q, last, wantItems)
	if err != nil {
		return nil, err
	}
	f.record.resumes = true
	q.note("going on with the %s after round %d; %s", rec.loop.Loop.Label, f.rounds.Done, earlier.pause)
	return f, nil
}

// whyNot says why an earlier record's rounds are of no use, or returns "".
func (rec *Recorder) whyNot(q *request, earlier *Record) (string, error) {
	switch {
	case !earlier.finished() && earlier.pause == "":
		return "its last run failed", nil
	case rec.recipe != nil:
		return "", nil
	}
	s := &segment{request: q, loop: rec.loop, rounds: rec.rounds, fills: true}
	nodes, err := s.nodes()
	if err != nil {
		return "", err
	}
	if change := earlier.recipe.staleness(nodes); change != "" || rec.loop.KeepIn != "" {
		return change, nil
	}
	return earlier.recipe.otherReplicas(), nil
}

func reuseNote(r *Record) string {
	rounds := english.PlainPlural(r.Rounds(), "round")
	note := fmt.Sprintf("reusing the record of the %s (%s)", r.loop.Loop.Label, rounds)
	if r.keptIn != "" {
		return note + ", which is kept in " + r.keptIn
	}
	if r.cutShort.Load() {
		return note + ", which had only the input that came before Stop: run its cell again for the rest"
	}
	facts := r.recipe.plan.Facts
	if call := cmp.Or(firstCall(facts, reads), firstCall(facts, varies)); call != "" {
		note += "; its functions use " + call + ", which may give something else today: run its cell again for that"
	}
	for _, n := range r.recipe.plan.Nodes {
		if n.Unversioned {
			return note + fmt.Sprintf("; %s may give other rows today: run the loop's cell again for those", n.Label)
		}
	}
	return note
}

func adviceAfter(r *Record) string {
	kept := "renoir.LastLoop() has the " + english.PlainPlural(r.Rounds(), "round") + " that finished"
	switch {
	case r.Runnable() != nil:
		return kept
	case r.pause != "":
		return kept + "; using its states again goes on from there, and so does renoir.LastLoop().Continue(n)"
	}
	return kept + "; look into them with State, Items and Diff, or Fork from one"
}

// longLoop is the most rounds that a loop runs for a Limit that needs fewer. A shorter
// one runs to its end, so that the rest of its states and its items come from the same run.
const longLoop = 1000

// lastRoundFor returns the last round that a request may need.
func (rec *Recorder) lastRoundFor(q *request) int {
	if q.limit != nil && RecorderOf(q.limit.Inputs[0].From) == rec && rec.rounds.Max-rec.rounds.Done > longLoop {
		if limit, err := flow.Decode[int](q.limit.Params); err == nil {
			return min(rec.rounds.Max, max(limit, rec.rounds.Done+1))
		}
	}
	return rec.rounds.Max
}

// limitOfStates returns the Limit on a loop's states from which a job has all its elements, or nil.
func limitOfStates(roots []*plan.Node) *plan.Node {
	if len(roots) != 1 {
		return nil
	}
	for n := roots[0]; len(n.Inputs) == 1; n = n.Inputs[0].From {
		if RecorderOf(n.Inputs[0].From) != nil {
			if n.Operator != op.Limit || n.Label == viewLabel {
				break
			}
			return n
		}
	}
	return nil
}
