package flow

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A replica runs one block on one goroutine.
type replica struct {
	job   *Job
	block *Block
	index int

	stages  []*Context // the block's nodes, the head first
	senders []*sender
	ports   []*port
	active  *Context // the stage whose code is running
	port    int      // the head's input that is being delivered
	sender  int      // and who sent it, if the port takes senders in order
	mark    int64    // the watermark that the head has had

	loops     []*loop      // around the block, from the outermost
	rounds    []int        // by loop
	decisions []int64      // that it has seen, by loop
	turns     atomic.Int64 // rounds that it has ended, if its block goes in turn
	entered   int          // loops that it is in at the moment

	mu           sync.Mutex
	inbox, spare []message
	left         bool
	mail         atomic.Bool

	state     atomic.Int32
	wakeup    chan struct{}
	attention atomic.Bool // attend has something to do
	alarm     atomic.Bool // the head has asked to be called
	flushDue  atomic.Bool
	flushing  *time.Timer // runs while senders hold elements back
	stall     stallTimer
	ended     bool // it has left by the front door

	in, out, done, total atomic.Int64
	started              time.Time
	waited               time.Duration
	busy                 atomic.Int64
}

// The states of a replica's goroutine.
const (
	working int32 = iota
	parked
	woken // since it last looked
)

func newReplica(j *Job, block *Block, index int, loops []*loop) *replica {
	r := &replica{
		job: j, block: block, index: index, wakeup: make(chan struct{}, 1),
		loops: loops, rounds: make([]int, len(loops)), decisions: make([]int64, len(loops)),
	}
	r.total.Store(-1)
	for _, id := range block.Nodes {
		r.stages = append(r.stages, &Context{At: None, job: j, replica: r, id: id, node: &j.spec.Nodes[id], pace: 1})
	}
	return r
}

func (r *replica) head() *Context { return r.stages[0] }

// isSource reports whether the replica brings elements into the job.
func (r *replica) isSource() bool { return len(r.ports) == 0 && r.head().node.Serves == None }

func (r *replica) run() {
	r.started, r.active = time.Now(), r.head()
	defer r.leave()
	defer r.catch()
	for _, c := range r.stages {
		r.active = c
		c.checkEmitters()
		c.operator = r.job.program.Operators[c.id](c)
	}
	if r.block.Gated && len(r.ports) == 0 {
		r.await(r.job.open.Load)
	}
	r.runLoops(0)
	r.ended = true
}

// catch turns a panic, or a Goexit that the engine did not ask for, into the job's failure.
func (r *replica) catch() {
	if value := recover(); value != nil {
		defer r.catch() // what is salvaged may panic in a later stage
		r.fail(r.active, r.active.failure("").withPanic(value))
	} else if !r.ended && r.job.ctx.Err() == nil {
		r.job.fail(r.active.failure("its function called runtime.Goexit"))
	}
}

func (r *replica) leave() {
	r.busy.Store(int64(time.Since(r.started) - r.waited))
	if r.flushing != nil {
		r.flushing.Stop()
	}
	r.stall.stop()
	r.mu.Lock()
	r.left, r.inbox = true, nil
	r.mu.Unlock()
	for _, c := range r.stages {
		c.close()
	}
	r.endTurns(allTurns)
	r.job.idle()
}

// runLoops runs the block for one round of the loop at the given depth, where the job is depth 0.
func (r *replica) runLoops(depth int) {
	if depth == len(r.loops) {
		r.runRound()
		return
	}
	l := r.loops[depth]
	decided := func() bool { return l.decisions.Load() > r.decisions[depth] }
	r.rounds[depth], r.entered = l.spec.Done, depth+1
	for more := true; more; more = l.more.Load() {
		r.rounds[depth]++
		r.runLoops(depth + 1)
		r.await(decided)
		r.decisions[depth]++
	}
	if depth+1 == len(r.loops) {
		for _, c := range r.stages {
			c.leaveLoop()
		}
	}
	for _, p := range r.ports {
		if p.depth == depth {
			p.forget()
		}
	}
	r.entered = depth
}

func (r *replica) runRound() {
	for i := len(r.stages) - 1; i >= 0; i-- {
		r.stages[i].call(r.stages[i].operator.Begin)
	}
	if len(r.ports) == 0 && r.block.InTurn {
		r.await(r.hasTurn)
	}
	head := r.head()
	if head.operator.Run != nil {
		head.beforeEffect()
	}
	head.call(head.operator.Run)
	if len(r.ports) > 0 {
		r.receiveRound()
	}
	r.leaveIfStopped() // a closure may return early because the job has stopped, and that must not pass for its end
	head.end()
	r.endTurns(r.turns.Load() + 1)
}

// inFirstRound reports whether this is the first round of all the loops from the given depth inward.
func (r *replica) inFirstRound(depth int) bool {
	for d := depth; d < len(r.loops); d++ {
		if r.rounds[d] != r.loops[d].spec.Done+1 {
			return false
		}
	}
	return true
}

// await waits until ready, which is asked again after each wake.
func (r *replica) await(ready func() bool) {
	for r.attend(); !ready(); r.attend() {
		r.park()
	}
}

func (r *replica) park() {
	if r.state.CompareAndSwap(working, parked) {
		since := time.Since(r.started) // reads one clock, where time.Now reads two
		r.job.idle()
		<-r.wakeup
		r.waited += time.Since(r.started) - since
	}
	r.state.Store(working)
}

// wake makes the replica look again at what it is waiting for.
func (r *replica) wake() {
	if r.state.Swap(woken) == parked {
		r.job.running.Add(1)
		r.wakeup <- struct{}{}
	}
}

// alert makes the replica attend, even if it is not waiting.
func (r *replica) alert() {
	r.attention.Store(true)
	r.wake()
}

// attend runs between batches: it leaves if the replica's work is no longer
// wanted, and sends what has been held back for too long.
func (r *replica) attend() {
	if !r.attention.Load() {
		return
	}
	r.attention.Store(false)
	for r.leaveIfStopped(); r.job.paused.Load(); r.leaveIfStopped() {
		r.park()
	}
	if len(r.loops) == 0 && r.head().prune() {
		for _, p := range r.ports {
			p.refuse()
		}
		r.ended = true
		runtime.Goexit()
	}
	if r.flushDue.Swap(false) {
		r.flushing = nil
		for _, s := range r.senders {
			s.flushAll(false)
		}
	}
}

func (r *replica) leaveIfStopped() {
	if r.job.stopped.Load() {
		runtime.Goexit()
	}
}

// flushWithin sees to it that the senders flush after delay at the latest.
func (r *replica) flushWithin(delay time.Duration) {
	if r.flushing == nil {
		r.flushing = time.AfterFunc(delay, func() {
			r.flushDue.Store(true)
			r.alert()
		})
	}
}

func (r *replica) stats() ReplicaStats {
	return ReplicaStats{r.head().node.Block, r.index, r.in.Load(), r.out.Load(), time.Duration(r.busy.Load())}
}
