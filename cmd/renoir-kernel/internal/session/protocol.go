// Package session is the kernel's use of package supervise. The kernel's process keeps
// the sockets, so it still answers when a cell takes every core or ends the session.
//
// Text and displays take different ways, and this keeps them in order: cells print
// to pipes that the kernel reads; a display is a call that blocks the cell; and the
// kernel flushes those pipes before it acts on any call, and when a cell ends.
package session

import "github.com/renoir-go/renoir/interp"

// Query is a place in a cell's text, counted in bytes.
type Query struct {
	Text   string
	Cursor int
}

// A Failure is why a cell did not finish.
type Failure struct {
	Kind    string // one of the constants below
	Message string
}

// Kinds of Failure.
const (
	CellError   = "Error"
	Interrupted = "Interrupted"
	Lost        = "SessionLost"
)

// The remaining types are exported only because net/rpc demands it.

// A Request is work for the session. One of its pointers is set.
type Request struct {
	Cell              *interp.Cell
	Number            int // of the Cell
	Complete, Inspect *Query
}

// A Reply is the outcome of a Request.
type Reply struct {
	Failure    *Failure
	Completion interp.Completion
	Doc        string
}

// InputReply answers a cell that reads standard input.
type InputReply struct {
	Line      string
	End       bool // there is no more input
	Abandoned bool // the cell was interrupted, or is over
}
