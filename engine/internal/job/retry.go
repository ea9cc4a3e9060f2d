package job

import (
	"errors"
	"fmt"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/remote"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// A job that loses a peer starts again on the hosts that remain: whole, or a loop from its last checkpoint.
//
// Nothing of the broken attempt is kept, so no element can be lost or counted
// twice: sinks hold their results aside until the job has succeeded, and every
// host gets the captured values as they were packed for the first attempt. The
// slots stay as they were, so each replica has its old index, count and share.
// The audience drops the rounds and lines that it has shown before.
//
// What cannot be dropped is an effect. In the session, flow knows whether an
// operator with effects has got to work. On other hosts it must be assumed,
// from the moment of the deployment: the lost one can no longer say.

// ErrNoRetry is in the failure of a job that has lost a peer.
var ErrNoRetry = errors.New("the job cannot safely run again")

// A lostPeer ends an attempt.
type lostPeer struct {
	slot  int
	cause error
	// effect is an operator that has done, or may have done, what cannot be undone.
	effect *plan.Node
}

func (e *lostPeer) Error() string { return e.cause.Error() }

// runDespiteLosses makes attempts until one ends for another reason than a lost peer.
func (j *Job) runDespiteLosses() error {
	for {
		err := j.runInMode()
		lost, ok := errors.AsType[*lostPeer](err)
		if !ok || j.ctx.Err() != nil {
			return err
		}
		peer := j.peers[lost.slot]
		loss := fmt.Sprintf("lost peer %s (%s)", peer.Name, remote.Reason(lost.cause))
		j.lose(lost.slot)
		checkpoints := j.options.Checkpoints
		if n := lost.effect; n != nil && (checkpoints == nil || !checkpoints.PastEffects()) {
			return plan.ErrorAt(n.At, "%s, and %w: %s", loss, ErrNoRetry, j.plan.Irreversible(n))
		}
		if !j.audience.startAgain() {
			return fmt.Errorf("%s, and %w: it has printed too much to leave that out", loss, ErrNoRetry)
		}
		defer j.runner.shun(peer)()
		j.client.Drop(peer)
		if err := j.prepareRetry(loss); err != nil {
			return err
		}
	}
}

// prepareRetry lets a loop go on from its last checkpoint, says what the job will do, and mends its sources.
func (j *Job) prepareRetry(loss string) error {
	what := "running the job again"
	if j.options.Checkpoints != nil {
		rest, round, err := j.options.Checkpoints.Resume()
		if err != nil {
			return err
		}
		j.plan = rest
		if round > 0 {
			j.audience.resume()
			what = fmt.Sprintf("going on from the checkpoint after round %d", round)
		}
	}
	j.audience.note(loss + "; " + what + " on the hosts that remain")
	if j.options.Repair == nil {
		return nil
	}
	return j.options.Repair(j.plan)
}

// Irreversible says why one of the plan's nodes, which has effects, must not run twice.
func (p *Plan) Irreversible(n *plan.Node) string {
	why := n.Label + " may already have had effects"
	if len(n.Inputs) == 0 {
		why = n.Label + " cannot give its elements a second time"
	}
	for _, facts := range p.Schedule.FactsOf(n) {
		if facts.Cause != "" {
			return why + ", since " + facts.Cause
		}
	}
	return why
}

// settleLoss is called before an attempt stops. If that is for a lost peer, it finds out whether the job may run again.
func (a *attempt) settleLoss(outcome error) {
	lost, ok := errors.AsType[*lostPeer](outcome)
	if !ok {
		return
	}
	for _, l := range a.links {
		if l.peer == a.job.peers[lost.slot].Name {
			_ = l.stream.Close() // no last report is to be waited for
		}
	}
	untouched := a.local.ForbidEffects()
	elsewhere := func(p flow.Place) bool { return p.Host != wire.Session }
	for id, node := range a.spec.Nodes {
		if node.Effects && (!untouched || slices.ContainsFunc(a.spec.Blocks[node.Block].Places, elsewhere)) {
			lost.effect = a.job.plan.Nodes[id]
			return
		}
	}
}

// noteMissingReports is called when an attempt has succeeded. Its results have all arrived, but perhaps not its prints.
func (a *attempt) noteMissingReports() {
	for _, l := range a.links {
		who := "the job process"
		if l.peer != "" {
			who = "peer " + l.peer
		}
		if !l.complete {
			a.job.audience.note(who + " did not answer as the job ended: " +
				"the result is whole, but its last prints, notes and statistics are missing")
		}
	}
}
