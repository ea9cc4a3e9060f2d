// Package effects works out what a bundle's closures may do: which captured
// memory they may write, and whether they print, act on the outside world or
// depend on chance.
//
// It is a points-to analysis over the SSA form of the bundle's source. Memory
// that exists before a closure is called (captured variables, globals and
// arguments) is unfolded on demand, one object for each path that leads to it.
// Memory that the code allocates gets an object for each allocation site and
// chain of calls, so that a helper given an accumulator here and a captured
// slice there is judged twice. Fields are told apart; the elements of one slice,
// array or map are not. The order of statements is ignored, except for a
// function's own variables (see locals.go). Library functions are not read but
// trusted according to a contract, and one without a contract is assumed to
// write to all that it can reach.
//
// Every rule only ever adds pointers to sets, so the rules are applied to all
// frames again and again until a pass adds nothing.
package effects

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/renoir-go/renoir/internal/linkage"
)

// An analysis is the state of one question's answer.
type analysis struct {
	*Program
	question linkage.Question

	roots     []*root
	frames    []*frame
	variables map[linkage.Slot]*object
	closures  map[int]*object // by factory
	// boxed holds the types that may be inside an element's interfaces.
	boxed    []types.Type
	isBoxed  typeutil.Map
	pass     int
	changed  bool
	active   map[activeCall]bool
	accessed map[accessKey]bool
}

// A root is a closure that the engine calls.
type root struct {
	Answer
	entry     *frame // stands for the engine
	signature *types.Signature
	closure   *object
	arguments []value
	results   value
	// outputs holds what it returns and emits.
	outputs  set
	panicked set
	shared   map[*ssa.Function]*frame
	// untrusted is one call that stands for all of those to functions without a contract.
	untrusted *libraryCall
	globals   map[*ssa.Global]*object // the library's
	upkeeps   map[int]bool            // the KeepsUp of its calls
	// obtains holds the types to which libraries' results point, and the interfaces among those results.
	obtains map[*types.TypeName]bool
}

type accessKey struct {
	root   *root
	object *object
	kind   linkage.AccessKind
}

// An Answer is a root's behaviour. Its positions are in the program's own file.
type Answer struct {
	linkage.Behaviour
	// Calls holds the offset in that file of each function that may run.
	Calls []int
	// Packages holds the paths of the libraries whose functions or variables it may use.
	Packages []string
	// DependsOn joins those of the required.Behaviours of the functions that it may call, less their KeepsUp.
	DependsOn []int
}

// Analyze has an answer for each of q's roots. Calls on one Program must not overlap.
func (p *Program) Analyze(q linkage.Question) []Answer {
	a := &analysis{
		Program:   p,
		question:  q,
		variables: map[linkage.Slot]*object{},
		closures:  map[int]*object{},
		active:    map[activeCall]bool{},
		accessed:  map[accessKey]bool{},
	}
	for _, t := range p.types {
		a.noteBoxed(t)
		if _, named := types.Unalias(t).(*types.Named); named && !types.IsInterface(t) {
			a.noteBoxed(types.NewPointer(t))
		}
	}
	for _, factory := range q.Roots {
		a.roots = append(a.roots, a.newRoot(factory))
	}
	for a.changed = true; a.changed; {
		a.changed = false
		a.pass++
		for _, r := range a.roots {
			r.results = a.callObject(site{frame: r.entry}, r.closure, r.signature, r.arguments)
			for _, s := range r.results {
				a.include(&r.outputs, s)
			}
		}
		for i := 0; i < len(a.frames); i++ { // running a frame may add more
			a.run(a.frames[i])
		}
		a.passAccumulators()
	}
	answers := make([]Answer, len(a.roots))
	for i, r := range a.roots {
		answers[i] = a.finish(r)
		answers[i].UnreadFields = unreadFields(p.factories[q.Roots[i]].fn)
		answers[i].Accepts = p.accepts(q.Roots[i])
	}
	return answers
}

func (a *analysis) newRoot(factory int) *root {
	r := &root{
		closure:   a.closure(factory),
		signature: a.factories[factory].fn.Signature,
		shared:    map[*ssa.Function]*frame{},
		globals:   map[*ssa.Global]*object{},
		obtains:   map[*types.TypeName]bool{},
		upkeeps:   map[int]bool{},
	}
	r.entry = &frame{root: r}
	r.untrusted = newLibraryCall()
	params := r.signature.Params()
	r.WritesArgument = make([]bool, params.Len())
	for i := range params.Len() {
		t := params.At(i).Type()
		holder := newInput(t, linkage.Slot{Factory: linkage.Parameter, Index: i}, r)
		r.arguments = append(r.arguments, a.load(set{{object: holder}}, t))
	}
	return r
}

// closure returns the object for all func values that a factory makes.
func (a *analysis) closure(factory int) *object {
	if o, ok := a.closures[factory]; ok {
		return o
	}
	f := a.factories[factory]
	o := &object{fn: f.fn}
	for i, free := range f.fn.FreeVars {
		slot := linkage.Slot{Factory: factory, Index: f.variables[i]}
		o.slots = append(o.slots, set{{object: a.variable(slot, pointee(free.Type()))}})
	}
	a.closures[factory] = o
	return o
}

func (a *analysis) variable(slot linkage.Slot, t types.Type) *object {
	if a.variables[slot] == nil {
		a.variables[slot] = newInput(t, slot, nil)
	}
	return a.variables[slot]
}

func (a *analysis) noteBoxed(t types.Type) {
	if !types.IsInterface(t) && a.isBoxed.Set(t, true) == nil {
		a.boxed = append(a.boxed, t)
		a.changed = true
	}
}

// passAccumulators lets what one root stores behind a *A parameter reach the
// others' parameters of type A or *A, as the engine hands a fold's accumulator
// on to its merge, and a reducer's result back to it. Elements need no such
// rule: the engine copies those that share captured memory.
func (a *analysis) passAccumulators() {
	if a.question.Body {
		return
	}
	for _, from := range a.roots {
		if isReducer(from.signature) {
			for slot, s := range from.results {
				a.include(&from.arguments[0][slot], leadingToCaptured(s))
				a.include(&from.arguments[1][slot], leadingToCaptured(s))
			}
		}
		for i, argument := range from.arguments {
			pointer, ok := from.signature.Params().At(i).Type().Underlying().(*types.Pointer)
			if !ok || !from.WritesArgument[i] {
				continue
			}
			stored := a.load(argument[0], pointer.Elem())
			for slot, s := range stored {
				stored[slot] = leadingToCaptured(s)
			}
			for _, to := range a.roots {
				a.offer(to, pointer, stored)
			}
		}
	}
}

// isReducer reports whether a signature is func(T, T) T.
func isReducer(s *types.Signature) bool {
	return s.Params().Len() == 2 && s.Results().Len() == 1 &&
		types.Identical(s.Params().At(0).Type(), s.Results().At(0).Type()) &&
		types.Identical(s.Params().At(1).Type(), s.Results().At(0).Type())
}

// leadingToCaptured returns the pointers in s from which captured memory is reached.
func leadingToCaptured(s set) set {
	return slices.DeleteFunc(slices.Clone(s), func(p pointer) bool { return !reachesCaptured(set{p}) })
}

func (a *analysis) offer(to *root, accumulator *types.Pointer, stored value) {
	for i, argument := range to.arguments {
		switch t := to.signature.Params().At(i).Type(); {
		case types.Identical(t, accumulator):
			a.put(argument[0], stored)
		case types.Identical(t, accumulator.Elem()):
			a.merge(argument, stored)
		}
	}
}

// reachesCaptured reports whether captured memory can be reached from s.
func reachesCaptured(s set) bool {
	seen := map[*object]bool{}
	var reaches func(set) bool
	reaches = func(s set) bool {
		for _, p := range s {
			if seen[p.object] {
				continue
			}
			seen[p.object] = true
			if p.object.isCaptured() || slices.ContainsFunc(p.object.slots, reaches) {
				return true
			}
		}
		return false
	}
	return reaches(s)
}

func (a *analysis) finish(r *root) Answer {
	r.SharesCaptured = reachesCaptured(r.outputs)
	for _, argument := range r.arguments {
		r.SharesCaptured = r.SharesCaptured || slices.ContainsFunc(argument, reachesCaptured)
	}
	a.checkInterned(r)
	r.DependsOn = slices.DeleteFunc(r.DependsOn, func(upkeep int) bool { return r.upkeeps[upkeep] })
	slices.Sort(r.Globals)
	slices.Sort(r.Calls)
	r.Calls = slices.Compact(r.Calls)
	return r.Answer
}

// access records a use of the memory that s points to.
func (a *analysis) access(at site, kind linkage.AccessKind, s set) {
	if kind == linkage.Lend && a.question.Body {
		kind = linkage.Read
	}
	if kind != linkage.Write && kind != linkage.Lend && !a.question.Body {
		return
	}
	r := at.frame.root
	for _, p := range s {
		in := p.object.input
		key := accessKey{r, p.object, kind}
		if in == nil || a.accessed[key] {
			continue
		}
		a.accessed[key] = true
		if in.owner != nil && !a.question.Body {
			in.owner.WritesArgument[in.slot.Index] = true
			vague := p.object.typ == nil || in.path == nil || in.parent.input.beyond
			write := linkage.Access{Slot: in.slot, Path: in.path, Beyond: vague}
			in.owner.ArgumentWrites = append(in.owner.ArgumentWrites, write)
			a.changed = true
			continue
		}
		access := linkage.Access{
			Kind: kind, Slot: in.slot, Path: in.path, Beyond: in.beyond, Through: at.through, At: a.position(at),
		}
		if kind == linkage.Lend {
			r.Loans = append(r.Loans, access)
		} else {
			r.Accesses = append(r.Accesses, access)
		}
	}
}

// position returns the innermost place on the way to a site that is in the source.
func (a *analysis) position(at site) linkage.Position {
	for ; at.frame != nil; at = at.frame.caller {
		if pos := instructionPos(at.instruction); pos.IsValid() {
			if p := a.pkg.Prog.Fset.Position(pos); p.Filename == linkage.SourceFile {
				return linkage.Position{File: p.Filename, Line: p.Line, Column: p.Column}
			}
		}
	}
	return linkage.Position{}
}

func (r *root) usePackage(pkg *types.Package) {
	if pkg != nil && !slices.Contains(r.Packages, pkg.Path()) {
		r.Packages = append(r.Packages, pkg.Path())
	}
}

// need records the first thing that keeps a root in the session.
func (r *root) need(what string) {
	r.Needs = cmp.Or(r.Needs, what)
}
