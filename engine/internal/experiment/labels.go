package experiment

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/record"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/common/reflection"
)

// A tag tells a run from others. Those that go on from it inherit it.
type tag struct {
	label string
	// param is what Sweep gave the loop, if anything.
	param reflect.Value
}

// Labelled is a record as users hold it. One record may be the result of several sweeps.
type Labelled struct {
	record *Record
	tag
}

// Labelled returns the record under its own label.
func (r *Record) Labelled() *Labelled { return &Labelled{r, r.tag} }

// Swept returns the record as the run for a parameter.
func (r *Record) Swept(param reflect.Value) *Labelled {
	return &Labelled{r, tag{flow.Show(param), copyParam(param)}}
}

// copyParam keeps later writes away from a record. A pointer stays itself, so that the caller can tell which it is.
func copyParam(param reflect.Value) reflect.Value {
	if !param.IsValid() || param.Kind() == reflect.Pointer {
		return reflection.Copy(param)
	}
	return flow.DeepCopy(param)
}

// Record returns nil for a value that was never set.
func (l *Labelled) Record() *Record {
	if l == nil {
		return nil
	}
	return l.record
}

// Param returns a copy, which is not valid unless the loop comes from a sweep.
func (l *Labelled) Param() reflect.Value { return copyParam(l.param) }

// History returns all of the record's rounds.
func (l *Labelled) History() (History, error) {
	if l.Record() == nil {
		return History{}, errors.New("this loop is nil or was never set")
	}
	h := l.record.History()
	h.Label = l.label
	return h, nil
}

// forkChanges lists how a fork that has just been planned differs from its parent, as in "rate = 0.01".
func (rec *Recorder) forkChanges() (changes []string) {
	parent := rec.parent
	_, changed := parent.recipe.splitWritten(parent.recipe.changes().all)
	bundle, err := capture.Capture(parent.session.Code(), rec.recipe.plan.Request())
	for _, part := range changed {
		if _, used := rec.recipe.left.all[part]; !used || err != nil {
			continue
		}
		const longest = 24
		_, name, _ := strings.Cut(part, " ")
		if value, ok := bundle.Variable(part); ok && len(flow.Show(value)) <= longest {
			changes = append(changes, name+" = "+flow.Show(value))
		} else {
			changes = append(changes, "another "+name)
		}
	}
	if len(changes) == 0 && rec.loop.Loop != parent.loop.Loop {
		changes = append(changes, "another body")
	}
	state, err := parent.State(rec.rounds.Done)
	if err != nil || len(record.Diff(state, rec.rounds.Init)) > 0 {
		changes = append(changes, "another state")
	}
	return changes
}

// likeness is equal for two records only if they ran the same code on the same values and input.
// It is empty if that cannot be told.
func (r *Record) likeness() string {
	for r.parent != nil && !r.differs {
		r = r.parent
	}
	if r.recipe == nil {
		return ""
	}
	digest, valid := r.recipe.plan.Digest()
	if !valid {
		return fmt.Sprint("record ", r.serial)
	}
	h := sha256.New()
	fmt.Fprintln(h, digest, r.from, r.recipe.placement.Layout.Replicas())
	if r.parent != nil {
		fmt.Fprintln(h, r.parent.likeness())
	}
	for _, n := range r.recipe.plan.Nodes {
		//nolint:staticcheck // as numbers, Params cannot run into the next field
		fmt.Fprintln(h, n.Label, n.Operator.Name(), n.Params, n.Versions)
	}
	for _, value := range r.recipe.plan.Request().Data {
		encoded, err := record.Encode(value)
		if err != nil {
			return fmt.Sprint("record ", r.serial)
		}
		h.Write(encoded)
	}
	return string(h.Sum(nil))
}
