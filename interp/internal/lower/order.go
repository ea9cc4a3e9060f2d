package lower

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// Go leaves open whether f(x, g()) reads x before or after g changes it. Package ssa reads it before.
// The compiler makes a statement's calls first and reads its variables last, and a cell must
// give one answer in both modes. So reads wait here until something needs them, or their statement ends.

// A statement is a simple statement, or an expression in the header of a compound one.
type statement struct{ start, end token.Pos }

// statementsOf returns those of one function, in order of position.
func statementsOf(function ast.Node) []statement {
	var found []statement
	if function == nil {
		return nil
	}
	ast.Inspect(function, func(node ast.Node) bool {
		switch node.(type) {
		case ast.Expr, *ast.AssignStmt, *ast.ReturnStmt, *ast.SendStmt, *ast.ValueSpec:
			if node != function {
				found = append(found, extent(node))
				return false
			}
		}
		return true
	})
	slices.SortFunc(found, func(a, b statement) int { return cmp.Compare(a.end, b.end) })
	return found
}

// extent returns a node's range, without the parts that the checker added, which have no position.
func extent(node ast.Node) statement {
	for part := range ast.Preorder(node) {
		if part.Pos().IsValid() {
			return statement{part.Pos(), node.End()}
		}
	}
	return statement{}
}

// statementAt returns the number of the statement that holds pos, or -1.
func statementAt(statements []statement, pos token.Pos) int {
	i, _ := slices.BinarySearchFunc(statements, pos+1, func(s statement, pos token.Pos) int {
		return cmp.Compare(s.end, pos)
	})
	if i == len(statements) || pos < statements[i].start {
		return -1
	}
	return i
}

// A scheduler orders the instructions of one function's blocks. It must get each block after those that dominate it.
type scheduler struct {
	statements []statement
	// waiting has nil in the place of what has been released.
	ordered, waiting []ssa.Instruction
	// makers lists, in order, the waiting instructions that compute each value or fill it in.
	makers map[ssa.Value][]int
	// carried holds what goes on waiting in the block at which the two ways through && or || meet.
	carried map[*ssa.BasicBlock][]ssa.Instruction
}

func newScheduler(fn *ssa.Function) *scheduler {
	return &scheduler{statements: statementsOf(fn.Syntax()), carried: map[*ssa.BasicBlock][]ssa.Instruction{}}
}

// compilerOrder returns a block's instructions in the order in which the compiler would run them.
func (s *scheduler) compilerOrder(block *ssa.BasicBlock) []ssa.Instruction {
	s.ordered = nil
	current := -1
	for _, instruction := range s.carried[block] {
		s.hold(instruction)
		current = statementAt(s.statements, block.Instrs[0].Pos())
	}
	for _, instruction := range block.Instrs {
		if pos := instruction.Pos(); pos.IsValid() {
			if next := statementAt(s.statements, pos); next != current {
				s.releaseAll()
				current = next
			}
		}
		_, isValue := instruction.(ssa.Value)
		_, isBranch := instruction.(*ssa.If)
		switch {
		case current >= 0 && canWait(instruction):
			s.hold(instruction)
			continue
		case isValue && instruction.Pos().IsValid(), isAllocation(instruction):
			s.releaseFor(instruction)
		case isBranch && current >= 0:
			s.carryPast(instruction, current)
		default:
			s.releaseAll()
		}
		s.ordered = append(s.ordered, instruction)
	}
	return s.ordered
}

// carryPast lets reads wait across a branch, if it is a && or || whose value the same statement goes on to use.
func (s *scheduler) carryPast(branch ssa.Instruction, statement int) {
	for _, meeting := range branch.Block().Dominees() {
		phi, ok := meeting.Instrs[0].(*ssa.Phi)
		if ok && meeting.Comment == "binop.done" && statementAt(s.statements, phi.Pos()) == statement {
			s.releaseFor(branch)
			s.carried[meeting] = s.takeAll()
		}
	}
	s.releaseAll()
}

func (s *scheduler) hold(instruction ssa.Instruction) {
	value, _ := instruction.(ssa.Value)
	if store, ok := instruction.(*ssa.Store); ok {
		value = root(store.Addr)
	} else if load, ok := instruction.(*ssa.UnOp); ok && load.Op == token.MUL && len(*load.Referrers()) == 0 {
		value = load.X // in &*p the load only checks p for nil, which must precede p's uses
	}
	if s.makers == nil {
		s.makers = map[ssa.Value][]int{}
	}
	s.makers[value] = append(s.makers[value], len(s.waiting))
	s.waiting = append(s.waiting, instruction)
}

func (s *scheduler) takeAll() []ssa.Instruction {
	all := slices.DeleteFunc(s.waiting, func(i ssa.Instruction) bool { return i == nil })
	s.waiting, s.makers = nil, nil
	return all
}

func (s *scheduler) releaseAll() { s.ordered = append(s.ordered, s.takeAll()...) }

// releaseFor lets run what user needs: its operands, and the stores that fill them in.
func (s *scheduler) releaseFor(user ssa.Instruction) {
	needed := s.takeNeeded(nil, user, len(s.waiting))
	slices.Sort(needed)
	for _, i := range needed {
		s.ordered = append(s.ordered, s.waiting[i])
		s.waiting[i] = nil
	}
}

// takeNeeded moves from makers to needed what user depends on, of the instructions that wait before it.
func (s *scheduler) takeNeeded(needed []int, user ssa.Instruction, before int) []int {
	for _, operand := range user.Operands(nil) {
		for _, value := range [...]ssa.Value{*operand, root(*operand)} {
			for len(s.makers[value]) > 0 && s.makers[value][0] < before {
				i := s.makers[value][0]
				s.makers[value] = s.makers[value][1:]
				needed = s.takeNeeded(append(needed, i), s.waiting[i], i)
			}
		}
	}
	return needed
}

// root returns the value that an address is a part of.
func root(address ssa.Value) ssa.Value {
	switch v := address.(type) {
	case *ssa.FieldAddr:
		return root(v.X)
	case *ssa.IndexAddr:
		return root(v.X)
	}
	return address
}

// isTemporary reports whether v holds a composite literal or variadic arguments.
func isTemporary(v ssa.Value) bool {
	alloc, ok := v.(*ssa.Alloc)
	return ok && slices.Contains([]string{"varargs", "slicelit", "complit"}, alloc.Comment)
}

func canWait(instruction ssa.Instruction) bool {
	switch i := instruction.(type) {
	case *ssa.BinOp, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.MakeInterface,
		*ssa.Field, *ssa.FieldAddr, *ssa.Index, *ssa.IndexAddr, *ssa.Lookup, *ssa.Extract:
		return true
	case *ssa.UnOp:
		return i.Op != token.ARROW && !isCopiedAtOnce(i)
	case *ssa.Convert:
		_, makesSlice := i.Type().Underlying().(*types.Slice)
		return !makesSlice
	case *ssa.Slice:
		return isTemporary(i.X)
	case *ssa.Store:
		return isTemporary(root(i.Addr))
	}
	return false
}

// isCopiedAtOnce reports whether load reads a local struct or array to put it in an interface,
// which the compiler does on the spot.
func isCopiedAtOnce(load *ssa.UnOp) bool {
	isBoxed := slices.ContainsFunc(*load.Referrers(), func(use ssa.Instruction) bool {
		_, boxes := use.(*ssa.MakeInterface)
		return boxes
	})
	if load.Op != token.MUL || !isBoxed || isTemporary(load.X) {
		return false
	}
	switch load.X.(type) {
	case *ssa.Alloc, *ssa.FreeVar:
		return compilerSizes.Sizeof(load.Type()) > 8 && !isStringOrSlice(load.Type())
	}
	return false
}

var compilerSizes = types.SizesFor("gc", "amd64") // arm64's are the same

func isStringOrSlice(t types.Type) bool {
	basic, isBasic := t.Underlying().(*types.Basic)
	_, isSlice := t.Underlying().(*types.Slice)
	return isSlice || isBasic && basic.Kind() == types.String
}

func isAllocation(instruction ssa.Instruction) bool {
	switch instruction.(type) {
	case *ssa.Alloc, *ssa.MakeClosure:
		return true
	}
	return false
}
