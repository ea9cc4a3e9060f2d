package driver

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/schedule"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// byUse holds something for all the closures that a recipe ran, for its session-bound ones, and for its unused ones.
type byUse[T any] struct{ all, bound, unused T }

type fingerprints = byUse[capture.Fingerprint]

func (r *recipe) fingerprintsNow(d *Driver) fingerprints {
	return fingerprints{r.fingerprint(d, r.plan.Funcs), r.fingerprint(d, r.bound), r.fingerprint(d, r.unused)}
}

func (r *recipe) fingerprint(d *Driver, funcs []reflect.Value) capture.Fingerprint {
	if len(funcs) == 0 {
		return nil
	}
	request := r.plan.Request()
	request.Funcs = funcs
	bundle, err := capture.Capture(d.code, request)
	if err != nil {
		return capture.Fingerprint{"code": 0}
	}
	return bundle.Fingerprint()
}

// changes names the variables, functions and constants that are not as the run left them.
func (r *recipe) changes(d *Driver) byUse[[]string] {
	now := r.fingerprintsNow(d)
	r.mu.Lock()
	defer r.mu.Unlock()
	return byUse[[]string]{now.all.Changed(r.left.all), now.bound.Changed(r.left.bound), now.unused.Changed(r.left.unused)}
}

func (r *recipe) splitWritten(parts []string) (written, others []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, part := range parts {
		if slices.Contains(r.written, part) {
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
	return "the " + strings.Join(parts, " and the ") + " have changed"
}

// staleness says why a job that has just been prepared would not do what the recipe did, or returns "".
func (r *recipe) staleness(j *job) string {
	if changed := r.changes(j.driver).all; len(changed) > 0 {
		return haveChanged(changed)
	}
	for original, now := range j.plan.Copies() {
		if change := r.inputChange(original, now); change != "" {
			return change
		}
	}
	// A loop that has outlived a peer is not run again for want of it.
	sameCores := func(a, b schedule.Slot) bool { return a.Cores == b.Cores }
	if !slices.EqualFunc(r.layout, j.layout, sameCores) && !slices.EqualFunc(r.survivors, j.layout, sameCores) {
		return fmt.Sprintf("the replicas have changed (%d then, %d now)", r.layout.Replicas(), j.layout.Replicas())
	}
	return ""
}

// inputChange says how a source that has just been prepared differs from the recorded one, or returns "".
func (r *recipe) inputChange(original, now *plan.Node) string {
	then := r.plan.CopyOf(original)
	if then == nil || original.Prepare == nil || bytes.Equal(then.Params, now.Params) {
		return ""
	}
	before, errBefore := flow.Decode[files.Input](then.Params)
	after, errAfter := flow.Decode[files.Input](now.Params)
	if errBefore != nil || errAfter != nil || then.Settled || len(before.Files) == 0 {
		return "its input from " + then.Label + " has changed"
	}
	// The rest of a File says how to read it, which depends on the peers too.
	for _, pair := range [][2][]files.File{{after.Files, before.Files}, {before.Files, after.Files}} {
		for i, file := range pair[0] {
			same := func(other files.File) bool {
				return file.Path == other.Path && file.Size == other.Size && file.Modified == other.Modified && file.Serial == other.Serial
			}
			if inPlace := i < len(pair[1]) && same(pair[1][i]); !inPlace && !slices.ContainsFunc(pair[1], same) {
				return "its input file " + file.Name + " has changed"
			}
		}
	}
	return ""
}
