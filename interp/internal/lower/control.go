package lower

import (
	"fmt"
	"go/constant"
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// emitBlocks prints each block after those that dominate it, so a value is met before its uses.
func (e *emitter) emitBlocks() {
	// The frame itself does what the Recover block says.
	blocks := slices.DeleteFunc(e.fn.DomPreorder(), func(b *ssa.BasicBlock) bool { return b == e.fn.Recover })
	for i, block := range blocks {
		e.order[block] = i
	}
	scheduler := newScheduler(e.fn)
	for _, block := range blocks {
		e.block, e.siteSet = block, catalog.Position{}
		if len(block.Preds) > 0 {
			e.line("b%d:", block.Index)
		}
		for _, instruction := range scheduler.compilerOrder(block) {
			if instruction.Pos().IsValid() && !isWrapper(e.fn) {
				e.pos = instruction.Pos()
			}
			e.emitInstruction(instruction)
		}
	}
}

func (e *emitter) emitInstruction(instruction ssa.Instruction) {
	switch i := instruction.(type) {
	case *ssa.Phi, *ssa.DebugRef:
	case *ssa.Jump:
		e.jump(e.block.Succs[0])
	case *ssa.If:
		e.branch(i)
	case *ssa.Return:
		if len(i.Results) == 0 {
			e.line("%s = 0", e.scratch("nothing", intType)) // Yaegi loops for ever at a return that two gotos lead to
		}
		for n, result := range i.Results {
			e.line("r%d = %s", n, e.operand(result))
		}
		e.line("return")
	case *ssa.Panic:
		if i.Pos().IsValid() {
			e.callGo(nil, e.goFunc(vm.Raise), e.operand(i.X))
		} else { // one of package ssa's checks
			e.callGo(nil, e.goFunc(vm.FailCheck), e.operand(i.X))
		}
		e.line("return")
	case *ssa.RunDefers:
		e.callGo(nil, e.goFunc((*vm.Frame).RunDeferred), "frame")
	case *ssa.Call:
		e.call(i)
	case *ssa.Defer:
		e.deferCall(i)
	case *ssa.Go:
		callee, arguments := e.callee(&i.Call)
		e.callGo(nil, e.symbol(callee.Go()), arguments...)
	case *ssa.Store:
		if !isInBlankField(i.Addr) { // the compiler leaves it zero
			e.line("%s = %s", e.place(i.Addr), e.operand(i.Val))
		}
	case *ssa.MapUpdate:
		e.mapUpdate(i)
	case *ssa.Send:
		e.callGo(nil, e.symbol(vm.Send(e.typeOf(i.Chan))), e.operand(i.Chan), e.operand(i.X))
	default:
		e.emitValue(instruction.(ssa.Value))
	}
}

func (e *emitter) branch(i *ssa.If) {
	yes, no := e.block.Succs[0], e.block.Succs[1]
	if c, ok := i.Cond.(*ssa.Const); ok {
		if c.Value == nil || !constant.BoolVal(c.Value) {
			yes = no
		}
		e.jump(yes)
		return
	}
	e.line("if %s {", e.operand(i.Cond))
	e.jump(yes)
	e.line("}")
	e.jump(no)
}

// decidesBranch reports whether a comparison can be written in the if that follows it.
func decidesBranch(comparison *ssa.BinOp) bool {
	instructions := comparison.Block().Instrs
	branch, ok := instructions[len(instructions)-1].(*ssa.If)
	return ok && branch.Cond == comparison && len(*comparison.Referrers()) == 1 &&
		instructions[len(instructions)-2] == comparison && comparison.Op.Precedence() == token.EQL.Precedence()
}

func (e *emitter) jump(to *ssa.BasicBlock) {
	e.movePhis(to)
	if e.order[to] <= e.order[e.block] { // every loop has such an edge
		e.poll()
	}
	e.line("goto b%d", to.Index)
}

func (e *emitter) poll() {
	e.line("%s = %s(frame)", e.scratch("poll", vm.PollType), e.typeName(vm.PollType))
}

// movePhis assigns all of a block's φ registers as if at once.
func (e *emitter) movePhis(to *ssa.BasicBlock) {
	edge := slices.Index(to.Preds, e.block)
	var targets, moves []string
	for _, instruction := range to.Instrs {
		phi, ok := instruction.(*ssa.Phi)
		if !ok {
			break
		}
		target, source := e.result(phi), e.operand(phi.Edges[edge])
		if target == source {
			continue
		}
		if slices.Contains(targets, source) {
			saved := e.register(e.typeOf(phi))
			e.line("%s = %s", saved, source)
			source = saved
		}
		targets = append(targets, target)
		moves = append(moves, fmt.Sprintf("%s = %s", target, source))
	}
	for _, move := range moves {
		e.line("%s", move)
	}
}
