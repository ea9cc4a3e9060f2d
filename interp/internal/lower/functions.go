package lower

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/library"
	"github.com/renoir-go/renoir/interp/internal/realtype"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// LowerAll lowers each function and method that has a body in the unit and is not generic.
// It returns the function of the cell's statements, if there is one.
func (b *Batch) LowerAll() (statements *vm.Function) {
	for _, file := range b.unit.Files {
		for _, declaration := range file.Decls {
			syntax, ok := declaration.(*ast.FuncDecl)
			if !ok || syntax.Body == nil || syntax.Name.Name == "_" {
				continue
			}
			fn := b.ssa().FuncValue(b.unit.Info.Defs[syntax.Name].(*types.Func))
			if fn.TypeParams().Len() > 0 {
				continue
			}
			function := b.function(fn)
			if fn.Name() == check.StatementsFunc {
				statements = function
			}
		}
	}
	return statements
}

// function returns what stands for fn in every unit, and has it lowered unless its code is up to date.
func (b *Batch) function(fn *ssa.Function) *vm.Function {
	if known := b.linked[fn]; known != nil {
		return known
	}
	key := b.functionKey(fn)
	function := cmp.Or(b.added.functions[key], b.linker.functions[key])
	if function == nil {
		function = vm.NewFunction(b.callSignature(fn))
	}
	b.linked[fn] = function
	if key != "" {
		b.added.functions[key] = function
	}
	code := function.Code()
	upToDate := code != nil && code.Unit.DefinitionAt(code.SSA.Pos()) == b.unit.DefinitionAt(fn.Pos())
	if len(fn.Blocks) > 0 && !upToDate {
		b.pending = append(b.pending, func() { b.codes[function] = b.emit(fn) })
	}
	return function
}

// isWrapper reports whether fn is a method value, a method expression,
// or a method that is promoted or reached through a pointer.
func isWrapper(fn *ssa.Function) bool { return fn.Syntax() == nil && len(fn.Blocks) > 0 }

// functionKey is equal for two functions if one may take the other's place.
// It is empty for those that nothing replaces.
func (b *Batch) functionKey(fn *ssa.Function) string {
	var key strings.Builder
	switch object := fn.Object(); {
	case isWrapper(fn), strings.HasPrefix(fn.Name(), check.StatementsFunc) && fn.Parent() == nil:
		return ""
	case fn.Parent() != nil:
		if at := b.unit.Position(fn.Pos()); at.IsValid() {
			fmt.Fprintf(&key, "%p+%d ", at.Source, at.Offset)
		} else {
			fmt.Fprintf(&key, "%d ", fn.Pos())
		}
		key.WriteString(b.unit.Key(fn.Signature))
		for _, free := range fn.FreeVars {
			key.WriteString(" " + b.unit.Key(free.Type()))
		}
	case b.unit.EntityOf(object) != nil:
		key.WriteString(b.unit.EntityOf(object).UniqueName())
	default:
		key.WriteString(object.(*types.Func).Origin().FullName())
	}
	for _, argument := range fn.TypeArgs() {
		key.WriteString(" " + b.unit.Key(argument))
	}
	return key.String()
}

// callSignature returns fn's type with any receiver as the first parameter.
func (b *Batch) callSignature(fn *ssa.Function) reflect.Type {
	var receiver []reflect.Type
	if fn.Signature.Recv() != nil {
		receiver = append(receiver, b.RealType(fn.Signature.Recv().Type()))
	}
	return b.funcType(receiver, fn.Signature)
}

// refused lists what would give a wrong answer about interpreted code.
var refused = map[string]string{
	"runtime.Caller":    "interpreted calls are not on the stack that it reads",
	"runtime.Callers":   "interpreted calls are not on the stack that it reads",
	"runtime.FuncForPC": "interpreted functions have no addresses of their own",
}

// funcValue returns a function without free variables as a Go func.
func (b *Batch) funcValue(fn *ssa.Function, at catalog.Position) reflect.Value {
	object, _ := fn.Object().(*types.Func)
	if intrinsic, ok := b.Intrinsics[fn.Name()]; ok {
		return intrinsic
	}
	if object != nil {
		library.NoteCall(object)
	}
	if len(fn.Blocks) > 0 || object.Pkg() == b.unit.Pkg {
		return b.function(fn).Value()
	}
	if reason := refused[object.FullName()]; reason != "" {
		panic(at.Errorf("cells cannot use %s: %s", object.FullName(), reason))
	}
	value, found := vm.StandIn(object.FullName())
	if !found {
		value, found = library.Value(object)
		if found {
			value = vm.Refreshing(object.FullName(), value)
		}
	}
	if !found { // a lower-case method, promoted from a library type
		return reflect.MakeFunc(b.callSignature(fn), func([]reflect.Value) []reflect.Value {
			panic(fmt.Errorf("%s cannot be called through a type that a cell declares", object.FullName()))
		})
	}
	if object.Signature().Recv() == nil {
		b.added.libraryFuncs[realtype.FuncIdentity(value)] = object
	}
	// The types differ only in their identity: the compiled iter.Seq[string] is not the one built for cells.
	return realtype.Recast(value, b.callSignature(fn))
}

// Variable returns a pointer to the variable that e declares, which is made on first use.
func (b *Batch) Variable(e *catalog.Entity, t types.Type) reflect.Value {
	if !e.Address.IsValid() {
		e.Address = reflect.New(b.RealType(t))
	}
	return e.Address
}

func (b *Batch) global(global *ssa.Global) reflect.Value {
	object := global.Object()
	if e := b.unit.EntityOf(object); e != nil {
		return b.Variable(e, object.Type())
	}
	address, _ := library.Value(object)
	return realtype.Recast(address, b.RealType(global.Type()))
}
