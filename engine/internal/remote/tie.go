package remote

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// A tie is a job's stream to another peer. Frames can be sent on it before it has been made.
type tie struct {
	out     *wire.Writer
	life    context.Context
	claimed atomic.Bool
	made    chan struct{}
	stream  io.Writer // once made is closed
}

func newTie(life context.Context) *tie {
	t := &tie{life: life, made: make(chan struct{})}
	t.out = wire.NewWriter(t)
	context.AfterFunc(life, t.out.Abandon)
	return t
}

func (t *tie) Write(frames []byte) (int, error) {
	select {
	case <-t.made:
		return t.stream.Write(frames)
	case <-t.life.Done():
		return 0, t.life.Err()
	}
}

func (j *job) dialTie(number int) {
	stream, err := j.dialer.Dial(j.tied, j.Peers[number])
	if err != nil {
		j.loseTie(number, err)
		return
	}
	ch := newChannel(stream)
	defer ch.close()
	defer context.AfterFunc(j.tied, func() { _ = stream.Close() })()
	_ = ch.out.Send(control(opening{Purpose: toTie, Job: j.Job, Host: j.Host})) // reading meets the same error
	j.acceptTie(number, ch)
}

// acceptTie takes over a stream to the host with that number, until it breaks or the job ends.
func (j *job) acceptTie(number int, ch *channel) {
	t := j.ties[number]
	if t == nil || t.claimed.Swap(true) {
		return
	}
	defer context.AfterFunc(j.tied, func() { _ = ch.stream.Close() })()
	ch.out.Close() // the tie writes with its own
	t.stream = ch.stream
	close(t.made)
	select {
	case <-j.started:
		j.loseTie(number, forward(ch.in, func(int) *wire.Writer { return j.toChild }))
	case <-j.tied.Done():
	}
}

func (j *job) loseTie(number int, cause error) {
	// If that peer has died, the session sees so itself, and words it better.
	select {
	case <-j.tied.Done():
	case <-time.After(200 * time.Millisecond):
		j.tell(notice{Subject: lostTie, Host: number, Text: Reason(cause)})
	}
}
