package session

import (
	"io"
	"sync/atomic"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/output"
	"github.com/renoir-go/renoir/internal/supervise"
	"github.com/renoir-go/renoir/internal/view"
)

// notebook is the session's view.Output. It renders items and sends them to the kernel.
type notebook struct {
	kernel *supervise.Link
	prints io.Writer
	lives  atomic.Int64
}

var _ view.ResultOutput = (*notebook)(nil)

// send fails only when the kernel has gone, and then this process is ending too.
func (n *notebook) send(e output.Event) { _ = n.kernel.Call("Apply", e, &supervise.Nothing{}) }

func (n *notebook) Show(item view.Item) { n.show(view.Outputs(item)) }

func (n *notebook) show(outputs []map[string]string) {
	for _, data := range outputs {
		n.send(output.Event{Action: output.Show, Data: data})
	}
}

func (n *notebook) Result(item view.Item) {
	outputs := view.Outputs(item)
	last := len(outputs) - 1
	n.show(outputs[:last])
	n.send(output.Event{Action: output.Result, Data: outputs[last]})
}

func (n *notebook) Note(message string) {
	n.send(output.Event{Action: output.Show, Data: output.Note(message)})
}

// Anchored implements view.AnchoredOutput.
func (n *notebook) Anchored() {}

func (n *notebook) Prints() io.Writer { return n.prints }

func (n *notebook) Live(item view.Item) view.Live {
	l := live{n, int(n.lives.Add(1))}
	l.Update(item)
	return l
}

type live struct {
	notebook *notebook
	number   int
}

func (l live) Update(item view.Item) {
	l.notebook.send(output.Event{Action: output.Draw, Live: l.number, Data: view.MIME(item)})
}

func (l live) Finish(item view.Item) {
	outputs := view.Outputs(item)
	l.notebook.send(output.Event{Action: output.Finish, Live: l.number, Data: outputs[0]})
	l.notebook.show(outputs[1:])
}

func (l live) Keep(item view.Item) { l.Finish(item) }
func (l live) Remove()             { l.notebook.send(output.Event{Action: output.Remove, Live: l.number}) }
