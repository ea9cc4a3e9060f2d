package experiment

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/schedule"
)

// byUse holds something for all the closures that a recipe ran, for its session-bound ones, and for its unused ones.
type byUse[T any] struct{ all, bound, unused T }

type fingerprints = byUse[capture.Fingerprint]

func (r *recipe) fingerprintsNow() fingerprints {
	return fingerprints{r.fingerprint(r.plan.Funcs), r.fingerprint(r.bound), r.fingerprint(r.unused)}
}

func (r *recipe) fingerprint(funcs []reflect.Value) capture.Fingerprint {
	return r.session.fingerprint(r.plan.Job, funcs)
}

func (s *Session) fingerprint(nodes *plan.Job, funcs []reflect.Value) capture.Fingerprint {
	if len(funcs) == 0 {
		return nil
	}
	request := nodes.Request()
	request.Funcs = funcs
	bundle, err := capture.Capture(s.Code(), request)
	if err != nil {
		return capture.Fingerprint{"code": 0}
	}
	return bundle.Fingerprint()
}

// changes names the variables, functions and constants that are not as the run left them.
func (r *recipe) changes() byUse[[]string] {
	now := r.fingerprintsNow()
	r.mu.Lock()
	defer r.mu.Unlock()
	left := r.left
	return byUse[[]string]{now.all.Changed(left.all), now.bound.Changed(left.bound), now.unused.Changed(left.unused)}
}

func (r *recipe) writtenVariables() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.written)
}

func (r *recipe) splitWritten(parts []string) (written, others []string) {
	own := r.writtenVariables()
	for _, part := range parts {
		if slices.Contains(own, part) {
			written = append(written, part)
		} else {
			others = append(others, part)
		}
	}
	return written, others
}

func haveChanged(parts []string) string {
	if len(parts) == 1 {
		return "the " + parts[0] + " has changed"
	}
	last := len(parts) - 1
	return "the " + strings.Join(parts[:last], ", the ") + " and the " + parts[last] + " have changed"
}

// staleness says why nodes that have just been resolved would not do what the recipe did, or returns "".
func (r *recipe) staleness(nodes *plan.Job) string {
	if changed := r.changes().all; len(changed) > 0 {
		return haveChanged(changed)
	}
	for original, now := range nodes.Copies() {
		if change := inputChange(r.plan.CopyOf(original), now); change != "" {
			return change
		}
	}
	return ""
}

// otherReplicas is like staleness. A loop that has outlived a peer is not run again for want of it.
func (r *recipe) otherReplicas() string {
	then, now := r.placement.Layout, r.session.Place().Layout
	sameCores := func(a, b schedule.Slot) bool { return a.Cores == b.Cores }
	if !slices.EqualFunc(then, now, sameCores) && !slices.EqualFunc(r.survivors, now, sameCores) {
		return fmt.Sprintf("the replicas have changed (%d then, %d now)", then.Replicas(), now.Replicas())
	}
	return ""
}

// inputChange says how a source differs from the one that was recorded, if one was, or returns "".
func inputChange(then, now *plan.Node) string {
	if then == nil {
		return ""
	}
	for _, source := range []*plan.Node{now, then} {
		for _, input := range slices.Sorted(maps.Keys(source.Versions)) {
			if now.Versions[input] != then.Versions[input] {
				return "its " + input + " has changed"
			}
		}
	}
	return ""
}
