package experiment

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/internal/linkage"
)

// A cache is a stream's partitions, and what it takes to make them again if a peer is lost with some.
//
// They are then all made again. A surviving part would not fit the new ones: after
// an exchange, or with random closures, a second run divides the elements differently.
type cache struct {
	*job.Partitions
	session *Session
	// funcs are the closures that made the elements, and code is what those then used.
	funcs []reflect.Value
	code  capture.Fingerprint
	// digest stands for the elements in any session, unless obstacle says why nothing does.
	digest   string
	obstacle error
	// drawnAtOnce lets Sample pick the same elements from the cache as from its stream.
	drawnAtOnce bool

	mu sync.Mutex
	// These are nil if no part is on a peer, so that such a cache holds on to nothing else.
	writer *plan.Node
	recipe *recipe
	// loss is not nil from the start of a second run until one has succeeded.
	loss error
	// version counts the runs that may have given other elements.
	version int
}

// Cache runs a stream, and returns a source of its elements. They also lie in the folder keepIn, unless that is empty.
func (s *Session) Cache(label string, at linkage.Position, stream *plan.Node, keepIn string) (*plan.Node, error) {
	partitions, err := s.NewPartitions()
	if err != nil {
		return nil, err
	}
	c := &cache{Partitions: partitions, session: s, writer: partitions.Writer(label, at, stream)}
	err = s.serve(func(q *request) error {
		if keepIn != "" {
			return c.fillKept(q, stream, keepIn)
		}
		return c.fill(q, stream)
	})
	if err != nil {
		c.Release()
		return nil, err
	}
	if !slices.ContainsFunc(c.Hosts, func(host string) bool { return host != job.SessionName }) {
		c.writer, c.recipe = nil, nil
	}
	n := c.Source(label, at, stream.Output)
	n.Result, n.DrawnAtOnce = c, c.drawnAtOnce
	return n, nil
}

func (c *cache) fill(q *request, stream *plan.Node) error {
	p, err := q.planFor([]*plan.Node{c.writer})
	if err != nil {
		return err
	}
	c.rememberCode(p)
	c.drawnAtOnce = p.Schedule.DrawnAtOnce(p.CopyOf(stream))
	id, obstacle := q.identityOf(p, stream)
	c.digest, c.obstacle = resultDigest(id, p, ""), obstacle
	return c.run(q, p)
}

func (c *cache) run(q *request, p *job.Plan) error {
	if placement := c.session.Place(); !placement.HasPeers() {
		_, err := q.run(p, job.Options{Placement: &placement})
		return err
	}
	c.recipe = c.session.newRecipe("its operators", p)
	return c.recipe.runFirst(q, p, job.Options{})
}

func (c *cache) rememberCode(p *job.Plan) {
	funcs := slices.Clone(p.Funcs)
	for _, n := range p.Nodes {
		if earlier, ok := n.Result.(*cache); ok {
			funcs = append(funcs, earlier.funcs...)
		}
	}
	c.code = capture.CodeFingerprint(c.session.Code(), funcs)
	if len(c.code) > 0 { // they keep what they have captured alive
		c.funcs = funcs
	}
}

// source sees to it that the partitions are whole.
func (c *cache) source(q *request, n *plan.Node) (*plan.Node, error) {
	if c.session != q.session {
		return nil, failureOf(n, errors.New("its elements went with the session that kept them"))
	}
	if edited := capture.CodeFingerprint(c.session.Code(), c.funcs).Changed(c.code); len(edited) > 0 {
		q.note("%s since the Cache was filled, so its elements are those of the older code", haveChanged(edited))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loss == nil {
		c.loss = c.Lost()
	}
	if c.loss != nil {
		if err := c.refill(q); err != nil {
			return nil, failureOf(n, fmt.Errorf("%w, and %w; run its cell again", c.loss, err))
		}
		c.loss = nil
	}
	source := *n
	source.Params = c.Params()
	return withVersion(&source, c.version), nil
}

// refill runs the stream as it first ran: with the same captured values and the same replicas.
func (c *cache) refill(q *request) error {
	if effect := c.recipe.plan.Schedule.FirstEffect(); effect != nil {
		return fmt.Errorf("they cannot safely be computed again: %s", c.recipe.plan.Irreversible(effect))
	}
	if call := firstCall(c.recipe.plan.Facts, varies); call != "" {
		return fmt.Errorf("a second run would give others, since its functions use %s", call)
	}
	nodes, err := resolveAll([]*plan.Node{c.writer}, func(n *plan.Node) (*plan.Node, error) {
		return c.recipe.resolve(q, n)
	})
	if err != nil {
		return err
	}
	p, err := c.recipe.planFor(nodes)
	if err != nil {
		return err
	}
	note := fmt.Sprintf("%s: %v; computing the whole cache again, with the values that it had captured",
		c.writer.Label, c.loss)
	if isNondeterministic(p.Facts) {
		note += "; its functions use the clock or goroutines, so the elements may differ"
		c.version++
	}
	c.session.Note(note)
	if err := c.recipe.runAgain(q, p, job.Options{}); err != nil {
		return fmt.Errorf("computing them again failed: %w", err)
	}
	return nil
}

// repairCaches fills those that a job reads again, if a peer has been lost with a part of them.
func (q *request) repairCaches(p *job.Plan) error {
	for _, n := range p.Nodes {
		if c, ok := n.Result.(*cache); ok {
			whole, err := c.source(q, n)
			if err != nil {
				return err
			}
			n.Params = whole.Params
		}
	}
	return nil
}
