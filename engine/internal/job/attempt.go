package job

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/renoir-go/renoir/engine/internal/memory"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/schedule"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/relay"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/host"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// An attempt is one deployment of a job.
type attempt struct {
	job   *Job
	mode  Mode
	spec  *flow.Spec
	local *flow.Job
	links []*link // to host 1, 2...
	// objects is the session's side of the captured memory.
	objects *codec.Objects

	inputs      relay.Inputs
	leaveBudget []func()

	failed      chan error
	stalled     chan struct{}
	ignoreDrain func() bool
	alteredHere func() []int

	mu       sync.Mutex
	onTrial  bool     // then what it has to say is held back
	held     []func() // for the audience
	heldSize int
	sources  map[int][]flow.SourceProgress // by host
	tallies  []flow.Tally
	replicas []flow.ReplicaStats
	altered  []int // of the variables that are lent to packages
}

// start deploys the job on the session's host and on the far ends of links, which it takes over.
// An attempt on trial does nothing that could be seen or could not be undone, until it is confirmed.
func (j *Job) start(layout schedule.Layout, links []*link, trial bool) (_ *attempt, err error) {
	a := &attempt{
		job: j, mode: Interpret, links: links, onTrial: trial, inputs: j.inputFiles(),
		failed: make(chan error, 1), stalled: make(chan struct{}, 1), sources: map[int][]flow.SourceProgress{},
	}
	defer func() {
		if err != nil {
			for _, l := range links {
				l.close()
			}
		}
	}()
	a.spec, err = j.plan.Schedule.Spec(schedule.Settings{
		Layout: layout, Batching: j.tuning.Batching, Limits: j.tuning.Limits,
		Gate: trial, ReportRounds: j.audience.wantsRounds(),
	})
	if err != nil {
		return nil, err
	}
	for id, n := range j.plan.Nodes {
		// A loop's rounds count only if they have had all of its input.
		isSource := len(n.Inputs) == 0 && n.Serves == nil
		a.spec.Nodes[id].Drains = isSource && !n.Recorded && (j.plan.Running == 0 || n.Endless)
	}
	a.spec.Store = j.runner.store.Latest()
	if !j.HasPeers() {
		a.spec.Limits.Window = 0
	}
	program := j.sessionProgram()
	a.objects = program.Objects
	a.local, err = flow.NewJob(a.spec, program, a.sessionHost(trial))
	if err != nil {
		return nil, err
	}
	for i, l := range links {
		if l.compiled {
			a.mode = Native
		}
		go l.serve(a, i+1)
	}
	a.watchLent()
	a.joinBudget()
	a.deploy()
	a.local.Start(j.ctx)
	a.ignoreDrain = context.AfterFunc(j.options.Drain, a.drain)
	return a, nil
}

func (a *attempt) drain() {
	a.local.Drain()
	for i, l := range a.links {
		_ = l.out.Send(wire.Frame{Kind: wire.Drain, To: i + 1}) // the link's reader reports it if it is broken
	}
}

// joinBudget gives shares to the attempt's hosts on this machine. Each peer has a budget of its own.
func (a *attempt) joinBudget() {
	pool, weight := a.job.runner.memory, memory.Whole
	for i, l := range a.links {
		if l.remote == nil {
			weight = memory.Minor
			tell := func(share state.Share) { _ = l.out.Send(flow.MemoryFrame(i+1, share)) }
			a.leaveBudget = append(a.leaveBudget, pool.Join(memory.Whole-memory.Minor, tell))
		}
	}
	a.leaveBudget = append(a.leaveBudget, pool.Join(weight, a.local.SetMemory))
}

func (j *Job) sessionProgram() *flow.Program {
	program := &flow.Program{
		Types: j.plan.Types, Funcs: j.plan.sessionFuncs(), Names: codec.Local, Objects: j.plan.objects(),
	}
	for _, n := range j.plan.Nodes {
		constructor := n.Local
		if constructor == nil {
			constructor = op.Interpreted(n.Operator.Name())
		}
		program.Operators = append(program.Operators, constructor)
	}
	for _, l := range j.plan.Loops {
		state := l.State
		if j.plan.ownsStates() {
			state = reflect.New(state.Type().Elem())
		}
		program.States = append(program.States, state)
	}
	return program
}

func (a *attempt) sessionHost(gated bool) flow.Host {
	h := flow.Host{
		Number: wire.Session,
		Files:  relay.InSession{Disk: files.Disk{Context: a.job.ctx}, Inputs: a.inputs},
		Send:   func(f wire.Frame) error { return a.links[f.To-1].out.Send(f) },
		Report: func(report flow.Report) { a.receiveReport(wire.Session, report) },
	}
	if cells := a.job.runner.cells; cells != nil {
		h.Enter = host.Entering(cells.Enter, func(lines []byte) { a.receivePrint("", lines) })
	}
	if gated && a.job.plan.Schedule.HasEffects() {
		h.Stalled, h.Shared = func() { signal(a.stalled, struct{}{}) }, len(a.links) > 0
	}
	return h
}

// signal leaves a value in a channel that has room for one, unless one is there.
func signal[T any](ch chan T, value T) {
	select {
	case ch <- value:
	default:
	}
}

func (a *attempt) fail(err error) { signal(a.failed, err) }

const progressEvery = 100 * time.Millisecond

// wait returns the attempt's outcome, and leaves it to be finished.
func (a *attempt) wait() error {
	ticker := time.NewTicker(progressEvery)
	defer ticker.Stop()
	endless := slices.ContainsFunc(a.job.plan.Nodes, func(n *plan.Node) bool { return n.Endless })
	var tallies tallySchedule
	for {
		select {
		case <-a.local.Done():
			return nil
		case err := <-a.failed:
			return err
		case <-a.job.ctx.Done():
			return ErrInterrupted
		case now := <-ticker.C:
			a.job.audience.progress(a.progress())
			if endless && tallies.due(a.kindsOfTally(), now) {
				a.noteTallies()
			}
		}
	}
}

// stop ends the attempt on every host, and waits for their last reports.
func (a *attempt) stop() {
	a.ignoreDrain()
	var stopping sync.WaitGroup
	for i, l := range a.links {
		stopping.Go(func() { l.stop(a.job.ctx, i+1) })
	}
	a.local.Stop(host.StopTimeout)
	stopping.Wait()
	for _, leave := range a.leaveBudget {
		leave()
	}
}

// finish stops the attempt that has decided the job's outcome, and passes that on.
func (a *attempt) finish(outcome error) error {
	if outcome == nil && a.job.ctx.Err() != nil { // closures that were interrupted may have returned early
		outcome = ErrInterrupted
	}
	a.settleLoss(outcome)
	a.stop()
	a.release()
	if _, again := errors.AsType[*lostPeer](outcome); again {
		return outcome
	}
	if outcome == nil {
		a.noteMissingReports()
		outcome = a.checkLent()
	}
	a.noteTallies()
	a.job.stats = a.stats()
	return outcome
}

// confirm ends the attempt's trial: it is the one that counts.
func (a *attempt) confirm() {
	a.release()
	a.local.Open()
}
