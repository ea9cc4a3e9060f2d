package effects

import (
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/internal/required"
)

// A package's init runs in each process. What it takes from the environment, a file, the clock or chance
// is not the same in all of them, so in a folder the functions that read such a variable need the session.

// addDecisions tells the variables that an instruction may fill which calls its operands come from.
func (s *Survey) addDecisions(n *node, instruction ssa.Instruction) {
	targets := s.targetsOf(instruction)
	if site, ok := instruction.(*ssa.Call); ok {
		for _, argument := range site.Call.Args {
			if pointsAnywhere(argument) {
				targets = append(targets, argument)
			}
		}
	}
	variables := s.variablesBehind(targets...)
	if len(variables) == 0 {
		return
	}
	var calls []*node
	for source := range sourcesOf(append(operandsOf(instruction), conditionsOf(instruction)...)...) {
		if site, ok := source.(*ssa.Call); ok && site.Call.StaticCallee() != nil {
			calls = append(calls, s.calleeOf(site.Common()))
			if fn, ok := givenToOnce(site).(*ssa.Function); ok {
				calls = append(calls, s.function(fn))
			}
		}
	}
	for _, v := range variables {
		v.decisions = append(v.decisions, decision{n, calls})
	}
}

// A decision is a function's store, with the calls that decide what it stores.
type decision struct {
	by    *node
	calls []*node
}

// conditionsOf returns those of the branches that an instruction lies in.
func conditionsOf(instruction ssa.Instruction) (conditions []ssa.Value) {
	for block := instruction.Block(); block.Idom() != nil; block = block.Idom() {
		before := block.Idom().Instrs
		if branch, ok := before[len(before)-1].(*ssa.If); ok && len(block.Preds) == 1 {
			conditions = append(conditions, branch.Cond)
		}
	}
	return conditions
}

// startsDifferently reports whether an init may give a variable another value in each process.
// A logger's level does not count, or every function that logs would need the session.
func (v *packageVariable) startsDifferently(differing map[*node]bool) bool {
	if strings.HasSuffix(types.Unalias(v.object.Type()).String(), "Logger") {
		return false
	}
	return slices.ContainsFunc(v.decisions, func(d decision) bool {
		differs := slices.ContainsFunc(d.calls, func(n *node) bool { return differing[n] })
		return differs && runsAtStart(d.by)
	})
}

// differingByProcess returns the functions whose results do. It makes no guess at an indirect call, or every parser
// would be among them. It leaves out what varies only in that it acts, as the making of a client does.
func (s *Survey) differingByProcess() map[*node]bool {
	var observing, random []*node
	for _, n := range s.nodes {
		switch {
		case n.does&required.Observes != 0:
			observing = append(observing, n)
		case n.does&(required.Varies|required.Acts) == required.Varies:
			random = append(random, n)
		}
	}
	differing := callersOf(observing, plainly)
	maps.Copy(differing, callersOf(random, plainly|byVariable)) // a package may keep its source of chance in one
	return differing
}

// runsAtStart reports whether an init may call one of some functions.
func runsAtStart(functions ...*node) bool {
	for n := range callersOf(functions, directly) {
		if n.isInit {
			return true
		}
	}
	return false
}

// concludeStarts must come while each function has only its own actions, and not yet those of its callees.
func (s *Survey) concludeStarts() {
	var readers []*node
	differing := s.differingByProcess()
	for _, v := range s.variables {
		if !v.startsDifferently(differing) {
			continue
		}
		readers = append(readers, v.readers...)
		if v.object.Exported() {
			readers = append(readers, s.node(v.owner.Path+" "+v.object.Name()))
		}
	}
	for _, n := range readers {
		n.does |= required.NeedsSession
	}
}
