// Package session runs the session in a process of its own. The kernel's
// process keeps the sockets, so it still answers when a cell takes every core,
// and it can say what happened when one of Go's fatal errors ends the session.
//
// The two processes call each other through net/rpc, over a pair of pipes for
// each direction. Text and displays take different ways, and this keeps them in
// order: cells print to pipes that the kernel reads; a display is a call that
// blocks the cell; and the kernel, before it acts on any call and when a cell
// ends, writes a mark into those same pipes and waits until it has read it.
//
// Cells are numbered in each process. An interrupt names its cell, because calls
// run concurrently and it may overtake the cell or arrive after it.
package session

import (
	"errors"
	"io"
	"os"
)

// Cell is the text to run, and its name in error messages.
type Cell struct {
	Name, Text string
}

// Query is a place in a cell's text, counted in bytes.
type Query struct {
	Text   string
	Cursor int
}

// Completion lists what could replace the bytes from Start to End.
type Completion struct {
	Start, End int
	Candidates []Candidate
}

// Candidate is one completion. Kind is "variable", "method" and the like.
type Candidate struct {
	Text, Kind, Detail string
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

// Nothing is the argument or result of a call that has none.
type Nothing = struct{}

// RunArgs starts a cell.
type RunArgs struct {
	Number int
	Cell   Cell
}

// RunReply ends a cell.
type RunReply struct {
	Failure *Failure
	// The cells that %save would write are now the first Unchanged of those before, and then Added.
	Unchanged int
	Added     []string
}

// InputReply answers a cell that reads standard input.
type InputReply struct {
	Line      string
	End       bool // there is no more input
	Abandoned bool // the cell was interrupted, or is over
}

// The files that the session's process inherits, beside the standard three.
const (
	requestsFile = iota
	repliesFile
	callsFile
	answersFile
	// stderrFile is the cells' standard error. The process's own is left to
	// Go's runtime, whose last words the kernel reads there.
	stderrFile
	inheritedFiles
)

// duplex joins two pipes into a connection.
type duplex struct {
	io.ReadCloser
	out *os.File
}

func (d duplex) Write(p []byte) (int, error) { return d.out.Write(p) }
func (d duplex) Close() error                { return errors.Join(d.out.Close(), d.ReadCloser.Close()) }
