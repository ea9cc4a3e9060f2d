package driver

import (
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/host"
	"github.com/renoir-go/renoir/engine/internal/worker/unpack"
	"github.com/renoir-go/renoir/internal/linkage"
)

// Interpreter returns the options of a host that interprets a job's bundle, with its own copy of the captured values.
func Interpreter(code linkage.Code, cells Cells) host.Options {
	return host.Options{
		Enter: cells.Enter,
		Load: func(d *host.Deployment) (unpack.Table, []flow.Constructor, error) {
			source, err := flow.Decode[linkage.Source](d.Source)
			if err != nil {
				return unpack.Table{}, nil, err
			}
			constructors := make([]flow.Constructor, len(d.Spec.Nodes))
			for i, node := range d.Spec.Nodes {
				constructors[i] = op.Interpreted(node.Operator)
			}
			table, err := code.Load(source)
			return table, constructors, err
		},
	}
}
