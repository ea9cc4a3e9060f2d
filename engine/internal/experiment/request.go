package experiment

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/plan"
)

// A request is one call of the API that needs results. It may take several jobs, which the user sees as one.
type request struct {
	session *Session
	ctx     context.Context
	// records holds those that have been found current.
	records map[*Recorder]*Record
	limit   *plan.Node // see limitOfStates
	noting  sync.Mutex
	noted   []string
	stats   *job.Stats // nil until a job has run

	// background is nil unless the request is to outlast its cell.
	// Once it is detached, it may read none of the cells' variables.
	background *Background
	detached   bool
}

// serve calls work with a request that ends with the calling goroutine's cell.
func (s *Session) serve(work func(*request) error) error {
	ctx, end, err := s.Begin(s.Context())
	if err != nil {
		return err
	}
	defer end()
	q, started := &request{session: s, ctx: ctx, records: map[*Recorder]*Record{}}, time.Now()
	err = work(q)
	q.publishStats(started)
	if err != nil && ctx.Err() != nil {
		return job.ErrInterrupted
	}
	return err
}

func (q *request) publishStats(started time.Time) {
	if q.stats == nil {
		return
	}
	q.stats.Took = time.Since(started)
	q.session.mu.Lock()
	defer q.session.mu.Unlock()
	q.session.stats, q.stats = q.stats, nil
}

// A result is a plan.Node's Result.
type result interface {
	// source runs the jobs that the result needs, and returns a source of its elements to replace n.
	source(q *request, n *plan.Node) (*plan.Node, error)
	// identity returns a digest that is equal for the same result in any session.
	identity(q *request) (string, error)
}

// resolve returns what takes a node's place in a job that starts now.
func (q *request) resolve(n *plan.Node) (*plan.Node, error) {
	switch {
	case n.Result != nil:
		return n.Result.(result).source(q, n)
	case n.Examine != nil:
		return q.examine(n)
	}
	q.session.Reads(n)
	return n, nil
}

// examine takes the methods with which a source's rows read themselves for a part of its input.
func (q *request) examine(n *plan.Node) (*plan.Node, error) {
	examined, err := n.Examine(q.ctx, *n)
	if err != nil {
		return nil, failureOf(n, err)
	}
	q.session.Reads(examined)
	versions := map[string]string{}
	maps.Copy(versions, examined.Versions)
	for part, digest := range capture.ParserFingerprint(q.session.Code(), n.Value) {
		versions["parser's "+part] = fmt.Sprint(digest)
	}
	examined.Versions = versions
	return examined, nil
}

func (q *request) observer() job.Observer {
	if q.detached {
		return q.background.observer
	}
	return q.session.Observer()
}

// note shows a line once, however often the request comes by its cause.
func (q *request) note(format string, args ...any) {
	q.noting.Lock()
	defer q.noting.Unlock()
	if note := fmt.Sprintf(format, args...); !slices.Contains(q.noted, note) {
		q.noted = append(q.noted, note)
		q.observer().Note(note)
	}
}

// failureOf gives an error, unless it is nil, a node's name and place.
func failureOf(n *plan.Node, err error) error {
	if err == nil {
		return nil
	}
	return plan.ErrorAt(n.At, "%s: %w", n.Label, err)
}

// resolveAll replaces each node behind roots, and then those behind its replacement.
func resolveAll(roots []*plan.Node, resolve func(*plan.Node) (*plan.Node, error)) (*plan.Job, error) {
	replaced := map[*plan.Node]*plan.Node{}
	var visit func([]*plan.Node) error
	visit = func(nodes []*plan.Node) (err error) {
		for _, n := range nodes {
			if replaced[n] != nil {
				continue
			}
			if n.Examine != nil { // a sink may need what examining its sources has found
				err = visit(n.Upstream())
			}
			if err == nil {
				replaced[n], err = resolve(n)
			}
			if err != nil {
				return err
			}
			if err := visit(replaced[n].Upstream()); err != nil {
				return err
			}
		}
		return nil
	}
	if err := visit(roots); err != nil {
		return nil, err
	}
	return plan.NewJob(roots, replaced), nil
}

// planFor returns the plan of the job that the request is for.
func (q *request) planFor(roots []*plan.Node) (*job.Plan, error) {
	q.limit = limitOfStates(roots)
	nodes, err := resolveAll(roots, q.resolve)
	if err != nil {
		return nil, err
	}
	return q.session.NewPlan(nodes)
}

// run runs one of the request's jobs to its end.
func (q *request) run(p *job.Plan, options job.Options) (*job.Job, error) {
	options.Repair, options.Observer = q.repairCaches, q.observer()
	if q.detached && !q.background.completing {
		options.Drain = q.background.drain
	}
	j := q.session.Start(q.ctx, p, options)
	err := j.Wait()
	switch stats := j.Stats(); {
	case stats == nil:
	case q.stats == nil:
		q.stats = stats
	case len(p.Funcs) > 0: // otherwise it has only read the others' results
		q.stats.Mode = max(q.stats.Mode, stats.Mode)
		q.stats.Build += stats.Build
		q.stats.Blocks = append(q.stats.Blocks, stats.Blocks...)
	}
	return j, err
}
