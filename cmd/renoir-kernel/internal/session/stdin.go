package session

import (
	"os"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	probeInterval = 20 * time.Millisecond
	// probeCount is how many intervals a read must last to count as waiting.
	// They are counted, not timed, so that a pause of the whole process is one.
	probeCount = 5
	// interruptGrace lets an interrupt reach a cell before the end of its input
	// does, so that the cell does not go on as if the input were complete.
	interruptGrace = 200 * time.Millisecond
)

// stdin is the pipe behind os.Stdin.
//
// A notebook has no keyboard to read from: the kernel must ask for each line,
// and only when a cell wants one. os.Stdin is an *os.File, whose Read cannot be
// intercepted. But a File lets one reader in at a time, so an empty read of our
// own stalls exactly while a cell's read is waiting for data.
type stdin struct {
	reader syscall.RawConn
	writer *os.File
	asking atomic.Bool
	ended  atomic.Bool
}

func replaceStdin() (*stdin, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	reader, err := r.SyscallConn()
	if err != nil {
		return nil, err
	}
	os.Stdin = r
	return &stdin{reader: reader, writer: w}, nil
}

// answer feeds waiting readers from ask, until stop is called at the cell's end.
func (in *stdin) answer(ask func() InputReply) (stop func(interrupted bool)) {
	done := make(chan struct{})
	go func() {
		for pause(probeInterval, done) && !in.ended.Load() {
			if in.hasWaitingReader(done) || in.programIsWaiting() {
				in.feed(ask, done)
			}
		}
	}()
	return func(interrupted bool) {
		close(done)
		// A reader left behind would take a line that is meant for a later cell.
		if in.asking.Load() || interrupted && in.hasWaitingReader(nil) {
			in.end()
		}
	}
}

func (in *stdin) feed(ask func() InputReply, done <-chan struct{}) {
	in.asking.Store(true)
	input := ask()
	if input.Abandoned {
		pause(interruptGrace, done)
	}
	in.asking.Store(false)
	if input.Abandoned || input.End {
		in.end()
	} else if _, err := in.writer.WriteString(input.Line + "\n"); err != nil {
		in.end()
	}
}

// end makes every read return io.EOF. The next cell gets a new pipe.
func (in *stdin) end() {
	in.ended.Store(true)
	_ = in.writer.Close()
}

func (in *stdin) hasWaitingReader(done <-chan struct{}) bool {
	passed := make(chan struct{})
	go func() {
		defer close(passed)
		if in.reader.Read(func(uintptr) bool { return true }) != nil {
			in.end() // a cell has closed os.Stdin
		}
	}()
	for range probeCount {
		select {
		case <-passed:
			return false
		case <-done:
			return false
		case <-time.After(probeInterval):
		}
	}
	return true
}

// pause sleeps, and reports false if done cut it short.
func pause(d time.Duration, done <-chan struct{}) bool {
	select {
	case <-time.After(d):
		return true
	case <-done:
		return false
	}
}
