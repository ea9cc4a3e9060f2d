package session

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/renoir-go/renoir/internal/supervise"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp"
)

// Serve is the whole life of a process that a Client started. It does not return.
func Serve(link *supervise.Link, open func(view.Output) (supervise.Session, error)) {
	// If the kernel is killed, this process must live long enough to clean up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	s := &server{link: link}
	err := link.Open(func() (supervise.Session, error) { return open(&notebook{kernel: link, prints: os.Stdout}) })
	if err != nil {
		_ = link.Call("Refuse", err.Error(), &supervise.Nothing{})
		os.Exit(1)
	}
	if cell := link.Unfinished; cell != nil {
		_ = link.Call("Answer", s.serve(Request{Cell: cell, Number: link.Past.Started}), &supervise.Nothing{})
	}
	for {
		var request Request
		if link.Call("Next", supervise.Nothing{}, &request) != nil {
			select {} // the link is ending the process
		}
		_ = link.Call("Answer", s.serve(request), &supervise.Nothing{})
	}
}

type server struct {
	link  *supervise.Link
	stdin *stdin
}

func (s *server) serve(r Request) Reply {
	switch {
	case r.Complete != nil:
		return Reply{Completion: s.link.Complete(r.Complete.Text, r.Complete.Cursor)}
	case r.Inspect != nil:
		return Reply{Doc: s.link.Inspect(r.Inspect.Text, r.Inspect.Cursor)}
	}
	switch err := s.run(*r.Cell, r.Number); {
	case errors.Is(err, interp.ErrInterrupted):
		return Reply{Failure: &Failure{Interrupted, err.Error()}}
	case err != nil:
		return Reply{Failure: &Failure{CellError, err.Error()}}
	}
	return Reply{}
}

func (s *server) run(cell interp.Cell, number int) (err error) {
	if s.stdin == nil || s.stdin.ended.Load() {
		s.stdin, err = replaceStdin()
		if err != nil {
			return err
		}
	}
	stopAnswering := s.stdin.answer(func() InputReply {
		var input InputReply
		if s.link.Call("Input", number, &input) != nil {
			return InputReply{Abandoned: true}
		}
		return input
	})
	err = s.link.Run(cell)
	stopAnswering(errors.Is(err, interp.ErrInterrupted))
	return err
}
