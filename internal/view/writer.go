package view

import (
	"fmt"
	"io"
	"sync"
)

// Writers returns an Output for files and pipes. Results and prints go to
// stdout as plain text, notes go to stderr, and progress is not drawn.
func Writers(stdout, stderr io.Writer) Output {
	return &writers{stdout: stdout, stderr: stderr}
}

type writers struct {
	mu             sync.Mutex
	stdout, stderr io.Writer
}

func (w *writers) Show(item Item) { _, _ = io.WriteString(w, item.Text(Style{})+"\n") }

func (w *writers) Note(message string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = fmt.Fprintln(w.stderr, "note:", message)
}

func (w *writers) Live(Item) Live { return undrawn{w} }

func (w *writers) Prints() io.Writer { return w }

func (w *writers) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stdout.Write(p)
}

// undrawn is a live item of which only the result is seen.
type undrawn struct{ out Output }

func (undrawn) Update(Item)        {}
func (u undrawn) Finish(item Item) { u.out.Show(item) }
func (undrawn) Keep(Item)          {}
func (undrawn) Remove()            {}
