package supervise

import (
	"errors"
	"io"
	"os"

	"github.com/renoir-go/renoir/interp"
)

// filesVariable lists, in the child's environment, the descriptors that it inherits.
const filesVariable = "RENOIR_SUPERVISOR_FILES"

// The files that the child inherits, in order. Config.Files follow.
const (
	callsFile = iota
	repliesFile
	stderrFile
	firstExtraFile
)

const supervisorService, frontEndService = "Supervisor", "FrontEnd"

// duplex joins two pipes into a connection.
type duplex struct{ in, out *os.File }

func (d duplex) Read(p []byte) (int, error)  { return d.in.Read(p) }
func (d duplex) Write(p []byte) (int, error) { return d.out.Write(p) }
func (d duplex) Close() error                { return errors.Join(d.out.Close(), d.in.Close()) }

// Nothing is the argument or result of a call that has none.
type Nothing = struct{}

// Greeting is what a child starts from. Like Change, it is exported because net/rpc demands it.
type Greeting struct {
	Past   Past
	Folder string // for its temporary files, or empty
	// Inherited is set if it takes over in the middle of the Running cell.
	Inherited *Handover
	Running   *interp.Cell
}

// A Change cuts the kept cells to the first Unchanged, and adds others.
type Change struct {
	Unchanged int
	Added     []string
}

// service has the methods that a Link calls.
type service struct {
	child   *Child
	process *process
}

func (s service) update(change func(*State)) error {
	s.child.mu.Lock()
	defer s.child.mu.Unlock()
	if s.child.current == s.process {
		change(&s.child.state)
	}
	return nil
}

func (s service) Greet(_ Nothing, reply *Greeting) error {
	state, p := s.child.State(), s.process
	*reply = Greeting{Past: state.Past, Folder: p.folder, Inherited: p.inherited, Running: state.Running}
	return nil
}

func (s service) Ready(Nothing, *Nothing) error {
	if s.process.inherited != nil {
		return s.takeOver()
	}
	return s.update(func(state *State) { state.Ready = true })
}

func (s service) Begin(cell interp.Cell, _ *Nothing) error {
	return s.update(func(state *State) {
		state.Running = &cell
		state.Started++
	})
}

func (s service) End(change Change, _ *Nothing) error {
	return s.update(func(state *State) {
		state.Running = nil
		state.Kept = append(state.Kept[:change.Unchanged], change.Added...)
	})
}

func (s service) Leave(Nothing, *Nothing) error {
	return s.update(func(state *State) { state.Leaving = true })
}

func (s service) AwaitInterrupt(_ Nothing, number *int) error {
	select {
	case *number = <-s.process.interrupts:
		return nil
	case <-s.process.done:
		return io.EOF
	}
}
