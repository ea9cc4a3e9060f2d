package host

import (
	"bytes"
	"context"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// A LineWriter passes on whole lines.
type LineWriter struct {
	// Print must not keep its argument.
	Print func(lines []byte)

	mu      sync.Mutex
	partial []byte
}

// longestLine bounds the memory that a line with no end can take.
const longestLine = 16 << 20

func (w *LineWriter) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	end := bytes.LastIndexByte(text, '\n') + 1
	if len(w.partial) > longestLine {
		end = len(text)
	}
	if end > 0 {
		w.Print(append(w.partial, text[:end]...))
		w.partial = w.partial[:0]
	}
	w.partial = append(w.partial, text[end:]...)
	return len(text), nil
}

// Flush passes on a last line that has no end.
func (w *LineWriter) Flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.partial) > 0 {
		w.Print(w.partial)
		w.partial = nil
	}
}

// Entering returns a flow.Host's Enter.
// It gives each goroutine its own writer, so that replicas do not mix their lines.
func Entering(enter func(context.Context, io.Writer), print func(lines []byte)) func(context.Context) (leave func()) {
	if enter == nil {
		return nil
	}
	return func(ctx context.Context) func() {
		stdout := &LineWriter{Print: print}
		enter(ctx, stdout)
		return stdout.Flush
	}
}

// Stdout is where compiled closures print.
var Stdout SharedLines

// SharedLines writes to standard output, and holds each goroutine's unfinished line back.
type SharedLines struct {
	mu         sync.Mutex
	unfinished []unfinishedLine
	// direct holds the goroutines that have used os.Stdout, whose text must keep its order instead.
	direct map[string]bool
}

type unfinishedLine struct {
	goroutine string
	*LineWriter
}

func (s *SharedLines) Write(text []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unfinished) == 0 && bytes.HasSuffix(text, []byte("\n")) {
		return os.Stdout.Write(text)
	}
	id := flow.GoroutineID()
	if s.direct[id] {
		return os.Stdout.Write(text)
	}
	i := s.find(id)
	if i < 0 {
		i = len(s.unfinished)
		s.unfinished = append(s.unfinished, unfinishedLine{id, &LineWriter{Print: func(lines []byte) {
			_, _ = os.Stdout.Write(lines)
		}}})
	}
	n, err := s.unfinished[i].Write(text)
	if len(s.unfinished[i].partial) == 0 {
		s.unfinished = slices.Delete(s.unfinished, i, i+1)
	}
	return n, err
}

// Use stands around each mention of the variable os.Stdout, so that no
// write to that overtakes a line that is held back.
func (s *SharedLines) Use(stdout **os.File) **os.File {
	id := flow.GoroutineID()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.direct == nil {
		s.direct = map[string]bool{}
	}
	s.direct[id] = true
	if i := s.find(id); i >= 0 {
		s.unfinished[i].Flush()
		s.unfinished = slices.Delete(s.unfinished, i, i+1)
	}
	return stdout
}

func (s *SharedLines) find(goroutine string) int {
	return slices.IndexFunc(s.unfinished, func(line unfinishedLine) bool { return line.goroutine == goroutine })
}

func (s *SharedLines) flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, line := range s.unfinished {
		line.Flush()
	}
	s.unfinished = nil
}
