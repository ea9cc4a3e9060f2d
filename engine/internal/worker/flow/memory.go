package flow

import (
	"math"
	"os"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
	"github.com/renoir-go/renoir/internal/common/tempdir"
)

// Leeway says what an operator may do when its state outgrows the budget.
type Leeway struct {
	// Partial says that another operator merges the replicas' results for each key, so these may come in pieces.
	Partial bool
	// InTurn says that the other takes one replica's results after another's, so that early ones would only wait.
	InTurn bool
	// Ordered says that the output must keep its order.
	Ordered bool
	// Live says that the input may never end, or brings watermarks, so no element can be put off until its end.
	Live bool
	// Exact says that the input may never end, even if it is not Live, and has the same bits in every job.
	Exact bool
}

// Leeway describes the operator's place in the job.
func (c *Context) Leeway() Leeway { return c.node.Leeway }

// NewAccount returns a part of the budget, which lasts as long as the replica.
func (c *Context) NewAccount() *state.Account {
	account := c.job.budget.NewAccount(c.node.Label)
	c.accounts = append(c.accounts, account)
	return account
}

// NewBuffer returns a queue of batches that spills to disk.
func (c *Context) NewBuffer(shape *batch.Shape) *state.Buffer {
	return c.job.budget.NewBuffer(shape, c.node.Label)
}

// NewSorter returns a sorter that spills to disk.
func (c *Context) NewSorter(shape *batch.Shape, by state.Order) *state.Sorter {
	return c.NewAccount().NewSorter(shape, by, c.BatchSize())
}

// Attend lets an operator that works long without emitting notice that the job has stopped. Then it does not return.
func (c *Context) Attend() { c.replica.attend() }

// close ends the operator, and lets the rest of the job have its memory.
func (c *Context) close() {
	if c.operator.Close != nil {
		c.operator.Close()
	}
	c.operator, c.settle = Operator{}, nil
	for _, account := range c.accounts {
		account.Release()
	}
}

// SetMemory may be called at any time, from any goroutine.
func (j *Job) SetMemory(share state.Share) {
	share.Job = min(share.Job, state.Size(j.spec.Limits.Memory))
	j.budget.Set(share)
}

// MemoryFrame returns the message that makes the host with that number call SetMemory.
func MemoryFrame(host int, share state.Share) wire.Frame {
	return wire.Frame{Kind: wire.Memory, From: host, To: host, Payload: Encode(share)}
}

func (j *Job) openBudget() {
	j.budget.Folder = os.Getenv(tempdir.Variable)
	j.budget.Fail = func(err error) { j.abort(Failure{Node: None, Message: err.Error()}) }
	j.budget.Note = func(note string) {
		j.reporter.add(func(next *Report) { next.Notes = append(next.Notes, note) })
	}
	j.SetMemory(state.Share{Job: math.MaxInt64, Host: math.MaxInt64}) // until the host says what it has
}

// isFarAhead reports whether the sender of a lane that must wait should be slowed down. Where each replica takes its
// senders in turn, all would idle but the first; so those go on for as long as memory lasts.
func (p *port) isFarAhead(l *lane) bool {
	const always = 1 << 20
	j, bytes := p.replica.job, l.backlog.Bytes()
	edge := p.replica.head().node.Inputs[p.number]
	eager := edge.Route == ByKey && edge.InTurn
	return !eager && bytes > j.spec.Limits.Backlog || bytes > always && !j.budget.HasRoom(always)
}
