// Package supervise runs a session in a child process, because Go's fatal errors
// (concurrent map writes, no memory left) cannot be recovered from. Both front ends use it.
//
// The child calls its supervisor through net/rpc, over two pipes, and is never
// called itself. It reports each step before it takes it. So whenever it dies, the
// supervisor knows which cell it was in and which cells to keep. A front end adds
// calls of its own, by which its child fetches cells.
//
// One call, AwaitInterrupt, is always under way. The child ignores SIGINT, which lets
// a signal sent to either the process or its group count once, and lets the supervisor
// kill a child that does not obey. Calls are served concurrently, so an interrupt may
// overtake its cell or come after it; it therefore names the cell by number.
//
// When that call fails, the supervisor has died or wants the child to stop. Whichever
// of the two lives longer removes the temporary files.
//
// The child's descriptor 2, where Go writes its crash report, is a third pipe.
// Its os.Stderr is another descriptor.
package supervise

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/crash"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/scratch"
	"github.com/renoir-go/renoir/interp"
)

// Config says how to start a child.
type Config struct {
	// Program is the executable to run. The default is this one.
	Program string
	// Args is the command line with which this program is run again, to call Attach. The default is os.Args.
	Args []string
	// Stdin may be nil. Stderr becomes the child's os.Stderr.
	Stdin, Stdout, Stderr *os.File
	// Files become the child's Link.Files.
	Files []*os.File
	// Log receives what the child writes to descriptor 2: a crash report only if LogCrashes is set.
	Log        io.Writer
	LogCrashes bool
	// Isolate gives the child a process group of its own, all of which ends with it.
	// A child that reads the terminal cannot have one.
	Isolate bool
}

// A Supervisor starts one session after another, and hands each the cells of those before it.
type Supervisor struct {
	scratch scratch.Folder
	latest  *Child
}

// New prepares to run sessions. The caller must call Close.
func New() *Supervisor {
	s := &Supervisor{scratch: scratch.Folder{Prefix: "renoir-session-"}}
	go s.scratch.RemoveAbandoned()
	return s
}

// Close removes the sessions' temporary files. The latest child must have ended.
func (s *Supervisor) Close() { s.scratch.Close() }

// Start starts a child, which waits until it is served. The one before it must have ended.
func (s *Supervisor) Start(config Config) (*Child, error) {
	var past Past
	if s.latest != nil {
		past = s.latest.State().Past
		past.Deaths++
		if death := s.latest.Death(); death.Cell != nil {
			past.Kept = append(slices.Clip(past.Kept), death.commentOut())
		}
	}
	child, err := startChild(config, past, func() string {
		// If there is nowhere to write, the jobs that need files will say so.
		folder, _ := s.scratch.MakeInside("files-")
		return folder
	})
	if err != nil {
		return nil, fmt.Errorf("cannot start the session's process: %w", err)
	}
	s.latest = child
	return child, nil
}

// Past is what a new session inherits from those that died.
type Past struct {
	Deaths  int
	Started int      // how many cells were started, and so the number of the latest
	Kept    []string // the cells that %save would write
}

// A Death is an end that the session did not choose.
type Death struct {
	Cause  string           // a phrase, such as "concurrent map writes"
	Advice string           // a sentence, or empty
	Cell   *interp.Cell     // the cell that was running, or nil
	At     linkage.Position // where the goroutine at fault was, if that is known
}

// Death explains the end of a child that is Done.
func (c *Child) Death() Death {
	death := Death{Cause: c.exit.Reason, Cell: c.State().Running, At: crash.Position(c.exit.Report)}
	switch {
	case c.abandoned.Load():
		death.Cause = "it was ended because the cell did not stop"
	case death.Cause == "":
		death.Cause = "its process " + c.exit.String()
	}
	death.Advice = crash.Advice(death.Cause)
	return death
}

// String says where and why the session died.
func (d Death) String() string {
	switch {
	case d.At.Line > 0:
		return fmt.Sprintf("%s:%d:%d: the session died: %s", d.At.File, d.At.Line, max(d.At.Column, 1), d.Cause)
	case d.Cell != nil:
		return fmt.Sprintf("%s:%d:1: the session died in this cell: %s", d.Cell.File, d.Cell.Line, d.Cause)
	}
	return "the session died: " + d.Cause
}

// commentOut keeps the fatal cell in a form that is safe to load.
func (d Death) commentOut() string {
	text := fmt.Sprintf("The session died in this cell: %s\n%s", d.Cause, strings.TrimRight(d.Cell.Text, "\n"))
	return "// " + strings.ReplaceAll(text, "\n", "\n// ")
}
