package effects

import (
	"go/types"

	"golang.org/x/tools/go/ssa"
)

// A survey finds the functions whose results are new memory. Without that, any result
// could be any earlier argument of its type, and to fill a new matrix would be to write to a captured one.

// elsewhere is the origin of a result that is neither new nor a parameter.
const elsewhere = origins(1) << 16

// noteResult adds to what the function's results may be.
func (t *tracing) noteResult(v ssa.Value) {
	if mayRefer(v.Type()) {
		t.node.hasReferringResult = true
		t.node.results |= t.identity(v, map[ssa.Value]bool{})
	}
}

// identity returns the parameters that a value may be. Unlike the rest of a summary, it leaves nothing out.
func (t *tracing) identity(v ssa.Value, seen map[ssa.Value]bool) (is origins) {
	if seen[v] {
		return 0
	}
	seen[v] = true
	switch v := v.(type) {
	case *ssa.Const, *ssa.MakeSlice, *ssa.MakeMap:
		return 0
	case *ssa.Parameter:
		return t.found[v]
	case *ssa.Alloc: // a view of a parameter counts as that parameter
		held := t.found[localField{v, anyField}]
		for i, parameter := range v.Parent().Params {
			if types.Identical(parameter.Type(), v.Type()) {
				is |= held & position(i)
			}
		}
		return is
	case *ssa.Phi:
		for _, edge := range v.Edges {
			is |= t.identity(edge, seen)
		}
		return is
	case *ssa.Slice:
		return t.identity(v.X, seen)
	case *ssa.ChangeType:
		return t.identity(v.X, seen)
	case *ssa.Extract:
		return t.identity(v.Tuple, seen)
	case *ssa.Call:
		return t.identityOfResult(v.Common(), seen)
	}
	return elsewhere
}

func (t *tracing) identityOfResult(c *ssa.CallCommon, seen map[ssa.Value]bool) (is origins) {
	callee := t.calleeOf(c)
	if !callee.makesResults() {
		return elsewhere
	}
	for i, argument := range c.Args {
		if callee.results&position(i) != 0 {
			is |= t.identity(argument, seen)
		}
	}
	return is
}

func (n *node) makesResults() bool { return n.resultsKnown && n.results&elsewhere == 0 }
