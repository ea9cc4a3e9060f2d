package flow

import (
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// Why a loop stops.
const (
	StopCondition = "condition"
	StopMax       = "max"
	StopDrained   = "interrupted"
)

// A loop is what one host knows of a loop. The package's comment describes the protocol.
type loop struct {
	job   *Job
	id    int
	spec  *Loop
	state batch.Column // one value: the very variable that the closures read
	// altered is not empty if the state has changed during the round. It is nil unless the state is lent.
	altered func() []int

	others  []int // hosts, but for this one, that have replicas in the loop
	members []*replica

	decisions atomic.Int64
	more      atomic.Bool // the latest decision
	endings   atomic.Int64

	mu      sync.Mutex
	waiting []*replica // outside the loop, for its end
	shelves map[shelf]*state.Buffer
}

type shelf struct{ number, replica int }

func newLoop(j *Job, id int) (*loop, error) {
	l := &loop{job: j, id: id, spec: &j.spec.Loops[id], shelves: map[shelf]*state.Buffer{}}
	t := j.types[l.spec.Init.Type]
	l.state = batch.Wrap(t, reflect.SliceAt(t.Real, j.program.States[id].UnsafePointer(), 1))
	err := l.setState(l.spec.Init.Data)
	l.watchState()
	return l, err
}

func (l *loop) watchState() {
	if len(l.spec.LentTo) > 0 {
		l.altered = codec.Watch([]reflect.Value{l.state.Reflect().Index(0).Addr()})
	}
}

func (l *loop) checkState() error {
	if l.altered == nil || len(l.altered()) == 0 {
		return nil
	}
	return fmt.Errorf("%s has written to the loop's state, which all replicas share, although its source does not "+
		"show that; work on a copy, or change the state in the global fold or the condition",
		strings.Join(l.spec.LentTo, " or "))
}

func (l *loop) addReplica(host int, local *replica) {
	if local != nil {
		l.members = append(l.members, local)
	} else if !slices.Contains(l.others, host) {
		l.others = append(l.others, host)
	}
}

func (l *loop) setState(encoded []byte) error {
	state, err := l.job.decodeValue(Value{l.spec.Init.Type, encoded})
	if err == nil && state.Len() != 1 {
		err = errors.New("a loop's state is damaged")
	}
	if err == nil {
		l.state.Reflect().Index(0).Set(state.Reflect().Index(0))
	}
	return err
}

// publish lets this host's replicas go on. For another round, the state must be in place.
func (l *loop) publish(more bool) error {
	if !more && l.spec.Parent != None {
		if err := l.setState(l.spec.Init.Data); err != nil {
			return err
		}
	}
	l.watchState()
	l.more.Store(more)
	l.decisions.Add(1)
	for _, r := range l.members {
		r.wake()
	}
	if !more {
		l.endings.Add(1)
		l.mu.Lock()
		defer l.mu.Unlock()
		for _, r := range l.waiting {
			r.wake()
		}
	}
	return nil
}

// A decision is the loop's number and, unless the loop has ended, its state.
func (j *Job) receiveDecision(decision []byte) error {
	if len(decision) < 4 || int(binary.LittleEndian.Uint32(decision)) >= len(j.loops) {
		return errors.New("a decision names no loop")
	}
	l, state := j.loops[binary.LittleEndian.Uint32(decision)], decision[4:]
	if err := l.checkState(); err != nil {
		return err
	}
	if len(state) > 0 {
		if err := l.setState(state); err != nil {
			return err
		}
	}
	return l.publish(len(state) > 0)
}

// A LoopHandle is an operator's access to the loop that it serves.
type LoopHandle struct {
	c       *Context
	loop    *loop
	endings int64
	since   time.Time
	encoded []byte
}

// Loop returns a handle on the loop that the operator serves.
func (c *Context) Loop() *LoopHandle {
	l := c.job.loops[c.node.Serves]
	if !slices.Contains(c.replica.loops, l) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waiting = append(l.waiting, c.replica)
	}
	return &LoopHandle{c: c, loop: l, since: time.Now()}
}

// ServesLoop reports whether the operator may call Loop.
func (c *Context) ServesLoop() bool { return c.node.Serves != None }

// Round returns the round of the innermost loop around the operator, from 1.
func (c *Context) Round() int { return c.replica.rounds[len(c.replica.rounds)-1] }

// State returns a column with the state as its one value. Only the leader may change it, in its End.
func (h *LoopHandle) State() *batch.Column { return &h.loop.state }

// CheckState is the leader's first act in its End. It fails if the round has changed the state.
func (h *LoopHandle) CheckState() { h.c.Check(h.loop.checkState()) }

// Decide is the leader's last act in a round. The loop goes on if more is true and rounds remain.
func (h *LoopHandle) Decide(more bool, metrics ...float64) {
	c, l := h.c, h.loop
	stop := ""
	if !more {
		stop = StopCondition
	} else if c.Round() >= l.spec.Max {
		stop = StopMax
	} else if l.spec.Parent == None && c.job.drained.Load() {
		stop = StopDrained
	}
	if l.spec.Reported {
		state, now := h.appendState(nil, c.job.program.Names), time.Now()
		c.job.reporter.round(Round{l.id, c.Round(), now.Sub(h.since), state, stop, metrics})
		h.since = now
	}
	h.encoded = binary.LittleEndian.AppendUint32(h.encoded[:0], uint32(l.id))
	if stop == "" && len(l.others) > 0 {
		h.encoded = h.appendState(h.encoded, c.job.names)
	}
	for _, host := range l.others {
		c.job.send(host, wire.Decide, h.encoded)
	}
	c.Check(l.publish(stop == ""))
}

func (h *LoopHandle) appendState(dst []byte, names codec.Types) []byte {
	dst, err := h.loop.state.Encode(dst, names)
	if err != nil {
		h.c.Fail(fmt.Errorf("the state cannot be copied: %w", err))
	}
	return dst
}

// AwaitEnd waits for the loop's next end. It is for a source outside the loop,
// with the same places as one of the loop's blocks.
func (h *LoopHandle) AwaitEnd() {
	h.c.Await(func() bool { return h.loop.endings.Load() > h.endings })
	h.endings++
}

// Shelve leaves a buffer for the replica of the same index and host in a later
// round, or after the loop. It clears the one that was on that shelf.
func (h *LoopHandle) Shelve(number int, buffer *state.Buffer) {
	if old := h.swap(number, buffer); old != nil {
		old.Clear()
	}
}

// Unshelve takes the buffer from a shelf. It returns nil if there is none.
func (h *LoopHandle) Unshelve(number int) *state.Buffer { return h.swap(number, nil) }

// ShelveFinal shelves a buffer after the loop's end, for AwaitFinal.
func (h *LoopHandle) ShelveFinal(number int, buffer *state.Buffer) {
	h.Shelve(number, buffer)
	h.loop.mu.Lock()
	defer h.loop.mu.Unlock()
	for _, r := range h.loop.waiting {
		r.wake()
	}
}

// AwaitFinal waits for ShelveFinal and takes the buffer. It is for the same kind of source as AwaitEnd.
func (h *LoopHandle) AwaitFinal(number int) (buffer *state.Buffer) {
	h.c.Await(func() bool {
		buffer = h.Unshelve(number)
		return buffer != nil
	})
	return buffer
}

func (h *LoopHandle) swap(number int, buffer *state.Buffer) *state.Buffer {
	l, at := h.loop, shelf{number, h.c.replica.index}
	l.mu.Lock()
	defer l.mu.Unlock()
	old := l.shelves[at]
	l.shelves[at] = buffer
	return old
}
