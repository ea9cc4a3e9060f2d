package job

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/scratch"
)

// A store is the private folder in which this machine keeps partitions. It is made when it is first needed.
type store struct {
	scratch.Folder
	names atomic.Int64
}

// TempPaths returns a function that names new private files. It does not keep the runner alive.
func (r *Runner) TempPaths() func() (string, error) { return r.store.newPath }

func (s *store) newPath() (string, error) {
	folder, err := s.Path()
	return filepath.Join(folder, fmt.Sprint(s.names.Add(1))), err
}

// Partitions are a stream's elements, kept on the hosts that made them, for later
// jobs in any mode. They are removed by Release, when nothing refers to them, or with the runner.
type Partitions struct {
	// Name is what operator.CreatePartition takes.
	Name string
	// Hosts and Parts have an entry for each replica, once the partitions are written.
	Hosts []string
	Parts []operator.PartitionInfo

	runner *Runner
}

// NewPartitions reserves a name for partitions that are yet to be written.
func (r *Runner) NewPartitions() (*Partitions, error) {
	path, err := r.store.newPath()
	if err != nil {
		return nil, err
	}
	p := &Partitions{Name: filepath.Base(path), runner: r}
	owner := weak.Make(r) // the runner leads to the cells' variables, and so to p
	runtime.AddCleanup(p, func(name string) {
		if r := owner.Value(); r != nil {
			r.removePartitions(name)
		}
	}, p.Name)
	return p, nil
}

// Release removes the partitions.
func (p *Partitions) Release() { p.runner.removePartitions(p.Name) }

func (r *Runner) removePartitions(name string) {
	_ = os.RemoveAll(filepath.Join(r.store.Latest(), name))
	if client := r.currentSettings().client; client != nil {
		client.Release(name)
	}
}

// holder names the slot whose machine has a store, unless that is gone with its peer.
func (r *Runner) holder(store string) (name string, ok bool) {
	if store == filepath.Base(r.store.Latest()) {
		return SessionName, true
	}
	if client := r.currentSettings().client; client != nil {
		peer, ok := client.Holder(store)
		return peer.Name, ok
	}
	return "", false
}

// Lost returns an error that names a peer, if a part has been lost with it.
func (p *Partitions) Lost() error {
	for i, part := range p.Parts {
		if _, ok := p.runner.holder(part.Store); !ok {
			return fmt.Errorf("the elements that were kept on peer %s have been lost with it", p.Hosts[i])
		}
	}
	return nil
}

// Writer returns a sink's node that fills the partitions with a stream's elements.
func (p *Partitions) Writer(label string, at linkage.Position, stream *plan.Node) *plan.Node {
	write := stream.Then(label, at)
	write.Operator, write.Params = op.Store, flow.Encode(p.Name)
	write.Value, write.Key, write.Stamped = reflect.TypeFor[[]byte](), nil, false

	// The sink has a replica for each of the stream's, and so knows where they belong.
	var mu sync.Mutex
	sink := write.Then(label, at)
	sink.Minor = true
	sink.Local = func(c *flow.Context) flow.Operator {
		return flow.Operator{Push: func(b *batch.Batch) {
			info, err := flow.Decode[operator.PartitionInfo](batch.Values[[]byte](&b.Values)[0])
			c.Check(err)
			mu.Lock()
			defer mu.Unlock()
			replica := c.Replica()
			if p.Parts == nil {
				p.Hosts, p.Parts = make([]string, replica.Count), make([]operator.PartitionInfo, replica.Count)
			}
			holder, _ := p.runner.holder(info.Store) // not replica.Host, if it stands in for that
			p.Hosts[replica.Index], p.Parts[replica.Index] = cmp.Or(holder, replica.Host), info
		}}
	}
	return sink
}

// Source returns a node that reads the written partitions, which hold a stream like the given one.
func (p *Partitions) Source(label string, at linkage.Position, like plan.Output) *plan.Node {
	n := &plan.Node{Label: label, At: at, Operator: op.Stored, Output: like}
	n.Endless, n.Ordered = false, true
	if n.Replication != plan.One {
		n.Replication = plan.Replication{Pinned: &p.Hosts}
	}
	var held []string
	for _, part := range p.Parts {
		n.Size += part.Elements
		held = append(held, part.Types...)
	}
	n.Params, n.Holds = p.Params(), []reflect.Value{codec.Samples(held)}
	return n
}

// Params describes the partitions, as they are now, to their source.
func (p *Partitions) Params() []byte {
	params := operator.StoredParams{Name: p.Name}
	for _, part := range p.Parts {
		params.Elements = append(params.Elements, part.Elements)
	}
	return flow.Encode(params)
}
