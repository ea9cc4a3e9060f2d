package flow

import (
	"math"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// A message is a batch, the end of the sender's round, or one and then the other.
type message struct {
	port, sender int
	batch        *batch.Batch // from this host
	payload      []byte       // from another
	end          bool
	stuck        bool // the sender has failed, and waits to hear whether that matters
}

// A port is one input of a block's head, in one replica.
type port struct {
	replica *replica
	number  int
	shape   *batch.Shape
	depth   int // of the loop that the input comes from
	places  []Place
	outlets []*outlet // by sender; nil for those on other hosts
	senders []int
	// independent says that keeping its senders waiting cannot hold up another input.
	independent bool

	// There is a lane for each sender if they are taken in order, and otherwise one for all.
	lanes []lane
	turn  int
	open  bool
	marks []int64 // by position in senders, if the input has timestamps

	// Input from outside the replica's loop is kept, and played again.
	kept      *state.Buffer
	replaying bool
	played    int
	scratch   *batch.Batch
	request   []byte
}

// A lane is a queue of batches: first those that were set aside, then those whose credit the sender still lacks.
type lane struct {
	backlog       *state.Buffer
	fresh         []message
	senders, ends int
	stuck         bool
}

func (l *lane) empty() bool { return len(l.fresh) == 0 && l.backlog.Len() == 0 }

func (l *lane) finished() bool { return l.ends == l.senders && l.empty() }

func (r *replica) connectInputs() {
	j, head := r.job, r.head()
	for number, edge := range head.node.Inputs {
		from := &j.spec.Nodes[edge.From]
		p := &port{
			replica: r, number: number, shape: j.shapes[edge.From], depth: j.depth(from),
			places: j.spec.Blocks[from.Block].Places,
		}
		p.outlets, p.independent = make([]*outlet, len(p.places)), edge.Independent
		for sender := range p.places {
			if edge.Route != Forward || sender == r.index {
				p.senders = append(p.senders, sender)
				p.outlets[sender] = j.outlets[p.address(sender)]
			}
		}
		lanes := 1
		if edge.Route == InOrder || edge.InTurn {
			lanes = len(p.senders)
		}
		for range lanes {
			p.lanes = append(p.lanes, lane{backlog: head.NewBuffer(p.shape), senders: len(p.senders) / lanes})
		}
		if from.Stamped && len(r.loops) == 0 {
			for range p.senders {
				p.marks = append(p.marks, math.MinInt64)
			}
		}
		r.ports = append(r.ports, p)
	}
}

func (r *replica) hasSender(port, sender int) bool {
	return port < len(r.ports) && sender < len(r.ports[port].places)
}

func (p *port) address(sender int) address {
	return address{p.replica.head().id, p.number, sender, p.replica.index}
}

// begin opens the port if it has input in this round.
func (p *port) begin() bool {
	r := p.replica
	depth := len(r.loops)
	keeps := r.head().operator.Keeps
	held := p.depth < depth && keeps != nil && keeps(p.number)
	p.open = !held || r.inFirstRound(depth-1)
	p.replaying, p.played = !r.inFirstRound(p.depth), 0
	if !p.replaying && (p.depth < depth-1 || p.depth < depth && !held) {
		p.kept = r.head().NewBuffer(p.shape)
	}
	return p.open
}

// forget drops what was kept for a loop that has ended.
func (p *port) forget() {
	if p.kept != nil {
		p.kept.Clear()
		p.kept = nil
	}
}

func (p *port) accept(m message) {
	l := &p.lanes[0]
	if len(p.lanes) > 1 {
		l = &p.lanes[m.sender]
	}
	if m.batch != nil || len(m.payload) > 0 {
		l.fresh = append(l.fresh, m)
	}
	if m.end {
		l.ends++
	}
	l.stuck = l.stuck || m.stuck
}

// takeFresh removes a lane's oldest fresh batch, and gives back its credit.
func (p *port) takeFresh(l *lane) *batch.Batch {
	m := l.fresh[0]
	n := copy(l.fresh, l.fresh[1:])
	l.fresh[n], l.fresh = message{}, l.fresh[:n]
	if o := p.outlets[m.sender]; o != nil {
		o.grant(1)
	} else {
		p.tell(m.sender, wire.Credit, 1)
	}
	if m.batch == nil {
		m.batch = p.shape.New()
		if err := m.batch.Decode(m.payload, p.replica.job.names); err != nil {
			p.replica.job.abort(Failure{Node: p.replica.head().node.Inputs[p.number].From, Message: err.Error()})
		}
	}
	return m.batch
}

func (p *port) tell(sender int, kind wire.Kind, flag int) {
	p.request = p.address(sender).append(p.request[:0], flag)
	p.replica.job.send(p.places[sender].Host, kind, p.request)
}

// deliverNext gives the head one batch, if there is one that it may have now.
func (p *port) deliverNext() bool {
	if p.replaying {
		return p.replayNext()
	}
	for p.turn < len(p.lanes)-1 && p.lanes[p.turn].finished() {
		p.turn++
	}
	l := &p.lanes[p.turn]
	if l.empty() {
		if l.stuck {
			p.demandNext()
		}
		return false
	}
	b := l.backlog.Take()
	if b == nil {
		b = p.takeFresh(l)
	}
	if p.kept != nil {
		p.deliver(p.protect(b))
		p.kept.Add(b)
		return true
	}
	p.deliver(b)
	if b.Mark.Set && len(p.marks) > 0 {
		p.marks[min(b.Mark.Sender, len(p.marks)-1)] = b.Mark.Time // a forward edge has one sender
		p.replica.advance()
	}
	p.shape.Recycle(b)
	return true
}

func (p *port) replayNext() bool {
	if p.played == p.kept.Len() {
		return false
	}
	b, own := p.kept.Peek(p.played)
	p.played++
	if own {
		p.deliver(b)
		p.shape.Recycle(b)
	} else {
		p.deliver(p.protect(b))
	}
	return true
}

// protect returns a copy of a batch that is to be kept, if closures might change it.
func (p *port) protect(b *batch.Batch) *batch.Batch {
	if !p.shape.Value.Shares || !p.replica.head().node.Writes {
		return b
	}
	if p.scratch == nil {
		p.scratch = p.shape.New()
	}
	p.scratch.CopyOf(b)
	return p.scratch
}

func (p *port) deliver(b *batch.Batch) {
	r := p.replica
	r.in.Add(int64(b.Len()))
	r.port, r.sender = p.number, p.turn
	r.head().push(b)
}

// exhausted may be asked when deliverNext has found nothing.
func (p *port) exhausted() bool {
	return p.replaying || p.turn == len(p.lanes)-1 && p.lanes[p.turn].finished()
}

func (p *port) end() {
	p.open = false
	if !p.replaying {
		p.turn = 0
		for i := range p.lanes {
			p.lanes[i].ends = 0
		}
	}
	head := p.replica.head()
	if inputEnd := head.operator.InputEnd; inputEnd != nil {
		head.call(func() { inputEnd(p.number) })
	}
}

// setAside moves the batches that cannot be delivered now to their backlogs, so that their
// senders can go on. Unless forced, it leaves those of a sender that is far ahead, and says so.
func (p *port) setAside(wanted, forced bool) (withheld bool) {
	for i := range p.lanes {
		l := &p.lanes[i]
		for len(l.fresh) > 0 && (!wanted || i != p.turn) {
			if !forced && p.isFarAhead(l) {
				withheld = true
				break
			}
			l.backlog.Add(p.takeFresh(l))
		}
	}
	return withheld
}

// refuse tells the senders that nothing more is wanted.
func (p *port) refuse() {
	for _, sender := range p.senders {
		if o := p.outlets[sender]; o != nil {
			o.refuse()
		} else {
			p.tell(sender, wire.Refuse, 0)
		}
	}
	for i := range p.lanes {
		p.lanes[i].backlog.Clear()
	}
}
