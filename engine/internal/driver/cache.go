package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/linkage"
)

// A cache is a stream's partitions, and what it takes to make them again if a peer is lost with some.
//
// They are then all made again. A surviving part would not fit the new ones: after
// an exchange, or with random closures, a second run divides the elements differently.
type cache struct {
	*Partitions
	writer *plan.Node

	mu sync.Mutex
	// recipe is nil if no part is on a peer, so that such a cache holds on to nothing else.
	recipe *recipe
	// effect is an operator that must not run twice.
	effect *plan.Node
	// loss is not nil from the start of a second run until one has succeeded.
	loss error
	// edition counts the runs that may have given other elements.
	edition int
}

// Cache runs a stream, and returns a source of its elements.
func (d *Driver) Cache(label string, at linkage.Position, stream *plan.Node) (*plan.Node, error) {
	partitions, err := d.NewPartitions()
	if err != nil {
		return nil, err
	}
	c := &cache{Partitions: partitions, writer: partitions.Writer(label, at, stream)}
	if err := d.inJobContext(c.fill); err != nil {
		c.Release()
		return nil, err
	}
	if !slices.ContainsFunc(c.Hosts, func(host string) bool { return host != SessionName }) {
		c.writer, c.recipe, c.effect = nil, nil, nil
	}
	n := c.Source(label, at, stream.Output)
	n.Prepare, n.Recover = c.prepare, func(ctx context.Context, n *plan.Node) error {
		if err := c.prepare(ctx, n); err != nil {
			return plan.ErrorAt(at, "%s: %w", label, err)
		}
		return nil
	}
	return n, nil
}

func (c *cache) fill(ctx context.Context) error {
	j, err := c.driver.newJob(ctx, []*plan.Node{c.writer}, true)
	if err != nil {
		return err
	}
	if j.hasPeers() {
		c.recipe, c.effect = newRecipe(j), j.schedule.FirstEffect()
		c.recipe.subject = "its operators"
		defer c.recipe.ran(j)
	}
	defer j.addLoopsToStats()
	return j.run()
}

// prepare sees to it that the partitions are whole, and describes them to a job's copy of their source.
func (c *cache) prepare(ctx context.Context, n *plan.Node) error {
	if c.driver != Current() {
		return errors.New("its elements went with the session that kept them")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loss == nil {
		c.loss = c.Lost()
	}
	if c.loss != nil {
		if err := c.refill(ctx); err != nil {
			return fmt.Errorf("%w, and %w; run its cell again", c.loss, err)
		}
		c.loss = nil
	}
	params := c.params()
	params.Edition = c.edition
	n.Params = flow.Encode(params)
	return nil
}

// refill runs the stream as it first ran: with the same captured values and the same replicas.
func (c *cache) refill(ctx context.Context) error {
	if c.effect != nil {
		return fmt.Errorf("they cannot safely be computed again: %s", irreversible(c.effect))
	}
	planned, err := plan.NewEditedJob(ctx, []*plan.Node{c.writer}, c.recipe.prepareAsRecorded)
	if err != nil {
		return err
	}
	j := c.driver.emptyJob(ctx)
	j.placement = c.recipe.placementNow(j.placement)
	if err := c.recipe.load(j, planned); err != nil {
		return err
	}
	note := fmt.Sprintf("%s: %v; computing the whole cache again, with the values that it had captured", c.writer.Label, c.loss)
	if j.isRandom() {
		note += "; its functions may be random, so the elements may differ"
		c.edition++
	}
	c.driver.observer.Note(note)
	if err := j.run(); err != nil {
		return fmt.Errorf("computing them again failed: %w", err)
	}
	return nil
}
