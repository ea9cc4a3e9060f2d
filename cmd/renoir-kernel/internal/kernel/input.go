package kernel

import (
	"context"
	"encoding/json"
	"time"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/protocol"
)

const (
	// endOfInput is what Jupyter's clients send for Ctrl-D.
	endOfInput = "\x04"
	// A client that is absent for maxAbsences checks in a row will not answer.
	// Without this, its prompt would hold up every other client's cells.
	presenceInterval = 50 * time.Millisecond
	maxAbsences      = 40
)

// A prompt is a question that waits for its answer.
type prompt struct {
	client string
	id     string
	answer chan string
}

func noInput(context.Context) (string, bool) { return "", false }

// ask gets a line from the client that sent a cell. A client's shell and stdin
// sockets have the same identity.
func (k *Kernel) ask(ctx context.Context, r request) (line string, ok bool) {
	id, frames := k.codec.Encode(r.Route, "input_request", r.Header, object{"prompt": "", "password": false})
	p := &prompt{client: r.client, id: id, answer: make(chan string, 1)}
	k.prompt.Store(p)

	checks := time.Tick(presenceInterval)
	sent := false
	for absences := 0; absences < maxAbsences; absences++ {
		sent = sent || k.stdin.Send(r.client, frames)
		if k.stdin.Connected(r.client) {
			absences = 0
		}
		select {
		case line := <-p.answer:
			return line, line != endOfInput
		case <-ctx.Done():
			return "", false
		case <-checks:
		}
	}
	return "", false
}

func (k *Kernel) receiveInput(client string, m protocol.Message) {
	var content struct {
		Value *string `json:"value"`
	}
	if m.Type != "input_reply" || json.Unmarshal(m.Content, &content) != nil || content.Value == nil {
		k.log.Warn("dropped a message", "channel", "stdin", "type", m.Type, "reason", protocol.ErrMalformed)
		return
	}
	// jupyter_client does not say which prompt it answers; JupyterLab does.
	p := k.prompt.Load()
	answers := p != nil && p.client == client && (m.ParentID == "" || m.ParentID == p.id)
	if answers && k.prompt.CompareAndSwap(p, nil) {
		p.answer <- *content.Value
	}
}
