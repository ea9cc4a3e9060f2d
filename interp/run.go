package interp

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/renoir-go/renoir/display/present"
	"github.com/renoir-go/renoir/internal/caught"
	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// Run runs a cell's code and commands in order, up to the first that fails. Cancelling ctx interrupts it.
// The text of the error is ready to be shown.
func (s *Session) Run(ctx context.Context, cell Cell) error {
	s.engine.NoteFailures()
	return s.finish(ctx, s.run(ctx, cell))
}

// finish moves the session to another executable, if the cell has ended by asking for that.
func (s *Session) finish(ctx context.Context, outcome error) error {
	if m, ok := errors.AsType[*move](outcome); ok {
		return s.carryOut(ctx, m)
	}
	return outcome
}

func (s *Session) runAll(ctx context.Context, cells []Cell) error {
	for i, cell := range cells {
		if err := s.run(ctx, cell); err != nil {
			leaveFor(err, cells[i+1:]...)
			return err
		}
	}
	return nil
}

func (s *Session) run(ctx context.Context, cell Cell) (err error) {
	parts := splitCommands(cell)
	for len(parts) > 0 && err == nil {
		name, argument := parts[0].command()
		if name == "%time" {
			return s.timed(ctx, argument, parts[0], parts[1:])
		}
		if n := countRequires(parts); n > 0 {
			err = s.require(ctx, parts[:n], parts[n:])
			parts = parts[n:]
		} else {
			err = s.runPart(ctx, parts[0])
			parts = parts[1:]
		}
		err = s.reportIfChecking(err)
	}
	leaveFor(err, cellsOf(parts)...)
	return err
}

func (s *Session) runPart(ctx context.Context, p part) error {
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	if p.isCommand {
		s.script = p.Path
		return s.runCommand(ctx, p)
	}
	source := &catalog.Source{File: p.File, Line: max(p.Line, 1), Text: p.Text}
	if s.onlyChecks() {
		return s.checkCode(ctx, p, source)
	}
	if err := s.linkImports(ctx, p.Cell); err != nil {
		return placeFailure(ctx, p, err)
	}
	s.sources = append(s.sources, source)
	started := time.Now()
	err := s.program.Run(ctx, source)
	s.lastTook = time.Since(started)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return ErrInterrupted
	}
	if err != nil {
		return s.explain(err)
	}
	return nil
}

// showResult shows the values that end a cell. In a script an error among them fails it, since nobody is looking.
func (s *Session) showResult(values ...any) {
	for _, value := range values {
		err, isError := value.(error)
		if isError && s.config.Script && !isNil(err) && !caught.Has(err) {
			panic(err)
		}
	}
	present.ShowResult(values...)
}

// isNil recognises the success of a function that returns an error type of its own.
func isNil(err error) bool {
	v := reflect.ValueOf(err)
	return (v.Kind() == reflect.Pointer || v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.IsNil()
}
