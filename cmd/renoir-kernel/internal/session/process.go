package session

import (
	"io"
	"sync/atomic"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/output"
	"github.com/renoir-go/renoir/internal/supervise"
)

// A process is the kernel's end of one session. Its exported methods are those that the session calls.
type process struct {
	child    *supervise.Child
	client   *Client
	requests chan Request
	replies  chan Reply
	refusal  atomic.Pointer[string] // why the session could not start
}

// await returns the reply to the latest request, or false if the process ends first.
func (p *process) await() (reply Reply, alive bool) {
	select {
	case reply = <-p.replies:
		return reply, true
	case <-p.child.Done():
		return Reply{}, false
	}
}

func (p *process) Refuse(reason string, _ *supervise.Nothing) error {
	p.refusal.Store(&reason)
	return nil
}

func (p *process) Next(_ supervise.Nothing, request *Request) error {
	select {
	case *request = <-p.requests:
		return nil
	case <-p.child.Done():
		return io.EOF
	}
}

func (p *process) Answer(reply Reply, _ *supervise.Nothing) error {
	p.replies <- reply
	return nil
}

func (p *process) Apply(e output.Event, _ *supervise.Nothing) error {
	p.client.flushPrints()
	p.client.area.Apply(e)
	return nil
}

func (p *process) Input(number int, reply *InputReply) error {
	cell := p.client.running.Load()
	if cell.number != number || cell.ctx.Err() != nil {
		*reply = InputReply{Abandoned: true}
		return nil
	}
	p.client.flushPrints()
	p.client.area.Flush()
	line, ok := cell.ask(cell.ctx)
	*reply = InputReply{Line: line, End: !ok, Abandoned: cell.ctx.Err() != nil}
	return nil
}
