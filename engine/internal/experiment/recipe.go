package experiment

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/schedule"
)

// A recipe is what a loop or a cache ran with: its code, captured values, sources and replicas.
// It tells whether the loop would still do the same, and lets its rounds run again as they did.
type recipe struct {
	session *Session
	// subject names what would run again, in the plural.
	subject   string
	plan      *job.Plan
	placement job.Placement
	// bound lists the session-bound closures, and unused those that only lead to a Tap.
	bound, unused []reflect.Value

	// draws are the streams from outside the loop that are kept, since they would not be the same again.
	draws []*draw

	mu sync.Mutex
	// left is how the run has left the closures, and written names the variables that it changed itself.
	left    fingerprints
	written []string
	// survivors are the slots that were not lost during the run.
	survivors schedule.Layout
}

// newRecipe must be called before the plan runs.
func (s *Session) newRecipe(subject string, p *job.Plan) *recipe {
	_ = p.Pack() // Part reports a failure
	p.ShareValues()
	r := &recipe{session: s, subject: subject, plan: p, placement: s.Place()}
	for i, fn := range p.Funcs {
		if p.Facts[i].Bound {
			r.bound = append(r.bound, fn)
		}
	}
	r.left.bound = r.fingerprint(r.bound)
	return r
}

// addUnused finds the closures on the way to a node that the run has no need of.
func (r *recipe) addUnused(n *plan.Node, seen map[*plan.Node]bool) {
	if n == nil || seen[n] || r.plan.CopyOf(n) != nil {
		return
	}
	seen[n] = true
	r.unused = append(r.unused, n.Funcs...)
	for _, before := range n.Upstream() {
		r.addUnused(before, seen)
	}
}

// runFirst also notes how the job has left the captured values, which its session-bound closures may have changed.
func (r *recipe) runFirst(q *request, p *job.Plan, options job.Options) error {
	options.Placement = &r.placement
	j, err := q.run(p, options)
	left := r.left
	if !q.detached {
		left = r.fingerprintsNow()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.written = left.bound.Changed(r.left.bound)
	r.left, r.survivors = left, j.Survivors()
	return err
}

// runAgain runs what planFor has returned. What that writes itself does not make the recipe stale.
func (r *recipe) runAgain(q *request, p *job.Plan, options job.Options) error {
	keepUp := len(r.bound) > 0 && !q.detached && len(r.changes().all) == 0
	options.Placement = &r.placement
	_, err := q.run(p, options)
	if keepUp {
		left := r.fingerprintsNow()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.written = append(r.written, left.bound.Changed(r.left.bound)...)
		r.left.all, r.left.bound = left.all, left.bound
	}
	return err
}

// resolve makes a source give what it gave to the recorded run, or fails.
func (r *recipe) resolve(q *request, n *plan.Node) (*plan.Node, error) {
	then := r.plan.CopyOf(n)
	_, isCache := n.Result.(*cache)
	switch {
	case then != nil && n.Result != nil && !isCache: // it reads a record, which never changes
		return then, nil
	case len(n.Inputs) == 0 && (n.Effects || n.Endless && slices.ContainsFunc(n.Funcs, r.isBound)):
		return nil, fmt.Errorf("%s cannot be run again: %s cannot give its elements a second time", r.subject, n.Label)
	}
	now, err := q.resolve(n)
	if err != nil {
		return nil, err
	}
	if change := inputChange(then, now); change != "" {
		return nil, fmt.Errorf("%s cannot be run as they were, because %s", r.subject, change)
	}
	return now, nil
}

func (r *recipe) isBound(fn reflect.Value) bool  { return slices.Contains(r.bound, fn) }
func (r *recipe) isUnused(fn reflect.Value) bool { return slices.Contains(r.unused, fn) }

// planFor returns a plan that runs some of the recipe's nodes with the recorded code and values.
//
// A variable that the run writes has no one recorded value, so the job goes on with today's.
func (r *recipe) planFor(nodes *plan.Job) (*job.Plan, error) {
	changed := r.changes()
	own, others := r.splitWritten(changed.all)
	if slices.ContainsFunc(nodes.Funcs, r.isUnused) {
		others = slices.Compact(slices.Sorted(slices.Values(append(others, changed.unused...))))
	}
	_, inSession := r.splitWritten(changed.bound)
	refuse := func(why any) error {
		return fmt.Errorf("%s cannot be run as they were, because %s, and %v", r.subject, haveChanged(others), why)
	}

	p, err := r.plan.Part(nodes)
	switch {
	case err != nil && len(others) > 0:
		return nil, refuse(err)
	case err != nil:
		p, err = r.session.NewPlan(nodes)
	case len(others) > 0 && len(inSession) > 0 && slices.ContainsFunc(nodes.Funcs, r.isBound):
		return nil, refuse("one of its functions runs in the session, where only today's values are")
	default:
		p.Detached = len(others) > 0
	}
	if err == nil && len(own) > 0 {
		p.Notes = append(p.Notes, haveChanged(own)+" since the loop wrote to it, and is taken as it is now")
	}
	return p, err
}
