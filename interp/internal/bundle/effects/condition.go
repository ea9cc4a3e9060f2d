package effects

import (
	"go/constant"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"time"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/internal/common/condition"
	"github.com/renoir-go/renoir/internal/linkage"
)

// A predicate is a func(Row) bool whose paths are followed, to find those on which it may return true.
// Whatever is not understood counts as possible.
type predicate struct {
	*Program
	fn      *ssa.Function
	factory int
	// steps bounds the work, and ends the paths that loop.
	steps int
}

var never = condition.Condition{Kind: condition.Any}

// accepts returns a condition that holds whenever a factory's closure returns true.
func (p *Program) accepts(factory int) condition.Condition {
	fn := p.factories[factory].fn
	results := fn.Signature.Results()
	if len(fn.Params) != 1 || results.Len() != 1 || !isBasic(results.At(0).Type(), types.IsBoolean) ||
		len(fn.Blocks) == 0 || fn.Recover != nil {
		return condition.Condition{}
	}
	return (&predicate{Program: p, fn: fn, factory: factory, steps: 200}).from(fn.Blocks[0], nil, nil)
}

func isBasic(t types.Type, kind types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&kind != 0
}

// A path has the value that each phi has taken on the way.
type path map[ssa.Value]ssa.Value

func (taken path) resolve(v ssa.Value) ssa.Value {
	if chosen, ok := taken[v]; ok {
		return chosen
	}
	return v
}

// from returns the condition for the paths that enter a block.
func (p *predicate) from(block, before *ssa.BasicBlock, taken path) condition.Condition {
	p.steps--
	if p.steps < 0 || slices.ContainsFunc(block.Preds, block.Dominates) {
		return condition.Condition{}
	}
	next := path{}
	maps.Copy(next, taken)
	for _, instruction := range block.Instrs {
		if phi, ok := instruction.(*ssa.Phi); ok {
			next[phi] = taken.resolve(phi.Edges[slices.Index(block.Preds, before)])
		}
	}
	switch last := block.Instrs[len(block.Instrs)-1].(type) {
	case *ssa.Jump:
		return p.from(block.Succs[0], block, next)
	case *ssa.Return:
		return p.is(last.Results[0], true, next)
	case *ssa.If:
		return condition.Condition{Kind: condition.Any, Parts: []condition.Condition{
			{Parts: []condition.Condition{p.is(last.Cond, true, next), p.from(block.Succs[0], block, next)}},
			{Parts: []condition.Condition{p.is(last.Cond, false, next), p.from(block.Succs[1], block, next)}},
		}}
	}
	return condition.Condition{} // a panic, which must still happen
}

var outcomesOf = map[token.Token]condition.Outcomes{
	token.LSS: condition.Less, token.LEQ: condition.Less | condition.Equal,
	token.GTR: condition.Greater, token.GEQ: condition.Greater | condition.Equal,
	token.EQL: condition.Equal, token.NEQ: condition.Equal.Not(),
}

var timeOutcomesOf = map[string]condition.Outcomes{
	"(time.Time).Before": condition.Less, "(time.Time).Equal": condition.Equal, "(time.Time).After": condition.Greater,
}

// is returns a condition that holds whenever a boolean has the wanted value.
func (p *predicate) is(v ssa.Value, wanted bool, taken path) condition.Condition {
	var x, y ssa.Value
	var outcomes condition.Outcomes
	switch v := taken.resolve(v).(type) {
	case *ssa.Const:
		if constant.BoolVal(v.Value) != wanted {
			return never
		}
	case *ssa.UnOp:
		if v.Op == token.NOT {
			return p.is(v.X, !wanted, taken)
		}
	case *ssa.BinOp:
		if isBasic(v.X.Type(), types.IsOrdered) {
			x, y, outcomes = v.X, v.Y, outcomesOf[v.Op]
		}
	case *ssa.Call:
		outcomes = timeOutcomesOf[calleeName(v)]
		if outcomes != 0 {
			x, y = v.Call.Args[0], v.Call.Args[1]
		}
	}
	if outcomes == 0 {
		return condition.Condition{}
	}
	if !wanted {
		outcomes = outcomes.Not()
	}
	if c, ok := p.comparison(x, y, outcomes); ok {
		return c
	}
	c, _ := p.comparison(y, x, outcomes.Swapped())
	return c
}

func calleeName(call *ssa.Call) string {
	if callee := call.Call.StaticCallee(); callee != nil {
		return callee.String()
	}
	return ""
}

func (p *predicate) comparison(x, y ssa.Value, outcomes condition.Outcomes) (condition.Condition, bool) {
	field, isField := p.field(x)
	value := p.value(y)
	if !isField || value == nil {
		return condition.Condition{}, false
	}
	return condition.Condition{Kind: condition.Compare, Field: field, Outcomes: outcomes, Value: value}, true
}

// field recognises a field of the row, as it was passed.
func (p *predicate) field(v ssa.Value) (index int, ok bool) {
	if field, ok := v.(*ssa.Field); ok {
		return field.Field, field.X == p.fn.Params[0]
	}
	address, ok := loaded(v).(*ssa.FieldAddr)
	if !ok {
		return 0, false
	}
	row, ok := address.X.(*ssa.Alloc)
	return address.Field, ok && p.holdsOnlyTheRow(row)
}

// loaded returns the address from which v is loaded, or nil.
func loaded(v ssa.Value) ssa.Value {
	if load, ok := v.(*ssa.UnOp); ok && load.Op == token.MUL {
		return load.X
	}
	return nil
}

// holdsOnlyTheRow reports whether a variable starts as the parameter, and is only read.
func (p *predicate) holdsOnlyTheRow(variable *ssa.Alloc) bool {
	uses := *variable.Referrers()
	first, ok := uses[0].(*ssa.Store)
	return ok && first.Val == p.fn.Params[0] && first.Block().Index == 0 && onlyRead(uses[1:])
}

func onlyRead(uses []ssa.Instruction) bool {
	return !slices.ContainsFunc(uses, func(use ssa.Instruction) bool {
		if address, ok := use.(*ssa.FieldAddr); ok {
			return !onlyRead(*address.Referrers())
		}
		load, ok := use.(*ssa.UnOp)
		return !ok || load.Op != token.MUL
	})
}

// value returns a constant as a Condition holds it, or the linkage.Slot of a variable, or nil.
func (p *predicate) value(v ssa.Value) any {
	switch address := loaded(v).(type) {
	case *ssa.Global:
		if index, ok := p.globals[address]; ok {
			return linkage.Slot{Factory: linkage.Global, Index: index}
		}
	case *ssa.FreeVar:
		index := p.factories[p.factory].variables[slices.Index(p.fn.FreeVars, address)]
		return linkage.Slot{Factory: p.factory, Index: index}
	}
	switch v := v.(type) {
	case *ssa.Call:
		return p.date(v)
	case *ssa.Const:
		switch {
		case v.Value == nil || isBasic(v.Type(), types.IsUnsigned):
		case isBasic(v.Type(), types.IsInteger):
			return v.Int64()
		case isBasic(v.Type(), types.IsFloat):
			return v.Float64()
		case isBasic(v.Type(), types.IsString):
			return constant.StringVal(v.Value)
		}
	}
	return nil
}

// date evaluates time.Date for constants and time.UTC.
func (p *predicate) date(call *ssa.Call) any {
	if calleeName(call) != "time.Date" {
		return nil
	}
	if zone, ok := loaded(call.Call.Args[7]).(*ssa.Global); !ok || zone.String() != "time.UTC" {
		return nil
	}
	var n [7]int
	for i := range n {
		number, ok := p.value(call.Call.Args[i]).(int64)
		if !ok {
			return nil
		}
		n[i] = int(number)
	}
	return time.Date(n[0], time.Month(n[1]), n[2], n[3], n[4], n[5], n[6], time.UTC)
}
