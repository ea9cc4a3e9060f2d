// Package output turns what cells print and show into Jupyter's output
// messages: in order, within a budget for each cell, and slowly enough for
// Jupyter's server, which discards what comes faster than 1,000 messages or
// 1 MB of text a second.
package output

import (
	"sync"
	"time"
)

const (
	// gatherTime is how long printed text waits for more to join it.
	gatherTime = 50 * time.Millisecond
	// After a cell's first burst of messages, each one takes pace.
	burst = 500
	pace  = 2 * time.Millisecond
)

// Data is one thing's renderings, by media type.
type Data map[string]string

// Publish sends a message on behalf of one cell.
type Publish func(msgType string, content any)

// An Area is the output area of the latest cell. What a goroutine prints after
// its cell has ended goes there too. Its methods may be called from any goroutine.
type Area struct {
	mu      sync.Mutex
	publish Publish         // nil before the first cell
	early   []func(Publish) // for the first cell, from the session's start
	count   int             // the cell's execution count
	sent    int
	muted   bool
	echoing bool // see EchoFinalFrames
	result  Data

	streams [2]stream
	pending []chunk
	timer   *time.Timer // set while a call of tick is due

	displays displays
	live     map[int]string // display ids of live items; empty for one left out
}

// NewArea returns an Area that keeps its output for the first cell.
func NewArea() *Area {
	return &Area{live: map[int]string{}}
}

// Begin sends further output to a new cell, with a fresh budget.
func (a *Area) Begin(count int, publish Publish) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.settle()
	for _, send := range a.early {
		send(publish)
	}
	a.publish, a.early, a.count, a.sent, a.result = publish, nil, count, 0, nil
	a.echoing = false
	a.streams, a.displays = [2]stream{}, displays{}
}

// EchoFinalFrames is for a cell whose front end may ignore updates, and so show only a live display's first frame.
// The last is then also sent as a display of its own, which an update erases wherever updates do work.
func (a *Area) EchoFinalFrames() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.echoing = true
}

// Mute discards output until End.
func (a *Area) Mute() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.settle()
	a.muted, a.result = true, nil
}

// Flush sends the text that is waiting for more.
func (a *Area) Flush() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.settleText()
}

// End sends all that is held back and says what was left out. It returns the
// value of the cell's last expression, if there was one.
func (a *Area) End() Data {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.settle()
	a.muted = false
	return a.result
}

func (a *Area) settle() {
	for s := range a.streams {
		a.releasePartialRune(Stream(s))
	}
	a.settleText()
	a.settleDisplays()
}

// send may sleep with the lock held, which is what slows a cell that floods.
func (a *Area) send(msgType string, content any) {
	if a.publish == nil {
		a.early = append(a.early, func(publish Publish) { publish(msgType, content) })
		return
	}
	a.sent++
	if a.sent > burst {
		time.Sleep(pace)
	}
	a.publish(msgType, content)
}

func (a *Area) scheduleTick() {
	if a.timer == nil {
		a.timer = time.AfterFunc(gatherTime, a.tick)
	}
}

func (a *Area) tick() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.timer = nil
	a.sendPending()
	for s := range a.streams {
		a.drawOverflow(&a.streams[s].overflow)
	}
}
