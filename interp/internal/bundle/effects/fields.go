package effects

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// unreadFields returns, for each parameter that is a struct or points to one, the fields that fn never looks at.
func unreadFields(fn *ssa.Function) [][]int {
	unread := make([][]int, len(fn.Params))
	for i, param := range fn.Params {
		t := param.Type()
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			t = pointer.Elem()
		}
		fields, ok := t.Underlying().(*types.Struct)
		search := fieldSearch{seen: map[ssa.Value]bool{}}
		if !ok || len(fn.Blocks) == 0 || !search.follow(param) {
			continue
		}
		for field := range fields.NumFields() {
			if !slices.Contains(search.read, field) {
				unread[i] = append(unread[i], field)
			}
		}
	}
	return unread
}

// A fieldSearch follows one struct through the variables and the functions that get it.
type fieldSearch struct {
	seen map[ssa.Value]bool
	read []int
}

// follow takes a value that is the struct or points to it. It reports false if the struct is used as a whole.
func (s *fieldSearch) follow(v ssa.Value) bool {
	if s.seen[v] {
		return true
	}
	s.seen[v] = true
	return !slices.ContainsFunc(*v.Referrers(), func(use ssa.Instruction) bool { return !s.followUse(v, use) })
}

func (s *fieldSearch) followUse(v ssa.Value, use ssa.Instruction) bool {
	switch use := use.(type) {
	case *ssa.Field:
		s.read = append(s.read, use.Field)
	case *ssa.FieldAddr:
		s.read = append(s.read, use.Field)
	case *ssa.UnOp:
		return use.Op == token.MUL && s.follow(use)
	case *ssa.Phi:
		return s.follow(use)
	case *ssa.Store:
		variable, isVariable := use.Addr.(*ssa.Alloc)
		_, isPointer := v.Type().Underlying().(*types.Pointer)
		return use.Val != v || isVariable && !isPointer && s.follow(variable)
	case *ssa.BinOp: // a pointer is compared with nil
		_, isPointer := v.Type().Underlying().(*types.Pointer)
		return isPointer
	case *ssa.MakeClosure:
		return followAll(s, v, use.Bindings, use.Fn.(*ssa.Function).FreeVars)
	case *ssa.Call:
		callee := use.Call.StaticCallee()
		return callee != nil && len(callee.Blocks) > 0 && followAll(s, v, use.Call.Args, callee.Params)
	default:
		return false
	}
	return true
}

// followAll goes on with the parameters or free variables to which v is given.
func followAll[V ssa.Value](s *fieldSearch, v ssa.Value, given []ssa.Value, takers []V) bool {
	for i := range given {
		if given[i] == v && !s.follow(takers[i]) {
			return false
		}
	}
	return true
}
