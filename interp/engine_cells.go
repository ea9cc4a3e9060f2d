package interp

import (
	"context"
	"io"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// engineCells ties the engine's goroutines to the interpreter's tasks.
type engineCells struct{}

// Context is asked for as a job starts.
func (engineCells) Context() context.Context {
	vm.Waits()
	return vm.Context()
}

func (engineCells) Enter(ctx context.Context, stdout io.Writer) { vm.Enter(ctx, stdout) }

func (engineCells) ReadsFile(path string) { vm.ReadsFile(path) }

func (engineCells) ReadsLive() { vm.ReadsLive() }

func (engineCells) WouldRepeat(path string) bool { return vm.WouldRepeat(path) }

func (engineCells) Caller() (at linkage.Position) {
	at.File, at.Line, at.Column = vm.Caller().Where()
	return at
}
