package lower

import (
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
)

// noteLocalTypes tells the unit which types belong to fn, if it is an instance of a generic function.
func (b *Batch) noteLocalTypes(fn *ssa.Function) {
	syntax, ok := fn.Syntax().(*ast.FuncDecl)
	if !ok || len(fn.TypeArgs()) == 0 {
		return
	}
	seen := map[types.Type]bool{}
	for _, t := range typesIn(fn) {
		check.EachNamed(t, seen, func(named *types.Named) {
			if pos := named.Obj().Pos(); syntax.Pos() <= pos && pos < syntax.End() {
				b.unit.SetInstance(named.Obj(), fn.TypeArgs())
			}
		})
	}
}

// typesIn lists the types that fn and its literals use.
func typesIn(fn *ssa.Function) (used []types.Type) {
	for _, block := range fn.Blocks {
		for _, instruction := range block.Instrs {
			if value, ok := instruction.(ssa.Value); ok {
				used = append(used, value.Type())
			}
			for _, operand := range instruction.Operands(nil) {
				if *operand != nil {
					used = append(used, (*operand).Type())
				}
				if callee, ok := (*operand).(*ssa.Function); ok {
					used = append(used, callee.TypeArgs()...)
				}
			}
		}
	}
	for _, literal := range fn.AnonFuncs {
		used = append(used, typesIn(literal)...)
	}
	return used
}

// qualifiedName spells t as the compiler does for %T: with the type arguments of its function, then its own.
func (b *Batch) qualifiedName(t *types.Named) string {
	var groups []string
	for _, arguments := range [][]types.Type{b.unit.InstanceOf(t.Obj()), slices.Collect(t.TypeArgs().Types())} {
		var names []string
		for _, argument := range arguments {
			names = append(names, b.argumentName(b.RealType(argument)))
		}
		if len(names) > 0 {
			groups = append(groups, strings.Join(names, ","))
		}
	}
	name := t.Obj().Pkg().Name() + "." + catalog.Plain(t.Obj().Name())
	if len(groups) > 0 {
		name += "[" + strings.Join(groups, ";") + "]"
	}
	return name
}

// argumentName spells a type argument, in which packages go by their paths and local types have numbers.
func (b *Batch) argumentName(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t.PkgPath() != "":
		return t.PkgPath() + "." + t.Name() + b.localNumber(t)
	case t.Name() != "":
	case kind == reflect.Map:
		return "map[" + b.argumentName(t.Key()) + "]" + b.argumentName(t.Elem())
	case kind == reflect.Pointer, kind == reflect.Slice, kind == reflect.Array:
		return strings.TrimSuffix(t.String(), t.Elem().String()) + b.argumentName(t.Elem())
	}
	return t.String()
}

// localNumber returns "·n" for the nth type that is declared in the functions of a cell, and "" for other types.
func (b *Batch) localNumber(t reflect.Type) string {
	origin, ok := b.added.origins[t]
	if !ok {
		origin = b.linker.origins[t]
	}
	named, ok := origin.Type.(*types.Named)
	if !ok || !check.IsLocal(named.Obj()) {
		return ""
	}
	at, number := origin.Unit.Position(named.Obj().Pos()), 0
	for _, object := range origin.Unit.Info.Defs {
		name, ok := object.(*types.TypeName)
		if !ok || !check.IsLocal(name) {
			continue
		}
		_, isDefined := name.Type().(*types.Named)
		other := origin.Unit.Position(name.Pos())
		if isDefined && other.Source == at.Source && other.Offset <= at.Offset {
			number++
		}
	}
	return fmt.Sprint("·", number)
}
