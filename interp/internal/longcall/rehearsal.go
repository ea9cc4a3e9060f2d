package longcall

import (
	"context"
	"fmt"
	"go/types"
	"slices"
	"time"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/interp/internal/library"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// A rehearsal keeps the programs of a cell's calls, however short: with other arguments they may be long.
type rehearsal struct {
	*Compiler
	ctx  context.Context
	kept map[*vm.Code]bool // by each function that has been tried
}

// see reports whether the call's function has a program, which serves for all that it calls.
func (r *rehearsal) see(call *vm.Call) bool {
	code := call.Code()
	if _, tried := r.kept[code]; !tried {
		r.kept[code] = false // copying the values may call their methods
		r.kept[code] = mayLast(code.SSA) && r.keep(call)
	}
	return r.kept[code]
}

func (r *rehearsal) keep(call *vm.Call) bool {
	job, err := r.Engine.NewCall(call.Func(), time.Minute)
	if err != nil {
		return false // it would be interpreted in any session
	}
	err = job.Rehearse(r.ctx)
	if err != nil && r.ctx.Err() == nil {
		r.Note(fmt.Sprintf("the packed script will interpret %s, because it cannot be compiled: %v", call.Name(), err))
	}
	return err == nil
}

// mayLast reports whether a function has a loop, or may lead to further interpreted code.
func mayLast(fn *ssa.Function) bool {
	for _, block := range fn.Blocks {
		loopsBack := slices.ContainsFunc(block.Succs, func(next *ssa.BasicBlock) bool { return next.Dominates(block) })
		if loopsBack || slices.ContainsFunc(block.Instrs, mayCallCell) {
			return true
		}
	}
	return false
}

func mayCallCell(instruction ssa.Instruction) bool {
	call, ok := instruction.(ssa.CallInstruction)
	if !ok {
		return false
	}
	if _, isBuiltin := call.Common().Value.(*ssa.Builtin); isBuiltin {
		return false
	}
	return !isCompiled(call.Common().StaticCallee()) || slices.ContainsFunc(call.Common().Args, isFunc)
}

// isCompiled reports whether a function is a library's. The instances of its generic ones are interpreted.
func isCompiled(fn *ssa.Function) bool {
	if fn == nil || fn.Object() == nil || fn.Object().Pkg() == nil || len(fn.TypeArgs()) > 0 {
		return false
	}
	return library.Name(fn.Object().Pkg().Path()) != ""
}

func isFunc(v ssa.Value) bool {
	_, ok := v.Type().Underlying().(*types.Signature)
	return ok
}
