package session

import (
	"bytes"
	"crypto/rand"
	"os"
	"sync"
)

// A capture is a pipe that cells print to. It outlives the session's process,
// so what was printed just before a crash is not lost.
type capture struct {
	writer *os.File
	mark   []byte
	marked chan struct{} // a value for each mark that is read; closed at the end

	mu sync.Mutex // one mark at a time
}

func newCapture(deliver func(text []byte)) (*capture, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	// No text holds the first byte, so text is never held back as a mark's start.
	c := &capture{writer: w, mark: []byte("\xff" + rand.Text()), marked: make(chan struct{}, 1)}
	go c.read(r, deliver)
	return c, nil
}

// catchUp returns once all that has been printed is delivered.
func (c *capture) catchUp() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, err := c.writer.Write(c.mark); err == nil {
		<-c.marked
	}
}

func (c *capture) read(r *os.File, deliver func(text []byte)) {
	defer close(c.marked)
	defer r.Close()
	buffer := make([]byte, 64<<10)
	held := 0
	for {
		n, err := r.Read(buffer[held:])
		if err != nil {
			return
		}
		text := buffer[:held+n]
		if before, after, found := bytes.Cut(text, c.mark); found {
			deliver(before)
			c.marked <- struct{}{}
			text = after
		}
		whole := len(text)
		if i := bytes.LastIndexByte(text, c.mark[0]); i >= 0 && bytes.HasPrefix(c.mark, text[i:]) {
			whole = i
		}
		deliver(text[:whole])
		held = copy(buffer, text[whole:])
	}
}
