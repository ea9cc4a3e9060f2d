package vm

import (
	"crypto/rand"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// started is what a task has set going, and has not seen finish.
type started struct {
	sync.Mutex
	goroutines map[catalog.Position]int // by the place of the go statement
	processes  map[*os.Process]string   // with their names
	files      map[string]bool          // that it has opened since TakeFiles
	entry      string                   // see mark
	ended      []string                 // the names of the processes that were ended as they started
	// starting is held, for reading, while a process may be running and not yet listed.
	starting sync.RWMutex
}

func newStarted() *started {
	return &started{
		goroutines: map[catalog.Position]int{}, processes: map[*os.Process]string{}, files: map[string]bool{},
	}
}

// asGoroutine returns what a new goroutine must call to do work in the caller's task.
func asGoroutine(work func()) func() {
	forbidRestart("it starts goroutines")
	f := currentFrame()
	t, at := f.task.forGoroutines(), f.position()
	if t.inJob { // its goroutines end with the job, as in a job process, and no cell can wait for them
		return func() { t.Run(work) }
	}
	t.started.count(at, +1)
	return func() {
		t.Run(func() {
			returned := false
			defer func() {
				if returned || t.ctx.Err() == nil {
					t.started.count(at, -1)
				}
			}()
			work()
			returned = true
		})
	}
}

func (s *started) count(at catalog.Position, change int) {
	s.Lock()
	defer s.Unlock()
	s.goroutines[at] += change
	if s.goroutines[at] == 0 {
		delete(s.goroutines, at)
	}
}

// Unfinished counts the goroutines that t has started and that are running or were stopped, by where they started.
func (t *Task) Unfinished() map[catalog.Position]int {
	t.started.Lock()
	defer t.started.Unlock()
	return maps.Clone(t.started.goroutines)
}

// EndProcesses ends the processes that t and its jobs have started, with their descendants, and returns their names.
func (t *Task) EndProcesses() (names []string) {
	t.started.starting.Lock()
	defer t.started.starting.Unlock()
	t.started.Lock()
	processes, entry := maps.Clone(t.started.processes), t.started.entry
	names = slices.Clone(t.started.ended)
	t.started.Unlock()
	maps.DeleteFunc(processes, func(p *os.Process, _ string) bool { return !isRunning(p) })
	var descendants map[*os.Process]string
	if entry != "" {
		descendants = withEnvironment(entry)
	}
	endTrees(slices.AppendSeq(slices.Collect(maps.Keys(processes)), maps.Keys(descendants)))
	if len(names)+len(processes) == 0 {
		processes = descendants
	}
	names = slices.AppendSeq(names, maps.Values(processes))
	slices.Sort(names)
	return names
}

// mark returns an entry for the environment of the task's processes, which no other task has.
func (s *started) mark() string {
	s.Lock()
	defer s.Unlock()
	if s.entry == "" {
		s.entry = "RENOIR_CELL=" + rand.Text()
	}
	return s.entry
}

func (s *started) add(p *os.Process, name string) {
	s.Lock()
	defer s.Unlock()
	maps.DeleteFunc(s.processes, func(p *os.Process, _ string) bool { return !isRunning(p) })
	s.processes[p] = name
}
