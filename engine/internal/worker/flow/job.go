package flow

import (
	"context"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// A Host is what a job needs of the process that it runs in.
type Host struct {
	// Number is wire.Session in the session.
	Number int
	// Send passes a message to another host, and does not keep the payload.
	Send func(wire.Frame) error
	// Report passes news to the session. Calls do not overlap.
	Report func(Report)
	// Enter, if not nil, starts each goroutine that runs closures. Its result ends it.
	Enter func(context.Context) (leave func())
	// Stalled, if not nil, keeps the gate shut until Open. It is called
	// whenever no replica can go on, and must not block.
	Stalled func()
	// Shared says that other hosts may be at work while this one waits. Then
	// Stalled is called only when all of a gated replica's input has come.
	Shared bool
	// Files opens the job's input files. If it is nil, they are on this host's disk.
	Files files.Access
}

// A Job is one host's part of a job.
type Job struct {
	spec    *Spec
	program *Program
	host    Host

	names    codec.Types // for what its hosts send each other
	types    []*batch.Type
	shapes   []*batch.Shape // by node
	loops    []*loop
	replicas []*replica
	located  [][]*replica // by block and index; nil for those on other hosts
	outlets  map[address]*outlet
	locks    map[int]chan struct{}
	budget   state.Budget

	ctx      context.Context
	cancel   context.CancelFunc
	stopped  atomic.Bool
	open     atomic.Bool
	paused   atomic.Bool
	effects  atomic.Int32
	running  atomic.Int32 // replicas that are not waiting
	alive    atomic.Int32 // goroutines, and one more until Stop
	gone     chan struct{}
	sinks    atomic.Int32
	done     chan struct{}
	draining chan struct{} // closed by Drain
	drained  atomic.Bool

	reporter reporter
	failOnce sync.Once
}

// NewJob prepares a job. It can receive messages at once, and runs after Start.
func NewJob(spec *Spec, program *Program, host Host) (*Job, error) {
	j := &Job{
		spec: spec, program: program, host: host, names: codec.WithinJob{Types: program.Names},
		outlets: map[address]*outlet{}, locks: map[int]chan struct{}{},
		gone: make(chan struct{}), done: make(chan struct{}), draining: make(chan struct{}),
	}
	j.openBudget()
	j.open.Store(host.Stalled == nil)
	j.alive.Store(1)
	for _, t := range program.Types {
		j.types = append(j.types, batch.TypeOf(t).Among(program.Objects))
	}
	for i := range spec.Nodes {
		j.addNode(&spec.Nodes[i])
	}
	for i := range spec.Loops {
		l, err := newLoop(j, i)
		if err != nil {
			return nil, err
		}
		j.loops = append(j.loops, l)
	}
	for i := range spec.Blocks {
		j.addBlock(&spec.Blocks[i])
	}
	for _, r := range j.replicas {
		r.connectOutputs()
	}
	for _, r := range j.replicas {
		r.connectInputs()
	}
	return j, nil
}

func (j *Job) addNode(node *Node) {
	shape := &batch.Shape{Value: j.types[node.Value], Stamped: node.Stamped}
	if node.Key != None {
		shape.Key = j.types[node.Key]
	}
	if len(node.Kept) > 0 {
		shape.Narrowing = batch.NewNarrowing(shape.Value, node.Kept)
		shape.Value = shape.Narrowing.Narrow.Among(j.program.Objects)
	}
	j.shapes = append(j.shapes, shape)
	if node.Sink {
		j.sinks.Add(int32(len(j.spec.Blocks[node.Block].Places)))
	}
	for _, fn := range node.Funcs {
		if fn.Lock != None && j.locks[fn.Lock] == nil {
			j.locks[fn.Lock] = make(chan struct{}, 1)
		}
	}
}

func (j *Job) addBlock(block *Block) {
	var around []*loop
	for l := block.Loop; l != None; l = j.spec.Loops[l].Parent {
		around = append([]*loop{j.loops[l]}, around...)
	}
	replicas := make([]*replica, len(block.Places))
	for index, place := range block.Places {
		if place.Host == j.host.Number {
			replicas[index] = newReplica(j, block, index, around)
			j.replicas = append(j.replicas, replicas[index])
		}
		for _, l := range around {
			l.addReplica(place.Host, replicas[index])
		}
	}
	j.located = append(j.located, replicas)
}

// depth counts the loops around a node's output.
func (j *Job) depth(node *Node) int {
	depth := 0
	for l := j.spec.Blocks[node.Block].Loop; l != None; l = j.spec.Loops[l].Parent {
		depth++
	}
	if node.Exits {
		depth--
	}
	return depth
}

// Start sets the replicas going. Closures get a context that is derived from
// ctx, but only Stop ends the job.
func (j *Job) Start(ctx context.Context) {
	for _, l := range j.spec.Loops {
		state.CollectAfter(len(l.Init.Data))
	}
	j.ctx, j.cancel = context.WithCancel(ctx)
	j.running.Store(int32(len(j.replicas)))
	j.reporter.start(j)
	for _, r := range j.replicas {
		j.spawn(r.run)
	}
}

func (j *Job) spawn(run func()) {
	j.alive.Add(1)
	go func() {
		defer j.left()
		if j.host.Enter != nil {
			defer j.host.Enter(j.ctx)()
		}
		run()
	}()
}

func (j *Job) left() {
	if j.alive.Add(-1) == 0 {
		j.budget.Close()
		close(j.gone)
	}
}

// Open lets the gated blocks run.
func (j *Job) Open() {
	j.open.Store(true)
	for _, r := range j.replicas {
		r.wake()
	}
}

// Pause makes this host's replicas wait after their current batch, or lets them go on.
func (j *Job) Pause(paused bool) {
	j.running.Add(1) // the job has not stalled while some replicas are yet to be told
	defer j.idle()
	if j.paused.Swap(paused) != paused {
		for _, r := range j.replicas {
			r.alert()
		}
	}
}

// idle counts a replica that has begun to wait, or has left.
func (j *Job) idle() {
	if j.running.Add(-1) == 0 && !j.open.Load() && !j.paused.Load() && !j.host.Shared {
		j.host.Stalled()
	}
}

// Done is closed when the job's sinks have ended, which happens in the session.
func (j *Job) Done() <-chan struct{} { return j.done }

func (j *Job) sinkEnded() {
	if j.sinks.Add(-1) == 0 {
		close(j.done)
	}
}

// Stop ends a job that has started, and makes its last report. It waits at
// most for timeout: a closure that is blocked or compiled cannot be made to
// return. The channel is closed when the last goroutine has left.
func (j *Job) Stop(timeout time.Duration) (gone <-chan struct{}) {
	j.halt()
	j.left()
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	select {
	case <-j.gone:
	case <-timer.C:
	}
	j.reporter.finish()
	return j.gone
}

func (j *Job) halt() {
	j.stopped.Store(true)
	j.cancel()
	for _, r := range j.replicas {
		r.alert()
	}
}

// fail reports the job's first failure on this host, and halts the replicas.
func (j *Job) fail(failure Failure) {
	j.failOnce.Do(func() {
		if failure.Cause != nil && j.host.Number != wire.Session {
			failure.EncodedCause = codec.AppendCause(nil, failure.Cause, j.program.Names, j.program.Objects)
			failure.Cause = nil
		}
		if j.ctx.Err() == nil {
			j.reporter.fail(&failure)
		}
		j.halt()
	})
}

func (j *Job) abort(failure Failure) {
	j.fail(failure)
	runtime.Goexit()
}

// send is called by replicas only. The session learns of a broken connection by reading it.
func (j *Job) send(to int, kind wire.Kind, payload []byte) {
	if len(payload) > wire.MaxMessage {
		message := fmt.Sprintf("%d bytes are too many to send to another host at once; "+
			"if they are a batch, try a smaller BatchMode", len(payload))
		j.abort(Failure{Node: None, Message: message})
	}
	if j.host.Send(wire.Frame{Kind: kind, From: j.host.Number, To: to, Payload: payload}) != nil {
		<-j.ctx.Done()
		runtime.Goexit()
	}
}

// Receive takes a whole message from another host, and never waits for a replica.
func (j *Job) Receive(f wire.Frame) error {
	if f.Kind == wire.Drain {
		j.Drain()
		return nil
	}
	if f.Kind == wire.Memory {
		share, err := Decode[state.Share](f.Payload)
		j.SetMemory(share)
		return err
	}
	if f.Kind == wire.Decide {
		return j.receiveDecision(f.Payload)
	}
	at, flag, rest, ok := parseAddress(f.Payload)
	if ok && f.Kind == wire.Data && j.receiveData(at, flag, rest) {
		return nil
	}
	switch o := j.outlets[at]; {
	case ok && o != nil && f.Kind == wire.Credit:
		o.grant(flag)
	case ok && o != nil && f.Kind == wire.Refuse && flag == flagDemand:
		o.demand()
	case ok && o != nil && f.Kind == wire.Refuse:
		o.refuse()
	default:
		return fmt.Errorf("host %d sent a message of kind %d that fits no replica here", f.From, f.Kind)
	}
	return nil
}

func (j *Job) receiveData(at address, flag int, payload []byte) bool {
	if at.node >= len(j.spec.Nodes) {
		return false
	}
	delivered := false
	for index, r := range j.located[j.spec.Nodes[at.node].Block] {
		if r != nil && (at.receiver == index || at.receiver == everyReceiver) && r.hasSender(at.port, at.sender) {
			r.post(message{
				port: at.port, sender: at.sender, payload: payload, end: flag == flagEnd, stuck: flag == flagStuck,
			})
			delivered = true
		}
	}
	return delivered
}
