// Package wire carries messages between the hosts of a job.
//
// Each host has one byte stream to its parent. A message travels as frames
// that say whom they are from and for, so a parent can pass them on without
// reading them. Messages from one host to another keep their order; nothing
// is promised between different pairs of hosts.
package wire

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

// A Kind says what a message holds.
type Kind uint8

// The kinds of messages.
const (
	// Deploy, from the session, gives a host its job.
	Deploy Kind = iota + 1
	// Stop, from the session, ends the job. The host answers with its last Report.
	Stop
	// Report, to the session, holds progress, rounds or a failure.
	Report
	// Print, to the session, holds whole lines of standard output.
	Print
	// Data holds a batch, or ends a sender's part of a round, or both.
	Data
	// Credit lets a sender send more batches.
	Credit
	// Refuse tells a sender that its batches are no longer wanted.
	Refuse
	// Decide holds a loop's next state, or its end.
	Decide
	// Ask, to the session, asks for a block of an input file, and Answer holds that.
	Ask
	Answer
	// Control and Piece pass between the session and a peer's service; see package remote.
	Control
	Piece
	// Drain, from the session, ends the job's sources, and its loops after their rounds.
	Drain
	// Memory, from the process that started a host, gives it its share of that machine's budget.
	Memory
)

// Session is the session's host number.
const Session = 0

const (
	// MaxFrame bounds a frame's payload. A longer message takes several frames.
	MaxFrame = 1 << 20
	// MaxMessage bounds a message, and so a batch, a loop's state or a job's captured values.
	MaxMessage = 1<<32 - 1
	// HeaderSize is the length of what precedes a frame's payload.
	HeaderSize = 10
)

// A Frame is a message, or a part of one.
type Frame struct {
	Kind     Kind
	From, To int
	// More says that the message goes on in the next frame between the same hosts.
	More    bool
	Payload []byte
}

// AppendFrame appends a frame whose payload is at most MaxFrame long.
func AppendFrame(dst []byte, f Frame) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(f.Payload)))
	dst = binary.LittleEndian.AppendUint16(dst, uint16(f.From))
	dst = binary.LittleEndian.AppendUint16(dst, uint16(f.To))
	more := byte(0)
	if f.More {
		more = 1
	}
	return append(append(dst, byte(f.Kind), more), f.Payload...)
}

// ReadFrame returns io.EOF only if r ends between two frames.
func ReadFrame(r io.Reader) (Frame, error) { return readFrame(r, nil) }

// A Router reads frames of which most are only passed on, and spares those an allocation.
type Router struct {
	In io.Reader
	// Keeps says whether a frame's payload is needed after the next Read. If it is nil, none is.
	Keeps func(header Frame) bool

	spare []byte
}

// Read is like ReadFrame.
func (r *Router) Read() (Frame, error) { return readFrame(r.In, r) }

func (r *Router) room(header Frame, size int) []byte {
	if r == nil || r.Keeps != nil && r.Keeps(header) {
		return make([]byte, size)
	}
	r.spare = slices.Grow(r.spare[:0], size)
	return r.spare[:size]
}

func readFrame(r io.Reader, router *Router) (Frame, error) {
	var header [HeaderSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return Frame{}, err
	}
	size := binary.LittleEndian.Uint32(header[:])
	if size > MaxFrame {
		return Frame{}, fmt.Errorf("a frame of %d bytes is over the limit of %d", size, MaxFrame)
	}
	f := Frame{
		From: int(binary.LittleEndian.Uint16(header[4:])),
		To:   int(binary.LittleEndian.Uint16(header[6:])),
		Kind: Kind(header[8]),
		More: header[9] != 0,
	}
	f.Payload = router.room(f, int(size))
	if _, err := io.ReadFull(r, f.Payload); err == io.EOF {
		return Frame{}, io.ErrUnexpectedEOF
	} else if err != nil {
		return Frame{}, err
	}
	return f, nil
}

// An Assembler joins the frames that are addressed to one host. Its zero value is ready.
type Assembler struct {
	partial map[int][][]byte // by sender
}

// Add returns the message that f completes, if it does.
func (a *Assembler) Add(f Frame) (message Frame, whole bool, err error) {
	earlier, goesOn := a.partial[f.From]
	if !goesOn && !f.More {
		return f, true, nil
	}
	parts, size := append(earlier, f.Payload), 0
	for _, part := range parts {
		size += len(part)
	}
	switch {
	case size > MaxMessage:
		return Frame{}, false, errTooLong
	case !f.More:
		delete(a.partial, f.From)
		f.Payload = slices.Concat(parts...)
		return f, true, nil
	case a.partial == nil:
		a.partial = map[int][][]byte{}
	}
	a.partial[f.From] = parts
	return Frame{}, false, nil
}

var errTooLong = fmt.Errorf("a message between hosts is over the limit of %d bytes", MaxMessage)
