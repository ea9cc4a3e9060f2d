package vm

import (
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
}

func newStarted() *started {
	return &started{
		goroutines: map[catalog.Position]int{}, processes: map[*os.Process]string{}, files: map[string]bool{},
	}
}

// asGoroutine returns what a new goroutine must call to do work in the caller's task.
func asGoroutine(work func()) func() {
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
	t.started.Lock()
	processes := maps.Clone(t.started.processes)
	t.started.Unlock()
	maps.DeleteFunc(processes, func(p *os.Process, _ string) bool { return !isRunning(p) })
	endTrees(slices.Collect(maps.Keys(processes)))
	return slices.Sorted(maps.Values(processes))
}

func (s *started) add(p *os.Process, name string) {
	s.Lock()
	defer s.Unlock()
	maps.DeleteFunc(s.processes, func(p *os.Process, _ string) bool { return !isRunning(p) })
	s.processes[p] = name
}
