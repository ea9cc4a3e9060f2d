package bundle

import (
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/interp/internal/check"
)

func (l *linker) Boxed() []reflect.Type {
	seen := map[reflect.Type]bool{}
	if !slices.ContainsFunc(l.types, func(t tableType) bool { return holdsInterface(t.real, seen) }) {
		return nil
	}
	scanned := map[*ssa.Function]bool{}
	for i := 0; i < len(l.codes); i++ { // a type brings its methods
		if code := l.codes[i]; code != nil {
			l.addBoxed(code.Unit, code.SSA, scanned)
		}
	}
	var portable []reflect.Type
	for _, t := range l.types {
		if l.survey(t.text).needs == "" {
			portable = append(portable, t.real)
		}
	}
	return portable
}

func holdsInterface(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Interface:
		return true
	case reflect.Map:
		return holdsInterface(t.Key(), seen) || holdsInterface(t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return holdsInterface(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if holdsInterface(field.Type, seen) {
				return true
			}
		}
	}
	return false
}

// addBoxed scans a function, its literals and the instances of generic functions that it uses.
func (l *linker) addBoxed(unit *check.Unit, fn *ssa.Function, scanned map[*ssa.Function]bool) {
	if scanned[fn] {
		return
	}
	scanned[fn] = true
	for _, block := range fn.Blocks {
		for _, instruction := range block.Instrs {
			if boxing, ok := instruction.(*ssa.MakeInterface); ok {
				l.addParts(unit, boxing.X.Type())
			}
			for _, operand := range instruction.Operands(nil) {
				if used, ok := (*operand).(*ssa.Function); ok && (used.Parent() != nil || len(used.TypeArgs()) > 0) {
					l.addBoxed(unit, used, scanned)
				}
			}
		}
	}
}

// addParts adds the named types that t is made of: the codec composes the rest.
func (l *linker) addParts(unit *check.Unit, t types.Type) {
	eachNamed(t, map[types.Type]bool{}, func(named *types.Named) {
		if real := l.program.RealType(unit, named); real != nil {
			_, _ = l.AddType(real) // the codec reports a value whose type is missing
		}
	})
}
