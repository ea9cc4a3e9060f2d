package lower

import (
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/interp/internal/library"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

func (e *emitter) operands(values []ssa.Value) []string {
	names := make([]string, len(values))
	for i, v := range values {
		names[i] = e.operand(v)
	}
	return names
}

func (e *emitter) typesOf(values []ssa.Value) []reflect.Type {
	reals := make([]reflect.Type, len(values))
	for i, v := range values {
		reals[i] = e.typeOf(v)
	}
	return reals
}

// callGo calls a Go func. The registers for its results must have no other assignment:
// Yaegi replaces, rather than sets, one that receives a func.
func (e *emitter) callGo(results []string, fn string, arguments ...string) {
	e.mayFail()
	if len(results) > 0 {
		e.body.WriteString(strings.Join(results, ", ") + " = ")
	}
	e.line("%s(%s)", fn, strings.Join(arguments, ", "))
}

// resultsOf returns the registers for what a func of type t returns to v.
func (e *emitter) resultsOf(v ssa.Value, t reflect.Type) []string {
	if _, isTuple := v.Type().(*types.Tuple); isTuple {
		return e.tupleRegisters(v, slices.Collect(t.Outs())...)
	}
	return []string{e.result(v)}
}

func (e *emitter) callOperation(v ssa.Value, operation reflect.Value, arguments ...string) {
	e.callGo(e.resultsOf(v, operation.Type()), e.symbol(operation), arguments...)
}

func (e *emitter) call(v *ssa.Call) {
	if builtin, ok := v.Call.Value.(*ssa.Builtin); ok {
		e.builtin(v, builtin.Name())
		return
	}
	static, _ := v.Call.Value.(*ssa.Function)
	switch {
	case static != nil && isProduct(static):
		callee := vm.ProductCall(e.funcValue(static, e.position()))
		e.callOperation(v, callee, append([]string{"frame"}, e.operands(v.Call.Args)...)...)
	case v.Call.IsInvoke() || isWrapper(e.fn):
		callee, arguments := e.callee(&v.Call)
		e.callOperation(v, callee.Call(isWrapper(e.fn)), append([]string{"frame"}, arguments...)...)
	default:
		t, arguments := e.calledType(v.Call.Value), e.operands(v.Call.Args)
		if t.IsVariadic() {
			arguments[len(arguments)-1] += "..."
		}
		e.callGo(e.resultsOf(v, t), e.nonNil(v.Call.Value), arguments...)
	}
	if static == nil || len(static.Blocks) == 0 { // compiled code may have blocked past an interrupt
		e.poll()
	}
}

func isProduct(fn *ssa.Function) bool {
	if fn.Object() == nil || len(fn.Blocks) > 0 {
		return false
	}
	path := fn.Object().Pkg().Path()
	return path == library.RenoirPath || path == library.DisplayPath
}

// calledType counts a method's receiver among its parameters.
func (e *emitter) calledType(fn ssa.Value) reflect.Type {
	if static, ok := fn.(*ssa.Function); ok {
		return e.callSignature(static)
	}
	return e.typeOf(fn)
}

// callee returns a way to make the call, and the operands for it.
func (e *emitter) callee(call *ssa.CallCommon) (vm.Callee, []string) {
	arguments := e.operands(call.Args)
	if builtin, ok := call.Value.(*ssa.Builtin); ok {
		fn := e.builtinValue(builtin.Name(), call)
		return vm.FuncValue(fn.Type()), append([]string{e.symbol(fn)}, arguments...)
	}
	if call.IsInvoke() {
		library.NoteInterfaceCall(call.Method)
		callee := vm.InterfaceMethod(e.typeOf(call.Value), call.Method.Name(), e.funcType(nil, call.Signature()))
		return callee, append([]string{e.nonNil(call.Value)}, arguments...)
	}
	return vm.FuncValue(e.calledType(call.Value)), append([]string{e.operand(call.Value)}, arguments...)
}

func (e *emitter) deferCall(d *ssa.Defer) {
	if builtin, ok := d.Call.Value.(*ssa.Builtin); ok && builtin.Name() == "recover" {
		e.callGo(nil, e.goFunc((*vm.Frame).DeferRecover), "frame")
		return
	}
	callee, arguments := e.callee(&d.Call)
	frame := e.scratch("frame", pointerType)
	if d.DeferStack == nil {
		e.line("%s = %s(frame)", frame, e.typeName(pointerType))
	} else { // in the body of a range over a function, it is the enclosing function's
		frame = e.operand(d.DeferStack)
	}
	e.callGo(nil, e.symbol(callee.Defer()), append([]string{frame}, arguments...)...)
}

func (e *emitter) builtinValue(name string, call *ssa.CallCommon) reflect.Value {
	fn, ok := vm.Builtin(name, e.typesOf(call.Args), e.tuple(call.Signature().Results()))
	if !ok {
		panic(e.position().Errorf("the interpreter cannot call %s here", name))
	}
	return fn
}

func (e *emitter) builtin(v *ssa.Call, name string) {
	arguments := v.Call.Args
	switch name {
	case "len", "cap":
		if t := e.typeOf(arguments[0]); t.Kind() == reflect.Pointer {
			e.line("%s = %s", e.result(v), strconv.Itoa(t.Elem().Len()))
		} else {
			e.line("%s = %s(%s)", e.result(v), name, e.variable(arguments[0]))
		}
	case "append":
		// Yaegi spreads the second operand only if it has the type of the first.
		t := e.typeOf(v)
		e.mayFail()
		e.line("%s = append(%s, %s...)", e.result(v), e.as(t, arguments[0]), e.as(t, arguments[1]))
	case "recover":
		e.callGo([]string{e.result(v)}, e.goFunc((*vm.Frame).Recover), "frame")
	case "ssa:deferstack":
		e.line("%s = %s(frame)", e.result(v), e.typeName(pointerType))
	case "min", "max":
		if !reflect.Zero(e.typeOf(v)).CanFloat() {
			e.extreme(v, map[string]string{"min": "<", "max": ">"}[name])
			return
		}
		fallthrough
	default:
		e.callOperation(v, e.builtinValue(name, &v.Call), e.operands(arguments)...)
	}
}

// extreme is min or max of integers or strings. comparison is < or >.
func (e *emitter) extreme(v *ssa.Call, comparison string) {
	kept := e.result(v)
	e.line("%s = %s", kept, e.operand(v.Call.Args[0]))
	for _, argument := range v.Call.Args[1:] {
		e.line("if %s %s %s {\n%[3]s = %[1]s\n}", e.operand(argument), comparison, kept)
	}
}
