// Package driver is the session's side of a job.
package driver

import (
	"context"
	"errors"
	"io"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/plan"
)

// Cells ties the engine's calls and goroutines to the session's cells.
type Cells interface {
	// Context belongs to the calling goroutine's cell, and ends when that is interrupted.
	Context() context.Context
	// Caller says where in a cell the calling goroutine's call of the engine stands.
	Caller() capture.Position
	// Enter is the first call on each of the engine's goroutines that runs closures.
	// Once ctx has ended, interpreted code there leaves by runtime.Goexit.
	// What it prints goes to stdout, unless that is nil.
	Enter(ctx context.Context, stdout io.Writer)
}

// ErrInterrupted is the failure of a job whose cell was interrupted.
var ErrInterrupted = errors.New("interrupted")

// Config describes a driver.
type Config struct {
	Mode     Mode
	Cores    int
	Code     capture.Code
	Cells    Cells
	Observer Observer
}

type Driver struct{ config Config }

var _ Observer = console{}

func Open(config Config) (*Driver, error)             { return &Driver{config}, nil }
func Current() *Driver                                { return &Driver{} }
func (d *Driver) Mode() Mode                          { return d.config.Mode }
func (d *Driver) SetMode(mode Mode) error             { d.config.Mode = mode; return nil }
func (d *Driver) Cores() int                          { return d.config.Cores }
func (d *Driver) SetCores(cores int) error            { d.config.Cores = cores; return nil }
func (d *Driver) SetNetwork(any)                      {}
func (d *Driver) LastStats() *Stats                   { return nil }
func (d *Driver) Reset()                              {}
func (d *Driver) Close() error                        { return nil }
func (d *Driver) Context() context.Context            { return context.Background() }
func (d *Driver) History(*plan.Node) (History, error) { return History{}, errors.ErrUnsupported }
func (d *Driver) Scan(*plan.Node, int, func(keys, elements reflect.Value) bool) error {
	return errors.ErrUnsupported
}
