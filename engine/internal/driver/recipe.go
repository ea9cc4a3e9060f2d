package driver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/files"
	"github.com/renoir-go/renoir/engine/internal/flow"
	"github.com/renoir-go/renoir/engine/internal/host"
	"github.com/renoir-go/renoir/engine/internal/native"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/remote"
	"github.com/renoir-go/renoir/engine/internal/schedule"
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

	mu       sync.Mutex
	compiled bool
	left     capture.Fingerprint // as the latest run with the session's own closures left it
}

// newRecipe must be called before the job runs.
func newRecipe(j *job) *recipe {
	r := &recipe{subject: "the loop's rounds", plan: j.plan, facts: j.bundle.Facts, placement: j.placement}
	r.runners = slices.Clone(j.runners)
	if r.obstacle = j.pack(); r.obstacle == nil {
		r.packed = j.packed.Packed
	}
	return r
}

// ran notes how a job has left the captured values, which its session-bound closures may have changed.
func (r *recipe) ran(j *job) {
	if j.recorded != nil {
		return
	}
	left := r.fingerprintNow(j.driver)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.left, r.compiled = left, r.compiled || j.stats != nil && j.stats.Mode == Native
}

func (r *recipe) fingerprintNow(d *Driver) capture.Fingerprint {
	bundle, err := capture.Capture(d.code, r.plan.Request())
	if err != nil {
		return capture.Fingerprint{"code": 0}
	}
	return bundle.Fingerprint()
}

// changes words what differs in the closures, or returns "".
func (r *recipe) changes(d *Driver) string {
	now := r.fingerprintNow(d)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch changed := now.Changed(r.left); len(changed) {
	case 0:
		return ""
	case 1:
		return "the " + changed[0] + " has changed"
	default:
		return "the " + strings.Join(changed, " and the ") + " have changed"
	}
}

// staleness says why a job that has just been prepared would not do what the recipe did, or returns "".
func (r *recipe) staleness(j *job) string {
	if changes := r.changes(j.driver); changes != "" {
		return changes
	}
	for original, now := range j.plan.Copies() {
		if then := r.plan.CopyOf(original); then != nil && original.Prepare != nil && !bytes.Equal(then.Params, now.Params) {
			return inputChange(then, now)
		}
	}
	if !slices.EqualFunc(r.layout, j.layout, func(a, b schedule.Slot) bool { return a.Cores == b.Cores }) {
		return fmt.Sprintf("the replicas have changed (%d then, %d now)", r.layout.Replicas(), j.layout.Replicas())
	}
	return ""
}

func inputChange(then, now *plan.Node) string {
	before, errBefore := flow.Decode[files.Input](then.Params)
	after, errAfter := flow.Decode[files.Input](now.Params)
	if errBefore != nil || errAfter != nil || then.Settled {
		return "its input from " + then.Label + " has changed"
	}
	for _, pair := range [][2][]files.File{{after.Files, before.Files}, {before.Files, after.Files}} {
		for _, file := range pair[0] {
			same := func(other files.File) bool { return bytes.Equal(flow.Encode(file), flow.Encode(other)) }
			if !slices.ContainsFunc(pair[1], same) {
				return "its input file " + file.Name + " has changed"
			}
		}
	}
	return "its input files have changed"
}

// prepareAsRecorded makes a source give what it gave to the recorded run, or fails.
func (r *recipe) prepareAsRecorded(ctx context.Context, original, n *plan.Node) error {
	then := r.plan.CopyOf(original)
	switch {
	case then != nil && then.Settled:
		*n = *then
		return nil
	case n.Effects && len(n.Inputs) == 0:
		return fmt.Errorf("%s cannot be run again: %s", r.subject, irreversible(n))
	}
	if err := plan.Prepare(ctx, original, n); err != nil {
		return err
	}
	if then != nil && original.Prepare != nil && !bytes.Equal(then.Params, n.Params) {
		return fmt.Errorf("%s cannot be run as they were, because %s", r.subject, inputChange(then, n))
	}
	return nil
}

// placementNow returns the recorded slots, with stand-ins for the peers that today's placement lacks.
func (r *recipe) placementNow(today placement) placement {
	p := r.placement
	p.runners = slices.Clone(p.runners)
	for slot := 1; slot < len(p.layout); slot++ {
		present := func(peer remote.Peer) bool { return peer.ID == p.peers[slot].ID }
		if !slices.ContainsFunc(today.peerList(), present) {
			p.lose(slot)
		}
	}
	return p
}

func (p *placement) peerList() (peers []remote.Peer) {
	for _, peer := range p.peers {
		peers = append(peers, peer)
	}
	return peers
}

// load gives a job its plan, to run with the recorded code and values.
// While those are the session's own, it is an ordinary job.
func (r *recipe) load(j *job, planned *plan.Job) (err error) {
	changes := r.changes(j.driver)
	if changes == "" {
		return j.load(planned)
	}
	refuse := func(why any) error {
		return fmt.Errorf("%s cannot be run as they were, because %s, and %v", r.subject, changes, why)
	}
	if r.packed == nil {
		return refuse(r.obstacle)
	}
	recorded, bundle := &recordedClosures{recipe: r}, &capture.Bundle{}
	for _, fn := range planned.Funcs {
		i := slices.Index(r.plan.Funcs, fn)
		if i < 0 {
			return refuse("a function that this needs was no part of that run")
		}
		if r.facts[i].Bound {
			return refuse("one of its functions runs in the session, where only today's values are")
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

// runRecorded keeps the closures out of the session's own host, which has only today's values.
func (j *job) runRecorded() error {
	if err := j.pack(); err != nil {
		return err
	}
	j.recorded.mu.Lock()
	compiled := j.recorded.compiled
	j.recorded.mu.Unlock()
	if _, err := native.Toolchain(); err == nil && (j.mode == Native || j.mode == Auto && compiled) {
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
