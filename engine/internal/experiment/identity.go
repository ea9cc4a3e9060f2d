package experiment

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/keep"
	"github.com/renoir-go/renoir/engine/internal/plan"
)

// identify says what a stream's elements depend on, in a way that holds from one session to the next.
// If that cannot be told, the obstacle says why.
func (q *request) identify(root *plan.Node) (id keep.Identity, obstacle, err error) {
	nodes, err := resolveAll([]*plan.Node{root}, q.resolve)
	if err != nil {
		return nil, nil, err
	}
	p, err := q.session.NewPlan(nodes)
	if err != nil {
		return nil, nil, err
	}
	id, obstacle = q.identityOf(p, root)
	return id, obstacle, nil
}

// identityOf takes a plan that was made for this request, and the original of one of its nodes.
func (q *request) identityOf(p *job.Plan, root *plan.Node) (keep.Identity, error) {
	id, err := p.Identity()
	if err != nil {
		return nil, err
	}
	originals := p.Originals()
	var operators, types, values []string
	for _, n := range slices.Backward(behind(p, p.CopyOf(root), nil)) {
		operator := fmt.Sprintf("%s %s %d", n.Label, n.Operator.Name(), n.Replication.Limit)
		for _, in := range n.Inputs {
			operator += fmt.Sprint(" ", p.ID(in.From), in.Output, in.Route)
		}
		switch original := originals[n]; {
		case original.Result != nil:
			digest, err := original.Result.(result).identity(q)
			if err != nil {
				return nil, err
			}
			id["input from "+n.Label] += digest
		case original.Origin.IsValid():
			operator += capture.SettingsDigest(original.Origin)
			q.addInput(id, n)
		case len(n.Inputs) == 0 && n.Effects:
			return nil, fmt.Errorf("what %s gives cannot be compared with an earlier session's", n.Label)
		case !n.Recorded:
			operator += fmt.Sprintf(" %x", n.Params)
			for _, value := range slices.Concat(n.Inits, n.Holds) {
				values = append(values, capture.StableDigest(value))
			}
		}
		operators, types = append(operators, operator), append(types, capture.TypeShape(n.Value))
	}
	for _, rounds := range p.Rounds {
		id["initial state"] += capture.StableDigest(rounds.Init)
		id["number of rounds"] += fmt.Sprint(rounds.Max, ";")
	}
	for _, l := range p.Loops {
		for _, metric := range l.Metrics {
			operators = append(operators, metric.Name)
		}
	}
	id["chain of operators"] = capture.StableDigest(reflect.ValueOf(operators))
	id["type of the elements"] = capture.StableDigest(reflect.ValueOf(types))
	id["data given to operators"] = capture.StableDigest(reflect.ValueOf(values))
	return id, nil
}

// addInput adds a source's files, and the code that parses them.
func (q *request) addInput(id keep.Identity, n *plan.Node) {
	for _, file := range n.Files {
		id["input file "+file.Name] = fmt.Sprint(file.Size, " bytes, modified at ", file.Modified, " in ", file.Path)
	}
	if parsers := capture.ParserIdentity(q.session.Code(), n.Value); len(parsers) > 0 {
		id["code that parses the input"] += capture.StableDigest(reflect.ValueOf(parsers))
	}
}

// isUnforeseeable reports whether some nodes may give other elements although their identity is the same.
func isUnforeseeable(p *job.Plan, nodes []*plan.Node) bool {
	facts := factsOf(p, nodes)
	unseen := func(n *plan.Node) bool { return n.Origin.IsValid() && len(n.Files) == 0 }
	return isNondeterministic(facts) || firstCall(facts, reads) != "" || slices.ContainsFunc(nodes, unseen)
}

// resultDigest stands for what a run has given. run is empty unless that is kept.
func resultDigest(id keep.Identity, p *job.Plan, run string) string {
	if isUnforeseeable(p, p.Nodes) {
		return id.Digest() + cmp.Or(run, rand.Text())
	}
	return id.Digest()
}

func (c *cache) identity(*request) (string, error) { return c.digest, c.obstacle }

var errNotComparable = errors.New("its input comes from Continue, Fork, Items or Tapped")

func (*computedOnce) identity(*request) (string, error) { return "", errNotComparable }

// identity is for a loop whose record the request has found current.
func (rec *Recorder) identity(q *request) (string, error) {
	if rec.parent != nil {
		return "", errNotComparable
	}
	id, obstacle, err := q.identify(rec.loop.Loop.Leader)
	if err := cmp.Or(obstacle, err); err != nil {
		return "", err
	}
	r := q.records[rec]
	if r.cutShort.Load() {
		return "", errors.New("its input comes from a loop whose own input Stop has cut short")
	}
	return resultDigest(id, r.recipe.plan, rec.keptRun), nil
}
