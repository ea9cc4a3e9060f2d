package experiment

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// Continue returns the recorder for up to so many more rounds, with the record's captured values.
func (l *Labelled) Continue(rounds int) (*Recorder, error) {
	r := l.record
	if r.stop == flow.StopCondition && rounds > 0 {
		r.session.Note(fmt.Sprintf("the loop's condition stopped it after round %d, so Continue adds no round; "+
			"Fork goes on regardless", r.Rounds()))
		rounds = 0
	}
	next, err := r.continuation(rounds)
	next.tag = l.tag
	return next, err
}

func (r *Record) continuation(rounds int) (*Recorder, error) {
	state, err := r.stateBefore(r.Rounds() + 1)
	next := r.recorderFrom(r.Rounds(), state, rounds)
	next.recipe, next.tag = r.recipe, r.tag
	return next, err
}

func (r *Record) recorderFrom(round int, state reflect.Value, rounds int) *Recorder {
	next := NewRecorder(r.loop)
	next.parent = r
	next.rounds = plan.Rounds{Done: round, Init: state, Max: round + min(rounds, math.MaxInt-round)}
	return next
}

// Fork returns the recorder for a run from the end of a round, with the code and the captured values of this moment.
func (l *Labelled) Fork(round int, state reflect.Value, rounds int) (*Recorder, error) {
	r := l.record
	next := r.recorderFrom(round, state, rounds)
	next.loop, next.param = new(r.loop.Today()), l.param
	return next, r.session.serve(func(q *request) error {
		// Only the plan is wanted, and the real input may have to be computed.
		s := &segment{request: q, loop: next.loop, rounds: next.rounds, fills: true}
		s.input, s.draws = r.session.archive.NewElements(), r.recipe.drawsToday()
		if err := s.planOutputs(true); err != nil {
			return err
		}
		next.recipe = s.newRecipe()
		if len(next.loop.Loop.Lasting) > 0 && round > 0 { // each replica goes on with its own states
			next.recipe.placement = r.recipe.placement
		}
		next.recipe.left = next.recipe.fingerprintsNow()
		next.recipe.written = r.recipe.writtenVariables()
		changes := next.forkChanges()
		next.label = strings.Join(slices.Insert(changes, 0, fmt.Sprint("fork at ", round)), ", ")
		next.differs = len(changes) > 0 || r.session.Code() == nil
		// Closures that cannot leave the session have no other values than its own, so they cannot wait.
		if (len(next.recipe.bound) > 0 || s.plan.Pack() != nil) && rounds <= longLoop {
			_, err := next.ensure(q, false)
			return err
		}
		return nil
	})
}

// noteOlderCode says so if the recorder's rounds do not run what is on screen.
func (rec *Recorder) noteOlderCode(q *request) {
	if rec.recipe == nil {
		return
	}
	_, changed := rec.recipe.splitWritten(rec.recipe.changes().all)
	if rec.recipe != rec.parent.recipe {
		// Forks are made to differ in their values.
		changed = slices.DeleteFunc(changed, func(part string) bool { return strings.HasPrefix(part, "variable ") })
		if len(changed) > 0 {
			q.note("%s since Fork was called, and its rounds keep the older code", haveChanged(changed))
		}
	} else if len(changed) > 0 {
		q.note("%s since the loop ran, but Continue goes on as before; Fork takes up changes", haveChanged(changed))
	}
}
