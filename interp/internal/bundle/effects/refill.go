package effects

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A deep copy is often written as a shallow one whose elements are then all replaced:
//
//	c := slices.Clone(rows)
//	for i := range c {
//		c[i] = slices.Clone(c[i])
//	}
//
// Only the loads in that loop can see the original's elements. So such a clone
// counts as new, empty memory, and those loads also read the original.

// noteRefill records a call if it makes a clone that a loop refills.
func (l *locals) noteRefill(clone *ssa.Call) {
	if fn := clone.Call.StaticCallee(); fn == nil || fn.Origin() == nil || fn.Origin().String() != "slices.Clone" {
		return
	}
	for _, user := range *clone.Referrers() {
		element, ok := user.(*ssa.IndexAddr)
		if !ok {
			continue
		}
		head := rangeOver(element.Index, clone)
		if head == nil || !isStoredEachTurn(element, head) {
			continue
		}
		if loads, ok := earlyLoads(clone, head.Succs[1]); ok {
			l.refilled[clone] = true
			for _, load := range loads {
				l.originals[load] = clone.Call.Args[0]
			}
			return
		}
	}
}

// rangeOver returns the head of the loop in which index ranges over all of a clone, if nothing breaks out of it.
func rangeOver(index ssa.Value, clone *ssa.Call) *ssa.BasicBlock {
	step, ok := index.(*ssa.BinOp)
	if !ok || step.Block().Comment != "rangeindex.loop" {
		return nil
	}
	head := step.Block()
	branch, ok := head.Instrs[len(head.Instrs)-1].(*ssa.If)
	if !ok || len(head.Succs[1].Preds) != 1 {
		return nil
	}
	test, ok := branch.Cond.(*ssa.BinOp)
	if !ok || test.Op != token.LSS || test.X != index {
		return nil
	}
	length, ok := test.Y.(*ssa.Call)
	if !ok || !isLen(length) || !clone.Block().Dominates(head) || clone.Block() == head {
		return nil
	}
	if of := length.Call.Args[0]; of != ssa.Value(clone) && of != clone.Call.Args[0] {
		return nil
	}
	return head
}

// isStoredEachTurn reports whether no turn of a loop ends without a store to the element.
func isStoredEachTurn(element *ssa.IndexAddr, head *ssa.BasicBlock) bool {
	return slices.ContainsFunc(*element.Referrers(), func(user ssa.Instruction) bool {
		store, ok := user.(*ssa.Store)
		return ok && store.Addr == element && !slices.ContainsFunc(head.Preds, func(before *ssa.BasicBlock) bool {
			return head.Dominates(before) && !store.Block().Dominates(before)
		})
	})
}

// earlyLoads lists the loads of a clone's elements that may come before done.
// It fails if the clone is put to any other use there than those, stores and len.
func earlyLoads(clone *ssa.Call, done *ssa.BasicBlock) (loads []*ssa.UnOp, ok bool) {
	for _, user := range *clone.Referrers() {
		if call, isCall := user.(*ssa.Call); done.Dominates(user.Block()) || isCall && isLen(call) {
			continue
		}
		element, isElement := user.(*ssa.IndexAddr)
		if !isElement {
			return nil, false
		}
		for _, use := range *element.Referrers() {
			if load, isLoad := use.(*ssa.UnOp); isLoad && load.Op == token.MUL {
				loads = append(loads, load)
			} else if store, isStore := use.(*ssa.Store); !isStore || store.Addr != element {
				return nil, false
			}
		}
	}
	return loads, true
}
