package supervise

import (
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A Link is the child's end of the pipes to its supervisor.
type Link struct {
	// Past is what earlier sessions left.
	Past Past
	// Stderr is the supervisor's standard error.
	Stderr *os.File
	// Diverted is nil unless prints are.
	Diverted *Diverted

	traces  *os.File // descriptor 2, which the garbage collector must not close
	scratch string
	encoder *gob.Encoder
	cells   chan Cell
	kept    []string        // as the supervisor has them
	alive   context.Context // cancelled when the supervisor is gone or says to stop

	mu        sync.Mutex
	interrupt context.CancelFunc
	tidy      []func()
}

// Diverted holds the ends of the pipe that os.Stdout writes to, and the file that it stands in for.
type Diverted struct{ Reading, Writing, Stdout *os.File }

// Attach returns the link to the supervisor that started this process, or nil
// if none did. It replaces os.Stderr.
func Attach() (*Link, error) {
	list := os.Getenv(filesVariable)
	if list == "" {
		return nil, nil
	}
	_ = os.Unsetenv(filesVariable) // the processes that this one starts are not sessions
	files, err := inheritFiles(list)
	if err != nil {
		return nil, err
	}
	// Catching differs from ignoring in that it is not inherited.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGHUP)

	l := &Link{Stderr: files[stderrFile], encoder: gob.NewEncoder(files[reportsFile]), cells: make(chan Cell, 1)}
	l.traces, os.Stderr = os.Stderr, l.Stderr
	if len(files) > printsWriteFile {
		l.Diverted = &Diverted{Reading: files[printsReadFile], Writing: files[printsWriteFile], Stdout: files[stdoutFile]}
	}

	decoder := gob.NewDecoder(files[ordersFile])
	var first order
	if err := decoder.Decode(&first); err != nil {
		return nil, fmt.Errorf("the supervisor is gone: %w", err)
	}
	l.Past, l.kept, l.scratch = first.Past, first.Past.Kept, first.Scratch
	var lose context.CancelFunc
	l.alive, lose = context.WithCancel(context.Background())
	go func() {
		l.obey(decoder)
		lose()
		l.shutDown()
	}()
	return l, nil
}

func inheritFiles(list string) ([]*os.File, error) {
	var files []*os.File
	for field := range strings.SplitSeq(list, ",") {
		descriptor, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			break
		}
		files = append(files, inherit(uintptr(descriptor), "/dev/stderr"))
	}
	if len(files) <= stderrFile {
		return nil, fmt.Errorf("%s is for renoir-repl's own use; unset it", filesVariable)
	}
	return files, nil
}

func (l *Link) obey(orders *gob.Decoder) {
	for {
		var o order
		if orders.Decode(&o) != nil {
			return
		}
		switch o.Kind {
		case orderCell:
			l.cells <- o.Cell
		case orderEnd:
			close(l.cells)
		case orderInterrupt:
			l.mu.Lock()
			if l.interrupt != nil {
				l.interrupt()
			}
			l.mu.Unlock()
		}
	}
}

// OnLoss adds to what is done, last added first, before the process exits for
// want of a supervisor. It is done on another goroutine, and for a limited time.
func (l *Link) OnLoss(tidy func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tidy = append(l.tidy, tidy)
}

func (l *Link) shutDown() {
	l.mu.Lock()
	steps := slices.Clone(l.tidy)
	l.mu.Unlock()
	done := make(chan struct{})
	go func() {
		defer close(done)
		for _, tidy := range slices.Backward(steps) {
			tidy()
		}
	}()
	select {
	case <-done:
	case <-time.After(shutdownLimit):
	}
	_ = os.RemoveAll(l.scratch)
	os.Exit(1)
}

// report fails only without a supervisor, which obey notices too.
func (l *Link) report(r report) { _ = l.encoder.Encode(r) }

// Ready says that the session has started.
func (l *Link) Ready() { l.report(report{Kind: reportReady}) }

// NextCell returns the script's next cell, or false at its end.
func (l *Link) NextCell() (Cell, bool) {
	l.report(report{Kind: reportWantsCell})
	cell, more := <-l.cells
	return cell, more
}

// Begin says that a cell is about to run, and returns the context that Ctrl-C cancels.
func (l *Link) Begin(cell Cell) context.Context {
	l.mu.Lock()
	var ctx context.Context
	ctx, l.interrupt = context.WithCancel(l.alive)
	l.mu.Unlock()
	l.report(report{Kind: reportStarted, Cell: cell})
	return ctx
}

// End says that the cell has ended, and which cells are now worth saving. The
// cell's context stays as it is, for the goroutines that outlive the cell.
func (l *Link) End(kept []string) {
	l.mu.Lock()
	l.interrupt = nil
	l.mu.Unlock()
	same := 0
	for same < min(len(kept), len(l.kept)) && kept[same] == l.kept[same] {
		same++
	}
	l.report(report{Kind: reportEnded, Unchanged: same, Added: kept[same:]})
	l.kept = append(l.kept[:same:same], kept[same:]...)
}

// Exit tidies up and ends the process with a status that the supervisor passes on.
func (l *Link) Exit(status int, tidy func()) {
	l.report(report{Kind: reportLeaving})
	tidy()
	_ = os.RemoveAll(l.scratch) // the supervisor may have died unnoticed
	os.Exit(status)
}
