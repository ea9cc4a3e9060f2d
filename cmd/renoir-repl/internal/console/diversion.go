package console

import (
	"bytes"
	"io"
	"sync"
)

// flushMark is a string that terminals ignore, should one ever reach them.
var flushMark = []byte("\x00\x1b_renoir flush\x1b\\")

// A Diversion copies what cells print from a pipe to the screen.
//
// The copy lags, so a result drawn directly could overtake the prints before
// it. Flush therefore sends a mark down the pipe and waits for the copier to
// come to it. Marks are small enough to be written in one piece, but may be
// read in two, so the copier keeps back an end that could be the start of one.
type Diversion struct {
	pipe    io.Writer
	turn    sync.Mutex    // one mark is under way at a time
	reached chan struct{} // closed when the pipe ends
}

// Divert starts copying from the pipe's reading end. Flush needs the writing end.
func Divert(to io.Writer, reading io.Reader, writing io.Writer) *Diversion {
	d := &Diversion{pipe: writing, reached: make(chan struct{}, 1)}
	go d.copy(to, reading)
	return d
}

// Flush waits until all that is in the pipe has been copied.
func (d *Diversion) Flush() {
	d.turn.Lock()
	defer d.turn.Unlock()
	if _, err := d.pipe.Write(flushMark); err == nil {
		<-d.reached
	}
}

func (d *Diversion) copy(to io.Writer, from io.Reader) {
	defer close(d.reached)
	buffer := make([]byte, 32<<10)
	kept := 0
	for {
		n, err := from.Read(buffer[kept:])
		rest := buffer[:kept+n]
		for {
			before, after, marked := bytes.Cut(rest, flushMark)
			if !marked {
				break
			}
			write(to, before)
			select {
			case d.reached <- struct{}{}:
			default: // a cell printed the mark
			}
			rest = after
		}
		end := bytes.LastIndexByte(rest, flushMark[0])
		if end < 0 || !bytes.HasPrefix(flushMark, rest[end:]) {
			end = len(rest)
		}
		write(to, rest[:end])
		kept = copy(buffer, rest[end:])
		if err != nil {
			return
		}
	}
}

func write(to io.Writer, p []byte) {
	if len(p) > 0 {
		_, _ = to.Write(p) // the pipe must be drained, or cells would block
	}
}
