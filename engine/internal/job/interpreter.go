package job

import (
	"fmt"
	"net"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/host"
	"github.com/renoir-go/renoir/engine/internal/worker/unpack"
	"github.com/renoir-go/renoir/internal/linkage"
)

// runInterpreted runs the job without compiling it.
func (j *Job) runInterpreted() error {
	a, err := j.startInterpreted(false)
	if err != nil {
		return err
	}
	return a.finish(a.wait())
}

// startInterpreted runs this machine's replicas with the session's own closures or,
// if the plan is detached from those, on a host in this process that has copies.
func (j *Job) startInterpreted(trial bool) (*attempt, error) {
	if !j.plan.Detached {
		return j.startEverywhere(nil, trial)
	}
	near, far := net.Pipe()
	j.hosts.Go(func() {
		defer far.Close()
		_ = host.Serve(far, Interpreter(j.runner.code, j.runner.cells)) // the link reports a broken stream
	})
	lost := func(cause error) error { return fmt.Errorf("the job's interpreter has stopped: %w", cause) }
	return j.startEverywhere(newLink(near, lost), trial)
}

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
