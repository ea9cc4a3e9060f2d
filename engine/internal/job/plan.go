package job

import (
	"crypto/sha256"
	"errors"
	"reflect"
	"slices"
	"unique"

	"github.com/renoir-go/renoir/engine/internal/build"
	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/schedule"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/host"
	"github.com/renoir-go/renoir/engine/internal/worker/unpack"
)

// A Plan is a job's nodes, with their closures examined. It is for one job.
type Plan struct {
	*plan.Job
	// Facts has an entry for each of the Funcs.
	Facts    []capture.Facts
	Schedule *schedule.Schedule
	// Notes are shown when the job starts.
	Notes []string
	// Detached makes all but the session-bound closures run with the code and the values
	// that were packed, in every mode, whatever has become of the session's own.
	Detached bool

	bundle   *capture.Bundle
	obstacle error // to packing
	// copies has what runs in the place of a detached plan's session-bound closures.
	copies map[reflect.Value]reflect.Value
	// The rest is set once the closures are packed.
	packed    *packed
	instances []string // by node
	program   build.Program
}

// packed is a plan's closures as other hosts get them.
type packed struct {
	*capture.Packed
	whole *Plan
	// shared takes the place of Values after ShareValues.
	shared []unique.Handle[string]
}

// NewPlan examines the closures of some nodes, as they are now.
func (r *Runner) NewPlan(nodes *plan.Job) (*Plan, error) {
	bundle, err := capture.Capture(r.code, nodes.Request())
	if err != nil {
		return nil, err
	}
	p := &Plan{Job: nodes, Facts: bundle.Facts, Notes: bundle.Notes, bundle: bundle}
	return p, p.schedule(r.code != nil)
}

func (p *Plan) schedule(analysed bool) (err error) {
	p.Schedule, err = schedule.New(p.Job, p.Facts, analysed)
	for _, n := range p.Nodes {
		if err == nil && n.Narrow != nil {
			n.Narrow(n, p.Schedule.Demand(n))
		}
	}
	return err
}

// loopOperators are those that a part of a loop's plan may need although the whole did not.
var loopOperators = []string{op.Shelve.Name(), op.Unshelve.Name(), op.Empty.Name()}

// Pack copies the closures' code and captured values, unless it has.
// It must be called before any session-bound closure has run.
func (p *Plan) Pack() error {
	if p.packed != nil || p.obstacle != nil {
		return p.obstacle
	}
	bundle, err := p.bundle.Pack()
	if err != nil {
		p.obstacle = err
		return err
	}
	p.use(&packed{Packed: bundle, whole: p})
	p.program = build.Program{
		Bundle:    bundle.Source.Text,
		Instances: p.instances,
		Packages:  p.packages(),
		Loops:     map[int]build.Loop{},
	}
	if p.Running > 0 {
		p.program.Instances = slices.Concat(p.instances, loopOperators)
	}
	factories := bundle.Factories
	for _, n := range p.Nodes {
		if len(n.Funcs) > 0 && factories[0] != unpack.Absent {
			if loop := n.Operator.Loop(n.TypeArgs, p.packed.typeNames(n), n.Funcs[0].Type()); loop != "" {
				p.program.Loops[factories[0]] = build.Loop{
					Instance: loop, Closure: n.Funcs[0].Type(), Arguments: n.Operator.Arguments(),
				}
			}
		}
		factories = factories[len(n.Funcs):]
	}
	return nil
}

func (p *Plan) use(closures *packed) {
	p.packed, p.instances = closures, make([]string, len(p.Nodes))
	for id, n := range p.Nodes {
		if p.Schedule.Travels(n) {
			p.instances[id] = build.Instance(n.Operator.Name(), closures.typeNames(n))
		}
	}
}

// CopyBound gives the session-bound closures copies of what they have captured, as far as that can be done.
// It fails if one is left that reads a top-level variable.
func (p *Plan) CopyBound() error {
	if p.bundle != nil { // a Part has those of its whole
		copies, _ := p.bundle.CopyBound() // the refusal below tells the user more than the loader would
		p.copies = map[reflect.Value]reflect.Value{}
		for i, own := range copies {
			if own.IsValid() {
				p.copies[p.Funcs[i]] = own
			}
		}
	}
	for _, n := range p.Nodes {
		for i, facts := range p.Schedule.FactsOf(n) {
			if facts.Uncopied != "" && !p.copies[n.Funcs[i]].IsValid() {
				return plan.ErrorAt(n.At, "Start cannot run %s in the background: %s", n.Label, facts.Uncopied)
			}
		}
	}
	return nil
}

// sessionFuncs returns the Funcs as the session's own host calls them.
func (p *Plan) sessionFuncs() []reflect.Value {
	funcs := slices.Clone(p.Funcs)
	for i, fn := range funcs {
		if own, ok := p.copies[fn]; ok {
			funcs[i] = own
		}
	}
	return funcs
}

// packages lists those that the plan's sources and sinks need in its program.
func (p *Plan) packages() (paths []string) {
	for _, n := range p.Nodes {
		paths = append(paths, n.Packages...)
	}
	return paths
}

// objects returns the session's side of the captured memory that elements may point to.
func (p *Plan) objects() *codec.Objects {
	switch {
	case p.packed == nil:
		return p.bundle.Objects()
	case p.Detached:
		return p.packed.withValues().DetachedObjects()
	}
	return p.packed.Objects
}

// typeNames spells a node's type arguments.
func (p *packed) typeNames(n *plan.Node) (names []string) {
	for _, t := range n.TypeArgs {
		names = append(names, p.TypeNames[slices.Index(p.whole.Types, t)])
	}
	return names
}

// Digest is equal for two packed plans only if their closures have the same code and values.
// It is not valid if any of them stays in the session.
func (p *Plan) Digest() (digest [sha256.Size]byte, valid bool) {
	if p.packed == nil || slices.Contains(p.packed.Factories, unpack.Absent) {
		return digest, false
	}
	h := sha256.New()
	h.Write(p.packed.Source.Text)
	h.Write(p.packed.withValues().Values)
	return [sha256.Size]byte(h.Sum(nil)), true
}

// Identity is capture.Bundle's, for a plan that is no Part.
func (p *Plan) Identity() (map[string]string, error) { return p.bundle.Identity() }

// ownsStates reports whether no closure reads the session's variables for the loops' states.
func (p *Plan) ownsStates() bool {
	return p.Detached && !slices.ContainsFunc(p.Facts, func(f capture.Facts) bool { return f.Bound })
}

// errNoPart is for nodes that need more than the plan has packed.
var errNoPart = errors.New("an operator that this needs was no part of that run")

// Part returns a plan for nodes whose closures are among p's, such as a loop's without
// its input. It shares p's packed code and values, and so its program needs no build.
func (p *Plan) Part(nodes *plan.Job) (*Plan, error) {
	if err := p.Pack(); err != nil {
		return nil, err
	}
	whole := p.packed.whole
	sameLoops := slices.Equal(nodes.Loops, whole.Loops[:min(len(nodes.Loops), len(whole.Loops))])
	if !sameLoops || !isSubset(nodes.Funcs, whole.Funcs) || !isSubset(nodes.Types, whole.Types) {
		return nil, errNoPart
	}
	part := &Plan{Job: nodes, Detached: p.Detached, copies: p.copies, program: whole.program}
	for _, fn := range nodes.Funcs {
		part.Facts = append(part.Facts, whole.Facts[slices.Index(whole.Funcs, fn)])
	}
	if err := part.schedule(true); err != nil {
		return nil, err
	}
	part.use(p.packed)
	part.program.Instances = slices.Concat(whole.program.Instances, part.instances)
	part.program.Packages = slices.Concat(whole.program.Packages, part.packages())
	return part, nil
}

func isSubset[T comparable](part, whole []T) bool {
	return !slices.ContainsFunc(part, func(x T) bool { return !slices.Contains(whole, x) })
}

// deployment describes a packed plan to the host at the far end of a link.
func (p *Plan) deployment(spec *flow.Spec, l *link) host.Deployment {
	d := host.Deployment{Spec: *spec, Instances: p.instances, Values: p.packed.withValues().Values}
	d.Spec.Nodes = renumbered(spec.Nodes, p.Funcs, p.packed.whole.Funcs)
	for _, t := range p.Types {
		d.Types = append(d.Types, slices.Index(p.packed.Types, t))
	}
	for _, t := range p.packed.Types {
		name, _ := codec.Local.NameOf(t)
		d.Names = append(d.Names, name)
	}
	if !l.compiled {
		d.Source = flow.Encode(p.packed.Source)
	}
	d.OnPeer = l.peer != ""
	if l.compiled || d.OnPeer {
		d.Settings = host.CurrentSettings()
	}
	return d
}

// renumbered takes nodes whose closures are indices into one list, and returns them with indices into another.
func renumbered(nodes []flow.Node, from, to []reflect.Value) []flow.Node {
	nodes = slices.Clone(nodes)
	for i := range nodes {
		nodes[i].Funcs = slices.Clone(nodes[i].Funcs)
		for f, fn := range nodes[i].Funcs {
			nodes[i].Funcs[f].Index = slices.Index(to, from[fn.Index])
		}
	}
	return nodes
}
