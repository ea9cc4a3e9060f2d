package flow

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/leaf/renoir"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// A Context is an operator's link to its replica and its job.
type Context struct {
	// At is the index, in the batch that was pushed, of the element that is
	// being worked on. Operators set it before they call a closure, so that a failure can show the element.
	At int

	job      *Job
	replica  *replica
	id       int
	node     *Node
	operator Operator
	outputs  []output

	input    *batch.Batch // during Push
	derived  batch.Batch  // a view, for emitting
	gathered *batch.Batch
	settle   []func()      // flushes the operator's emitters
	bound    *boundClosure // the last that it has made
	drained  bool
	finished bool // it has ended early, or nobody wants its output

	accounts []*state.Account

	pace  int
	paced time.Time
}

// Replica describes the replica to closures.
func (c *Context) Replica() renoir.Replica {
	r := c.replica
	return renoir.Replica{Index: r.index, Count: len(r.block.Places), Host: r.block.Places[r.index].Name}
}

// Shape describes the operator's output.
func (c *Context) Shape() *batch.Shape { return c.job.shapes[c.id] }

// InputShape describes one of its inputs.
func (c *Context) InputShape(input int) *batch.Shape {
	return c.job.shapes[c.node.Inputs[input].From]
}

// Input says from which input the pushed batch comes.
func (c *Context) Input() int {
	if c != c.replica.head() {
		return 0
	}
	return c.replica.port
}

// Sender says from which replica the pushed batch comes, if the input's route is InOrder.
func (c *Context) Sender() int { return c.replica.sender }

// Receivers returns the number of replicas that the operator's output goes to, if it has one consumer.
func (c *Context) Receivers() int {
	if s, ok := c.outputs[0].to.(*sender); ok {
		return len(s.outlets)
	}
	return 1
}

// Rounds returns the round of each loop around the operator, from the outermost.
func (c *Context) Rounds() []int { return c.replica.rounds }

// FromOutside reports whether an input comes from outside the operator's loop, and so is the same in every round.
func (c *Context) FromOutside(input int) bool {
	return c.job.depth(&c.job.spec.Nodes[c.node.Inputs[input].From]) < len(c.replica.loops)
}

// Writes reports whether the operator's closures, or later ones, may write to what its
// elements refer to. If so, an element that is used twice must be copied deeply.
func (c *Context) Writes() bool { return c.node.Writes }

// OutputWritten is like Writes, but for later operators only.
func (c *Context) OutputWritten() bool { return c.node.OutputWritten }

// ClosuresWrite is like Writes, but for the operator's own closures only.
func (c *Context) ClosuresWrite() bool { return c.node.ClosuresWrite }

// StoreVariable names the folder in which a job process keeps partitions, if it is not on the session's machine.
const StoreVariable = "RENOIR_JOB_STORE"

// Store returns the folder in which this host keeps partitions.
func (c *Context) Store() string { return cmp.Or(os.Getenv(StoreVariable), c.job.spec.Store) }

// TypeNames stands for the types inside interface values, alike on every host and in every job.
func (c *Context) TypeNames() codec.Types { return c.job.program.Names }

// BatchSize returns the number of elements to put in the next batch. A source's
// batches start small, and grow for as long as they are dealt with promptly.
func (c *Context) BatchSize() int {
	if len(c.node.Inputs) > 0 || len(c.replica.loops) > 0 {
		return c.node.BatchSize
	}
	return min(c.pace, c.node.BatchSize)
}

func (c *Context) adjustPace() {
	now := time.Now()
	switch took := now.Sub(c.paced); {
	case c.paced.IsZero() || took < c.node.MaxDelay/4:
		c.pace = min(2*c.pace, c.node.BatchSize)
	case took > c.node.MaxDelay:
		c.pace = max(1, int(int64(c.pace)*int64(c.node.MaxDelay)/int64(took)))
	}
	c.paced = now
}

// Progress says how much of its share a source's replica has read, in any unit.
func (c *Context) Progress(done, total int64) {
	c.replica.done.Store(done)
	c.replica.total.Store(total)
}

// Note shows the user one line, once however many replicas ask for it.
func (c *Context) Note(message string) {
	c.job.reporter.add(func(next *Report) { next.Notes = append(next.Notes, message) })
}

// Tally adds to a count. A note shows the sum over all replicas as format's one %d.
func (c *Context) Tally(format string, count int) { c.TallyWithExample(format, count, "") }

// TallyWithExample is Tally for a note that ends with the first example of the lowest replica that has one.
func (c *Context) TallyWithExample(format string, count int, example string) {
	c.job.reporter.tally(Tally{Format: format, Count: int64(count), Example: example, Replica: c.replica.index})
}

// TallyLate is Tally for late elements, which the job's progress shows too.
func (c *Context) TallyLate(format string, count int) {
	c.job.reporter.tally(Tally{Format: format, Count: int64(count), Late: true})
}

// Files opens input files, wherever they are.
func (c *Context) Files() files.Access {
	if c.job.host.Files == nil {
		return files.Disk{}
	}
	return c.job.host.Files
}

// Fail ends the job with an error, which also shows the element At. It does not return.
func (c *Context) Fail(err error) {
	failure := c.failure(err.Error())
	failure.Cause = err
	c.replica.fail(c, failure)
	runtime.Goexit()
}

// Refuse is Fail for any goroutine, and so names no element or round.
func (c *Context) Refuse(message string) { c.job.abort(Failure{Node: c.id, Message: message}) }

// Check fails if err is not nil.
func (c *Context) Check(err error) {
	if err != nil {
		c.Fail(err)
	}
}

// Finish ends the operator's output at once, so that its input can stop too.
// In a loop it does nothing, and the operator must drop the rest of the round.
func (c *Context) Finish() {
	if len(c.replica.loops) == 0 && !c.finished {
		c.flushEmitters()
		c.endOutputs()
		c.finished = true
		c.replica.attention.Store(true)
	}
}

// Context ends when the job does.
func (c *Context) Context() context.Context { return c.job.ctx }

// Await waits until ready, asking again after each Wake. Meanwhile earlier output
// is sent when it is due. Await does not return if the job stops or the output is no
// longer wanted. Operators must wait in no other way.
func (c *Context) Await(ready func() bool) {
	c.replica.await(func() bool { return ready() || c.node.Drains && !c.operator.Drains && c.job.drained.Load() })
	c.drainIfAsked()
	c.replica.attend()
}

// Wake may be called from any goroutine.
func (c *Context) Wake() { c.replica.wake() }

// Params returns the value that the plan gave the operator.
func Params[P any](c *Context) P {
	params, err := Decode[P](c.node.Params)
	c.Check(err)
	return params
}

// InitColumn returns a column that holds a new deep copy of one of the node's initial values.
func (c *Context) InitColumn(i int) batch.Column {
	column, err := c.job.decodeValue(c.node.Inits[i])
	c.Check(err)
	return column
}

func (j *Job) decodeValue(v Value) (batch.Column, error) {
	column := batch.NewColumn(j.types[v.Type])
	_, err := column.Decode(v.Data, j.names)
	return column, err
}

// Init returns a function that makes deep copies of one of the node's initial values.
func Init[A any](c *Context, i int) func() A {
	init := c.InitColumn(i)
	value := batch.Values[A](&init)[0]
	if !init.Type().Shares {
		return func() A { return value }
	}
	clone := Copier[A](init.Type())
	return func() A { return clone(value) }
}
