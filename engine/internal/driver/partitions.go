package driver

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"sync"
	"weak"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
	"github.com/renoir-go/renoir/internal/linkage"
)

// A store is the private folder in which this machine keeps partitions. It is made when it is first needed.
type store struct {
	mu     sync.Mutex
	folder string
	names  int
}

func (s *store) newName() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.folder == "" {
		folder, err := os.MkdirTemp(os.Getenv(flow.TempFolderVariable), "renoir-store-")
		if err == nil {
			s.folder, err = filepath.Abs(folder)
		}
		if err != nil {
			return "", err
		}
	}
	s.names++
	return fmt.Sprint(s.names), nil
}

func (s *store) newPath() (string, error) {
	name, err := s.newName()
	return filepath.Join(s.path(), name), err
}

func (s *store) path() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.folder
}

func (s *store) remove(name string) {
	if folder := s.path(); folder != "" {
		_ = os.RemoveAll(filepath.Join(folder, name))
	}
}

func (s *store) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	folder := s.folder
	s.folder = ""
	return os.RemoveAll(folder)
}

// Partitions are a stream's elements, kept on the hosts that made them, for later
// jobs in any mode. They are removed by Release, when nothing refers to them, or with the driver.
type Partitions struct {
	// Name is what operator.CreatePartition takes.
	Name string
	// Hosts and Parts have an entry for each replica, once the partitions are written.
	Hosts []string
	Parts []operator.PartitionInfo

	driver *Driver
}

// NewPartitions reserves a name for partitions that are yet to be written.
func (d *Driver) NewPartitions() (*Partitions, error) {
	name, err := d.store.newName()
	if err != nil {
		return nil, err
	}
	p := &Partitions{Name: name, driver: d}
	owner := weak.Make(d) // the driver leads to the cells' variables, and so to p
	runtime.AddCleanup(p, func(name string) {
		if d := owner.Value(); d != nil {
			d.removePartitions(name)
		}
	}, name)
	return p, nil
}

// Release removes the partitions.
func (p *Partitions) Release() { p.driver.removePartitions(p.Name) }

func (d *Driver) removePartitions(name string) {
	d.store.remove(name)
	if client := d.currentSettings().client; client != nil {
		client.Release(name)
	}
}

// holder names the slot whose machine has a store, unless that is gone with its peer.
func (d *Driver) holder(store string) (name string, ok bool) {
	if store == filepath.Base(d.store.path()) {
		return SessionName, true
	}
	if client := d.currentSettings().client; client != nil {
		peer, ok := client.Holder(store)
		return peer.Name, ok
	}
	return "", false
}

// Lost returns an error that names a peer, if a part has been lost with it.
func (p *Partitions) Lost() error {
	for i, part := range p.Parts {
		if _, ok := p.driver.holder(part.Store); !ok {
			return fmt.Errorf("the elements that were kept on peer %s have been lost with it", p.Hosts[i])
		}
	}
	return nil
}

// Size returns the number of elements, and the bytes that they take.
func (p *Partitions) Size() (elements, bytes int64) {
	for _, part := range p.Parts {
		elements, bytes = elements+part.Elements, bytes+part.Bytes
	}
	return elements, bytes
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
			r := c.Replica()
			if p.Parts == nil {
				p.Hosts, p.Parts = make([]string, r.Count), make([]operator.PartitionInfo, r.Count)
			}
			holder, _ := p.driver.holder(info.Store) // not r.Host, if it stands in for that
			p.Hosts[r.Index], p.Parts[r.Index] = cmp.Or(holder, r.Host), info
		}}
	}
	return sink
}

// Source returns a node that reads the written partitions, which hold a stream like the given one.
func (p *Partitions) Source(label string, at linkage.Position, like plan.Output) *plan.Node {
	n := &plan.Node{Label: label, At: at, Operator: op.Stored, Output: like}
	if n.Endless, n.Ordered = false, true; n.Replication != plan.One {
		n.Replication = plan.Replication{Pinned: &p.Hosts}
	}
	var held []any
	for _, part := range p.Parts {
		for _, name := range part.Types {
			if t, ok := codec.Local.TypeOf(name); ok {
				held = append(held, reflect.Zero(t).Interface())
			}
		}
	}
	n.Params, n.Holds = flow.Encode(p.params()), []reflect.Value{reflect.ValueOf(held)}
	n.Size, _ = p.Size()
	return n
}

func (p *Partitions) params() operator.StoredParams {
	params := operator.StoredParams{Name: p.Name}
	for _, part := range p.Parts {
		params.Elements = append(params.Elements, part.Elements)
	}
	return params
}
