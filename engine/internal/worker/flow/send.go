package flow

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// An address names the way from one replica to one input of another.
type address struct{ node, port, sender, receiver int }

// everyReceiver addresses all of a block's replicas on a host.
const everyReceiver = 1<<32 - 1

const addressSize = 20

func (a address) append(dst []byte, flag int) []byte {
	for _, n := range [...]int{a.node, a.port, a.sender, a.receiver, flag} {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(n))
	}
	return dst
}

func parseAddress(src []byte) (a address, flag int, rest []byte, ok bool) {
	if len(src) < addressSize {
		return address{}, 0, nil, false
	}
	field := func(i int) int { return int(binary.LittleEndian.Uint32(src[4*i:])) }
	return address{field(0), field(1), field(2), field(3)}, field(4), src[addressSize:], true
}

// An outlet is a sender's side of the way to one receiver.
type outlet struct {
	address
	owner    *replica
	host     int
	local    *replica // nil if the receiver is on another host
	credits  atomic.Int32
	refused  atomic.Bool
	demanded atomic.Bool
	pending  *batch.Batch
	busy     bool // its last batch was full, so the next need not grow step by step
}

func (o *outlet) grant(credits int) {
	if o.credits.Add(int32(credits)) == int32(credits) {
		o.owner.wake()
	}
}

func (o *outlet) refuse() {
	o.refused.Store(true)
	o.owner.alert()
}

// spend waits for a credit, and reports whether the receiver still wants the batch.
func (o *outlet) spend() bool {
	for o.credits.Load() == 0 && !o.refused.Load() {
		o.owner.leaveIfStopped()
		o.owner.park()
	}
	if o.refused.Load() {
		return false
	}
	o.credits.Add(-1)
	return true
}

// A sender takes one node's output to the replicas of another block.
type sender struct {
	from    *Context
	shape   *batch.Shape
	router  router
	outlets []*outlet
	// A broadcast gathers its elements at the first outlet.
	broadcast bool
	// isolate says that the receivers of a broadcast need deep copies.
	isolate bool
	encoded []byte
	// size is the elements in a full batch: fewer than the node says, if they are large.
	size int
	// mark is the latest watermark, which may not have been sent yet.
	mark batch.Mark
}

// connectOutputs links each of the replica's nodes to those that take its output.
func (r *replica) connectOutputs() {
	j := r.job
	for _, c := range r.stages {
		for id := c.id + 1; id < len(j.spec.Nodes); id++ {
			to := &j.spec.Nodes[id]
			for port, edge := range to.Inputs {
				if edge.From != c.id {
					continue
				}
				out := output{number: edge.Output, copy: edge.Copy}
				if to.Block == c.node.Block {
					out.to = r.stages[slices.Index(r.block.Nodes, id)]
				} else {
					out.to = r.newSender(c, id, port)
				}
				c.outputs = append(c.outputs, out)
			}
		}
	}
}

func (r *replica) newSender(from *Context, node, port int) *sender {
	j := r.job
	to := &j.spec.Nodes[node]
	route := to.Inputs[port].Route
	s := &sender{from: from, shape: j.shapes[from.id], broadcast: route == Broadcast, isolate: to.Writes}
	for receiver, place := range j.spec.Blocks[to.Block].Places {
		if route == Forward && receiver != r.index {
			continue
		}
		o := &outlet{
			address: address{node, port, r.index, receiver}, owner: r, host: place.Host,
			local: j.located[to.Block][receiver],
		}
		window := j.spec.Limits.Window
		if o.local != nil {
			window = 0
		}
		if to.Inputs[port].Bulk {
			window = max(window, int(j.spec.Limits.Bulk)/max(1, from.node.BatchSize*s.shape.ElementSize()))
		}
		o.credits.Store(int32(max(j.spec.Limits.Credits, window/len(j.spec.Blocks[to.Block].Places))))
		s.outlets, j.outlets[o.address] = append(s.outlets, o), o
	}
	s.router = router{route: route, next: r.index % len(s.outlets), picks: make([][]int32, len(s.outlets))}
	r.senders = append(r.senders, s)
	return s
}

// batchBytes bounds a batch of large elements, and with the credits what is under way.
const batchBytes = 1 << 20

func (s *sender) push(b *batch.Batch) {
	s.from.replica.out.Add(int64(b.Len()))
	s.size = state.ElementsIn(batchBytes, b, s.from.node.BatchSize)
	if s.mark.Set && slices.Min(b.Stamps) < s.mark.Time {
		s.flushAll(false)
	}
	switch {
	case s.broadcast || len(s.outlets) == 1:
		s.add(s.outlets[0], b)
	case s.router.route == Spread:
		s.spread(b)
	default:
		for i, picks := range s.router.sort(b, s.from.replica) {
			if len(picks) == b.Len() { // as when a loop's keys are already where they belong
				s.add(s.outlets[i], b)
				continue
			}
			for o := s.outlets[i]; len(picks) > 0; {
				n := min(len(picks), s.room(o))
				o.pending.Gather(b, picks[:n])
				picks = picks[n:]
				s.flushIfFull(o)
			}
		}
	}
}

// spread gives each receiver in turn an equal run of the batch.
func (s *sender) spread(b *batch.Batch) {
	runs := min(len(s.outlets), b.Len())
	for i := range runs {
		run := b.Slice(i*b.Len()/runs, (i+1)*b.Len()/runs)
		s.add(s.outlets[(s.router.next+i)%len(s.outlets)], &run)
	}
	s.router.next += b.Len() % len(s.outlets)
}

func (s *sender) add(o *outlet, b *batch.Batch) {
	for lo := 0; lo < b.Len(); {
		part := b.Slice(lo, min(b.Len(), lo+s.room(o)))
		o.pending.Append(&part)
		lo += part.Len()
		s.flushIfFull(o)
	}
}

// room returns the number of elements that the outlet's pending batch can still take.
func (s *sender) room(o *outlet) int {
	if o.pending == nil {
		o.pending = s.shape.New()
		if o.busy {
			o.pending.Values.Reserve(s.size)
			o.pending.Keys.Reserve(s.size)
		}
		o.owner.flushWithin(s.from.node.MaxDelay)
	}
	return max(1, s.size-o.pending.Len())
}

func (s *sender) flushIfFull(o *outlet) {
	if o.pending.Len() >= s.size {
		s.flush(o, false)
	}
}

// watermark rides on the next batch. Elements may overtake it, except for late ones, whose fate it decides.
func (s *sender) watermark(time int64) {
	s.mark = batch.Mark{Set: true, Time: time}
	for _, o := range s.gathering() {
		s.room(o)
		o.pending.Mark = batch.Mark{Set: true, Sender: o.sender, Time: time}
	}
}

func (s *sender) end() {
	if s.shape.Stamped {
		s.watermark(batch.EndOfTime)
	}
	s.flushAll(true)
	s.router.reset(s.from.replica.index)
}

func (s *sender) gathering() []*outlet {
	if s.broadcast {
		return s.outlets[:1]
	}
	return s.outlets
}

func (s *sender) flushAll(end bool) {
	s.mark.Set = false
	for _, o := range s.gathering() {
		if end || o.pending != nil {
			s.flush(o, end)
		}
	}
}

func (s *sender) flush(o *outlet, end bool) {
	b := o.pending
	o.pending, o.busy = nil, b != nil && b.Len() >= s.size
	switch {
	case s.broadcast:
		s.flushToAll(b, end)
	case b != nil && !o.spend():
	case o.local != nil:
		o.local.post(message{port: o.port, sender: o.sender, batch: b, end: end})
		return
	default:
		s.encode(o.address, b, end)
		s.from.job.send(o.host, wire.Data, s.encoded)
	}
	if b != nil {
		s.shape.Recycle(b)
	}
}

// flushToAll sends one message to each other host, which passes it to all its replicas.
func (s *sender) flushToAll(b *batch.Batch, end bool) {
	var hosts []int
	for _, o := range s.outlets {
		if b != nil && !o.spend() {
			continue
		}
		if o.local == nil {
			if !slices.Contains(hosts, o.host) {
				hosts = append(hosts, o.host)
			}
			continue
		}
		m := message{port: o.port, sender: o.sender, end: end}
		if b != nil {
			m.batch = s.shape.New()
			m.batch.Append(b)
			m.batch.Mark = b.Mark
			if s.isolate {
				m.batch.Values.Detach(0)
			}
		}
		o.local.post(m)
	}
	if len(hosts) > 0 {
		all := s.outlets[0].address
		all.receiver = everyReceiver
		s.encode(all, b, end)
	}
	for _, host := range hosts {
		s.from.job.send(host, wire.Data, s.encoded)
	}
}

func (s *sender) encode(to address, b *batch.Batch, end bool) {
	flag := 0
	if end {
		flag = flagEnd
	}
	s.encoded = to.append(s.encoded[:0], flag)
	if b != nil {
		var err error
		s.encoded, err = b.Encode(s.encoded, s.from.job.names)
		if err != nil {
			s.from.At = None
			s.from.Fail(fmt.Errorf("an element cannot leave its process: %w", err))
		}
	}
}

// prune reports whether every receiver has refused.
func (s *sender) prune() bool {
	return !slices.ContainsFunc(s.outlets, func(o *outlet) bool { return !o.refused.Load() })
}
