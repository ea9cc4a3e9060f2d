package main

import (
	"context"
	"flag"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/session"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp"
)

// sessionCommand is how the kernel starts the process in which cells run.
const sessionCommand = "session"

func runSession(args []string) error {
	config, err := parseFlags(flag.NewFlagSet("renoir-kernel session", flag.ContinueOnError), args)
	if err != nil {
		return err
	}
	return session.Serve(func(out view.Output) (session.Interpreter, error) {
		s, err := interp.New(config, out)
		return interpreter{s}, err
	})
}

// interpreter speaks to a session in the kernel's terms.
type interpreter struct{ *interp.Session }

func (i interpreter) Run(ctx context.Context, cell session.Cell) error {
	return i.Session.Run(ctx, interp.Cell{File: cell.Name, Line: 1, Text: cell.Text})
}

func (i interpreter) Complete(q session.Query) session.Completion {
	found := i.Session.Complete(q.Text, q.Cursor)
	completion := session.Completion{Start: found.Start, End: found.End}
	for _, c := range found.Candidates {
		completion.Candidates = append(completion.Candidates, session.Candidate{Text: c.Text, Kind: c.Kind, Detail: c.Detail})
	}
	return completion
}

func (i interpreter) Inspect(q session.Query) string { return i.Session.Inspect(q.Text, q.Cursor) }
