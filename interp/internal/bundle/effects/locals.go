package effects

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// locals follows a function's own variables in the order of its statements, for
// as long as nothing else has their address. Without that, the usual way to copy
//
//	c := *model
//	c.Weights = slices.Clone(c.Weights)
//	c.Weights[0] = 1
//
// would seem to write to the model. A store that nothing else can see is kept
// out of the variable's object: loads look up the stores that reach them, and
// the object is brought up to date where the address escapes.
type locals struct {
	private map[*ssa.Store]bool
	loads   map[*ssa.UnOp]localLoad
	escapes map[ssa.Instruction][]escape

	// See refill.go.
	refilled  map[*ssa.Call]bool
	originals map[*ssa.UnOp]ssa.Value
}

// A source is a slot of a value that was stored.
type source struct {
	value ssa.Value
	slot  int
}

type localLoad struct {
	sources [][]source // by slot
	escaped bool       // others may have stored to it too
}

type escape struct {
	alloc   *ssa.Alloc
	sources [][]source
}

// A variable lists the uses of one local's address.
type variable struct {
	alloc   *ssa.Alloc
	stores  map[ssa.Instruction]part
	loads   map[*ssa.UnOp]part
	escapes map[ssa.Instruction]bool
}

// A part is a range of a variable's slots.
type part struct {
	offset, size int
	// exact is false inside an array, where a store replaces only one of the elements that share the slots.
	exact bool
}

func (p *Program) localsOf(fn *ssa.Function) *locals {
	if known := p.locals[fn]; known != nil {
		return known
	}
	l := &locals{
		private: map[*ssa.Store]bool{}, loads: map[*ssa.UnOp]localLoad{}, escapes: map[ssa.Instruction][]escape{},
		refilled: map[*ssa.Call]bool{}, originals: map[*ssa.UnOp]ssa.Value{},
	}
	for _, block := range fn.Blocks {
		for _, instruction := range block.Instrs {
			if alloc, ok := instruction.(*ssa.Alloc); ok && p.size(pointee(alloc.Type())) > 0 {
				p.follow(l, alloc)
			} else if call, ok := instruction.(*ssa.Call); ok {
				l.noteRefill(call)
			}
		}
	}
	p.locals[fn] = l
	return l
}

func (p *Program) follow(l *locals, alloc *ssa.Alloc) {
	v := &variable{alloc, map[ssa.Instruction]part{}, map[*ssa.UnOp]part{}, map[ssa.Instruction]bool{}}
	whole := part{0, p.size(pointee(alloc.Type())), true}
	p.findUses(v, alloc, whole)
	if !v.isOverwritten() || v.isReadAfterPanic() {
		return
	}
	for store := range v.stores {
		l.private[store.(*ssa.Store)] = !v.hasEscaped(store)
	}
	for load, part := range v.loads {
		l.loads[load] = localLoad{v.sources(load, part), v.hasEscaped(load)}
	}
	for instruction := range v.escapes {
		l.escapes[instruction] = append(l.escapes[instruction], escape{alloc, v.sources(instruction, whole)})
	}
}

func (p *Program) findUses(v *variable, address ssa.Value, at part) {
	for _, user := range *address.Referrers() {
		switch user := user.(type) {
		case *ssa.FieldAddr:
			offset := at.offset + p.fieldOffset(pointee(address.Type()), user.Field)
			p.findUses(v, user, part{offset, p.size(pointee(user.Type())), at.exact})
			continue
		case *ssa.IndexAddr:
			p.findUses(v, user, part{at.offset, at.size, false})
			continue
		case *ssa.UnOp:
			if user.Op == token.MUL {
				v.loads[user] = at
				continue
			}
		case *ssa.Store:
			if user.Val != address {
				v.stores[user] = at
				continue
			}
		}
		v.escapes[user] = true
	}
}

// isOverwritten reports whether following the variable can pay: one store may replace another.
func (v *variable) isOverwritten() bool {
	for store, x := range v.stores {
		for other, y := range v.stores {
			if store != other && x.exact && max(x.offset, y.offset) < min(x.offset+x.size, y.offset+y.size) {
				return true
			}
		}
	}
	return false
}

// isReadAfterPanic reports whether the variable is a result that a recovered panic returns from any point.
func (v *variable) isReadAfterPanic() bool {
	for load := range v.loads {
		if load.Block() == load.Parent().Recover {
			return true
		}
	}
	return false
}

func (v *variable) hasEscaped(at ssa.Instruction) (escaped bool) {
	v.walkBack(at, func(earlier ssa.Instruction) bool {
		escaped = escaped || v.escapes[earlier]
		return !escaped
	})
	return escaped
}

// sources lists, for each slot of a part, the stores whose value it may still hold at an instruction.
func (v *variable) sources(at ssa.Instruction, wanted part) [][]source {
	sources := make([][]source, wanted.size)
	for i := range sources {
		slot := wanted.offset + i
		v.walkBack(at, func(earlier ssa.Instruction) bool {
			stored, ok := v.stores[earlier]
			if !ok || slot < stored.offset || slot >= stored.offset+stored.size {
				return true
			}
			sources[i] = append(sources[i], source{earlier.(*ssa.Store).Val, slot - stored.offset})
			return !stored.exact
		})
	}
	return sources
}

// walkBack visits what may run before an instruction, along each path until
// visit returns false or the variable is made.
func (v *variable) walkBack(from ssa.Instruction, visit func(ssa.Instruction) bool) {
	seen := map[*ssa.BasicBlock]bool{}
	var walk func(block *ssa.BasicBlock, end int)
	walk = func(block *ssa.BasicBlock, end int) {
		for _, earlier := range slices.Backward(block.Instrs[:end]) {
			if earlier == ssa.Instruction(v.alloc) || !visit(earlier) {
				return
			}
		}
		for _, before := range block.Preds {
			if !seen[before] {
				seen[before] = true
				walk(before, len(before.Instrs))
			}
		}
	}
	walk(from.Block(), slices.Index(from.Block().Instrs, from))
}

// stored returns the value that some sources make up.
func (a *analysis) stored(f *frame, sources [][]source) value {
	v := make(value, len(sources))
	for i, list := range sources {
		for _, s := range list {
			gather(&v[i], a.operand(f, s.value)[s.slot])
		}
	}
	return v
}
