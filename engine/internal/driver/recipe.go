package driver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"reflect"
	"slices"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/build"
	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/schedule"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/host"
)

// A recipe is what a loop or a cache ran with: its code, captured values, sources and replicas.
// It tells whether the loop would still do the same, and lets its rounds run again as they did.
type recipe struct {
	// subject names what would run again, in the plural.
	subject string

	plan  *plan.Job
	facts []capture.Facts
	placement
	// packed is nil if the closures cannot leave the session, and obstacle says why.
	packed   *capture.Packed
	obstacle error

	// bound lists the session-bound closures, and unused those that only lead to a Tap.
	bound, unused []reflect.Value

	mu       sync.Mutex
	compiled bool
	// left is how the run has left the closures, and written names the variables that it changed itself.
	left    fingerprints
	written []string
	// survivors are the slots that were not lost during the run.
	survivors schedule.Layout
}

// newRecipe must be called before the job runs.
func newRecipe(j *job) *recipe {
	r := &recipe{subject: "the loop's rounds", plan: j.plan, facts: j.bundle.Facts, placement: j.placement}
	r.runners = slices.Clone(j.runners)
	if r.obstacle = j.pack(); r.obstacle == nil {
		r.packed = j.packed.Packed
	}
	for i, fn := range j.plan.Funcs {
		if r.facts[i].Bound {
			r.bound = append(r.bound, fn)
		}
	}
	r.left.bound = r.fingerprint(j.driver, r.bound)
	return r
}

// addUnused finds the closures on the way to a node that the run has no need of.
func (r *recipe) addUnused(n *plan.Node, seen map[*plan.Node]bool) {
	if n == nil || seen[n] || r.plan.CopyOf(n) != nil {
		return
	}
	seen[n], r.unused = true, append(r.unused, n.Funcs...)
	for _, in := range n.Inputs {
		r.addUnused(in.From, seen)
	}
	if n.Role == plan.After {
		r.addUnused(n.Serves.Leader, seen)
	}
}

// ran notes how the job has left the captured values, which its session-bound closures may have changed.
func (r *recipe) ran(j *job) {
	left := r.fingerprintsNow(j.driver)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.left, r.written = left, left.bound.Changed(r.left.bound)
	r.compiled = j.stats != nil && j.stats.Mode == Native
	for slot, runner := range j.runners {
		if runner == slot {
			r.survivors = append(r.survivors, j.layout[slot])
		}
	}
}

// runAgain runs a job that load has prepared. What that writes itself does not make the recipe stale.
func (r *recipe) runAgain(j *job) error {
	keepUp := len(r.bound) > 0 && len(r.changes(j.driver).all) == 0
	err := j.run()
	var left fingerprints
	if keepUp {
		left = r.fingerprintsNow(j.driver)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if keepUp {
		left.unused = r.left.unused
		r.left, r.written = left, append(r.written, left.bound.Changed(r.left.bound)...)
	}
	r.compiled = r.compiled || j.stats != nil && j.stats.Mode == Native
	return err
}

// prepareAsRecorded makes a source give what it gave to the recorded run, or fails.
func (r *recipe) prepareAsRecorded(ctx context.Context, original, n *plan.Node) error {
	then := r.plan.CopyOf(original)
	switch {
	case then != nil && then.Settled:
		*n = *then
		return nil
	case len(n.Inputs) == 0 && (n.Effects || n.Endless && slices.ContainsFunc(n.Funcs, r.isBound)):
		return fmt.Errorf("%s cannot be run again: %s", r.subject, irreversible(n))
	}
	if err := plan.Prepare(ctx, original, n); err != nil {
		return err
	}
	if change := r.inputChange(original, n); change != "" {
		return fmt.Errorf("%s cannot be run as they were, because %s", r.subject, change)
	}
	return nil
}

func (r *recipe) isBound(fn reflect.Value) bool { return slices.Contains(r.bound, fn) }

// placementNow returns the recorded slots, with stand-ins for the peers that today's placement lacks.
func (r *recipe) placementNow(today placement) placement {
	p := r.placement
	p.runners = slices.Clone(p.runners)
	present := map[string]bool{}
	for _, peer := range today.peers {
		present[peer.ID] = true
	}
	for slot := 1; slot < len(p.layout); slot++ {
		if !present[p.peers[slot].ID] {
			p.lose(slot)
		}
	}
	return p
}

// load gives a job its plan, to run with the recorded code and values.
// While those are the session's own, it is an ordinary job.
//
// A variable that the run writes has no one recorded value, so the job goes on with today's.
func (r *recipe) load(j *job, planned *plan.Job) (err error) {
	changed := r.changes(j.driver)
	own, others := r.splitWritten(changed.all)
	if slices.ContainsFunc(planned.Funcs, func(fn reflect.Value) bool { return slices.Contains(r.unused, fn) }) {
		others = slices.Compact(slices.Sorted(slices.Values(append(others, changed.unused...))))
	}
	defer func() {
		if err == nil && len(own) > 0 {
			j.bundle.Notes = append(j.bundle.Notes, haveChanged(own)+" since the loop wrote to it, and is taken as it is now")
		}
	}()
	if len(others) == 0 {
		return j.load(planned)
	}
	refuse := func(why string) error {
		return fmt.Errorf("%s cannot be run as they were, because %s, and %s", r.subject, haveChanged(others), why)
	}
	_, inSession := r.splitWritten(changed.bound)
	if slices.ContainsFunc(planned.Types, func(t reflect.Type) bool { return !slices.Contains(r.plan.Types, t) }) {
		return refuse("an operator that this needs was no part of that run")
	}
	if r.packed == nil {
		return refuse(r.obstacle.Error())
	}
	recorded, bundle := &recordedClosures{recipe: r}, &capture.Bundle{}
	for _, fn := range planned.Funcs {
		i := slices.Index(r.plan.Funcs, fn)
		if i < 0 {
			return refuse("an operator that this needs was no part of that run")
		}
		if r.facts[i].Bound && len(inSession) > 0 {
			return refuse("one of its functions runs in the session, where only today's values are; Fork goes on with those")
		}
		recorded.numbers, bundle.Facts = append(recorded.numbers, i), append(bundle.Facts, r.facts[i])
	}
	j.plan, j.bundle, j.packed, j.recorded = planned, bundle, nil, recorded
	j.schedule, err = schedule.New(planned, bundle.Facts, true)
	return err
}

// recordedClosures are those of a recipe, for a job whose plan is a part of the recipe's.
type recordedClosures struct {
	*recipe
	// numbers has the recipe's index for each of the job's closures.
	numbers []int
}

// renumbered returns nodes that refer to the recipe's closures.
func (c *recordedClosures) renumbered(nodes []flow.Node) []flow.Node {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		nodes[i].Funcs = slices.Clone(nodes[i].Funcs)
		for f, fn := range nodes[i].Funcs {
			nodes[i].Funcs[f].Index = c.numbers[fn.Index]
		}
	}
	return nodes
}

// runRecorded keeps all but the session-bound closures out of the session's own host, which has only today's values.
func (j *job) runRecorded() error {
	if err := j.pack(); err != nil {
		return err
	}
	j.recorded.mu.Lock()
	compiled := j.recorded.compiled
	j.recorded.mu.Unlock()
	if _, err := build.Toolchain(); err == nil && (j.mode == Native || j.mode == Auto && compiled) {
		return j.runNative()
	}
	near, far := net.Pipe()
	served := make(chan struct{})
	go func() {
		defer close(served)
		defer far.Close()
		_ = host.Serve(far, Interpreter(j.driver.code, j.driver.cells)) // the link reports a broken stream
	}()
	defer func() { <-served }()
	a, err := j.startEverywhere(newLink(near, func(cause error) error { return errors.Join(errors.New("the recorded functions stopped"), cause) }), false)
	if err != nil {
		return err
	}
	return a.finish(a.wait())
}

func (j *job) isRandom() bool {
	return slices.ContainsFunc(j.bundle.Facts, func(f capture.Facts) bool { return f.Nondeterministic })
}
