// Package printpipe copies what cells print from a pipe to a front end.
//
// The copy lags, so a result that is shown directly could overtake the prints
// before it. Flush therefore sends a mark down the pipe and waits for the copier
// to come to it. A mark is small enough to be written in one piece, but may be
// read in two, so the copier keeps back an end that could be the start of one.
package printpipe

import (
	"bytes"
	"crypto/rand"
	"io"
	"sync"
)

// A Copier empties one pipe.
type Copier struct {
	pipe    io.Writer
	mark    []byte
	turn    sync.Mutex    // one mark is under way at a time
	reached chan struct{} // a value for each mark that is read; closed when the pipe ends
}

// Start starts copying from the pipe's reading end. Flush needs the writing end.
func Start(to io.Writer, reading io.Reader, writing io.Writer) *Copier {
	// Terminals ignore such a string, should a crash leave one in the pipe.
	mark := "\x00\x1b_" + rand.Text() + "\x1b\\"
	c := &Copier{pipe: writing, mark: []byte(mark), reached: make(chan struct{}, 1)}
	go c.copy(to, reading)
	return c
}

// Flush waits until all that is in the pipe has been copied.
func (c *Copier) Flush() {
	c.turn.Lock()
	defer c.turn.Unlock()
	if _, err := c.pipe.Write(c.mark); err == nil {
		<-c.reached
	}
}

func (c *Copier) copy(to io.Writer, from io.Reader) {
	defer close(c.reached)
	buffer := make([]byte, 64<<10)
	kept := 0
	for {
		n, err := from.Read(buffer[kept:])
		text := buffer[:kept+n]
		if before, after, found := bytes.Cut(text, c.mark); found {
			write(to, before)
			c.reached <- struct{}{}
			text = after
		}
		end := bytes.LastIndexByte(text, c.mark[0])
		if end < 0 || !bytes.HasPrefix(c.mark, text[end:]) {
			end = len(text)
		}
		write(to, text[:end])
		kept = copy(buffer, text[end:])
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
