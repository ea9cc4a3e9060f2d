package output

import (
	"bytes"
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/renoir-go/renoir/internal/common/english"
)

// A cell shows the head of each stream and, of what is beyond it, the tail.
const (
	headLines = 10_000
	headSize  = 400_000
	tailLines = 10
	tailSize  = 1_000

	// maxChunks bounds the messages that text sends at once, however often it
	// switches between the streams.
	maxChunks = 8
	// redrawTime is how often a tail is shown while its cell still runs.
	redrawTime = 500 * time.Millisecond
)

// Stream is standard output or standard error.
type Stream int

// The two streams.
const (
	Stdout Stream = iota
	Stderr
)

func (s Stream) String() string { return [...]string{"stdout", "stderr"}[s] }

type streamContent struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// A chunk is text that waits to be sent.
type chunk struct {
	stream Stream
	text   []byte
}

// stream is one cell's use of a Stream.
type stream struct {
	lines, size int
	full        bool
	midLine     bool   // the text sent so far does not end its line
	partialRune []byte // the start of a character whose rest has not come
	overflow    overflow
}

// overflow is the text that came after the head and has not been accounted for.
type overflow struct {
	tail        []byte
	lines, size int // of what went before tail
	changed     bool
	drawnAt     time.Time
	displayID   string
}

// Print adds text, which may end in the middle of a line or of a character.
func (a *Area) Print(to Stream, text []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.muted {
		return
	}
	s := &a.streams[to]
	text = append(s.partialRune, text...)
	whole := wholeRunes(text)
	s.partialRune = bytes.Clone(text[whole:])
	a.add(to, text[:whole])
	a.scheduleTick()
}

func (a *Area) releasePartialRune(to Stream) {
	s := &a.streams[to]
	a.add(to, s.partialRune)
	s.partialRune = nil
}

func (a *Area) add(to Stream, text []byte) {
	s := &a.streams[to]
	n := s.admit(text)
	a.queue(to, text[:n])
	s.overflow.add(text[n:])
}

// admit returns how much of text belongs to the head.
func (s *stream) admit(text []byte) int {
	if s.full {
		return 0
	}
	room := text
	if len(room) > headSize-s.size {
		room = room[:wholeRunes(room[:headSize-s.size])]
	}
	n := 0
	for line := range bytes.Lines(room) {
		if s.lines == headLines {
			break
		}
		n += len(line)
		if line[len(line)-1] == '\n' {
			s.lines++
		}
	}
	s.size += n
	s.full = n < len(text)
	return n
}

// wholeRunes is the length of text without an unfinished last character.
func wholeRunes(text []byte) int {
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax); i-- {
		if utf8.RuneStart(text[i]) {
			if !utf8.FullRune(text[i:]) {
				return i
			}
			break
		}
	}
	return len(text)
}

func (a *Area) queue(to Stream, text []byte) {
	if len(text) == 0 {
		return
	}
	a.streams[to].midLine = text[len(text)-1] != '\n'
	for i, c := range slices.Backward(a.pending) {
		if c.stream == to {
			a.pending[i].text = append(c.text, text...)
			return
		}
		if len(a.pending) < maxChunks {
			break
		}
	}
	a.pending = append(a.pending, chunk{to, bytes.Clone(text)})
}

func (a *Area) sendPending() {
	for _, c := range a.pending {
		a.displays.bottom = ""
		a.send("stream", streamContent{c.stream.String(), string(c.text)})
	}
	a.pending = nil
}

// settleText sends all text so far, so that what is sent next comes after it.
func (a *Area) settleText() {
	for to := range a.streams {
		s := &a.streams[to]
		if s.overflow.displayID != "" {
			a.erase(s.overflow.displayID)
		}
		if s.overflow.size > 0 && s.midLine {
			a.queue(Stream(to), []byte("\n"))
		}
		a.queue(Stream(to), []byte(s.overflow.String()))
		s.overflow = overflow{}
	}
	a.sendPending()
}

// drawOverflow shows a tail in place, so that a cell which prints for hours can
// still be followed.
func (a *Area) drawOverflow(o *overflow) {
	if !o.changed {
		return
	}
	if time.Since(o.drawnAt) < redrawTime {
		a.scheduleTick()
		return
	}
	o.changed, o.drawnAt = false, time.Now()
	if o.displayID == "" {
		o.displayID = a.open(plain(o.String()))
	} else {
		a.redraw(o.displayID, plain(o.String()))
	}
}

func (o *overflow) add(text []byte) {
	if len(text) == 0 {
		return
	}
	if o.drawnAt.IsZero() {
		o.drawnAt = time.Now()
	}
	all := append(o.tail, text...)
	cut := tailStart(all)
	o.lines += bytes.Count(all[:cut], []byte("\n"))
	o.size += cut
	o.tail, o.changed = bytes.Clone(all[cut:]), true
}

// tailStart finds the last few whole lines or, of one long line, the end.
func tailStart(text []byte) int {
	start := len(text)
	for range tailLines {
		if start == 0 {
			break
		}
		previous := bytes.LastIndexByte(text[:start-1], '\n') + 1
		if len(text)-previous > tailSize {
			break
		}
		start = previous
	}
	if start == len(text) {
		start = wholeRunes(text[:len(text)-tailSize])
	}
	return start
}

func (o *overflow) String() string {
	switch {
	case o.size == 0:
		return string(o.tail)
	case o.lines == 0:
		return fmt.Sprintf("[… %s left out …]\n%s", english.Plural(o.size, "byte"), o.tail)
	}
	return fmt.Sprintf("[… %s (%s) left out …]\n%s",
		english.Plural(o.lines, "line"), english.Plural(o.size, "byte"), o.tail)
}
