// Package host runs a part of a job for the session, over one byte stream.
// It is all of a job process, and serves as well for a bundle that is interpreted.
package host

import (
	"fmt"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/unpack"
)

// A Deployment is the session's first message to a host.
type Deployment struct {
	Spec flow.Spec
	// Instances has each node's key in a compiled program's operators.
	Instances []string
	// Source is the bundle, for a host that interprets it.
	Source []byte
	// Values holds the captured values.
	Values []byte
	// Lent lists the captured variables that must be the same after the job.
	Lent []int
	// Types has the bundle's index for each of the job's types.
	Types []int
	// Names has the session's name for each of the bundle's types.
	Names []string
	// Settings is nil for a host in the session's own process.
	Settings *Settings
	// OnPeer says that the host may not see the session's files.
	OnPeer bool
}

// A Loader returns a deployment's closures, and a constructor for each node that may run outside the session.
type Loader func(*Deployment) (unpack.Table, []flow.Constructor, error)

// program also returns a function that lists those of Lent which have changed.
func (d *Deployment) program(load Loader) (_ *flow.Program, altered func() []int, _ error) {
	if err := d.Settings.Apply(); err != nil {
		return nil, nil, err
	}
	table, operators, err := load(d)
	if err != nil {
		return nil, nil, err
	}
	loaded, err := unpack.Load(table, d.Values)
	if err != nil {
		return nil, nil, err
	}
	if len(loaded.Types) != len(d.Names) {
		return nil, nil, fmt.Errorf("the program has %d types where the job has %d", len(loaded.Types), len(d.Names))
	}
	names := new(codec.Table)
	for i, name := range d.Names {
		names.Add(name, loaded.Types[i])
	}
	program := &flow.Program{
		Operators: operators, Inlined: loaded.Inlined, States: loaded.States, Names: names, Objects: loaded.Objects,
	}
	for _, i := range d.Types {
		program.Types = append(program.Types, loaded.Types[i])
	}
	for _, fn := range loaded.Funcs {
		program.Funcs = append(program.Funcs, reflect.ValueOf(fn))
	}
	var lent []reflect.Value
	for _, i := range d.Lent {
		lent = append(lent, loaded.Variables[i])
	}
	return program, codec.Watch(lent), nil
}
