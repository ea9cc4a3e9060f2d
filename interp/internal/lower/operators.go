package lower

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/interp/internal/vm"
)

func isNil(v ssa.Value) bool {
	c, ok := v.(*ssa.Const)
	return ok && c.IsNil()
}

func isInteger(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Uintptr }

func (e *emitter) binary(v *ssa.BinOp) {
	expression := e.binaryExpression(v)
	if decidesBranch(v) {
		e.values[v] = expression
	} else {
		e.line("%s = %s", e.result(v), expression)
	}
}

func (e *emitter) binaryExpression(v *ssa.BinOp) string {
	t := e.typeOf(v.X)
	switch {
	case isNil(v.Y):
		return fmt.Sprintf("%s %s nil", e.variable(v.X), v.Op)
	case isNil(v.X):
		return fmt.Sprintf("%s %s nil", e.variable(v.Y), v.Op)
	case holdsInterface(t):
		equal := e.scratch("equal", boolType)
		e.callGo([]string{equal}, e.goFunc(vm.Equal), e.operand(v.X), e.as(t, v.Y))
		return fmt.Sprintf("%s %s true", equal, v.Op)
	case t.Kind() == reflect.Chan: // the two may differ in direction
		address := e.goFunc(func(channel any) uintptr { return reflect.ValueOf(channel).Pointer() })
		x, y := e.register(reflect.TypeFor[uintptr]()), e.register(reflect.TypeFor[uintptr]())
		e.callGo([]string{x}, address, e.operand(v.X))
		e.callGo([]string{y}, address, e.operand(v.Y))
		return fmt.Sprintf("%s %s %s", x, v.Op, y)
	}
	x := e.operand(v.X)
	isShift := v.Op == token.SHL || v.Op == token.SHR
	if isConstant(v.Y) || isShift {
		x = e.variable(v.X)
	}
	if isShift {
		return fmt.Sprintf("%s %s %s", x, v.Op, e.shiftCount(v.Y))
	}
	y := e.as(t, v.Y)
	divides := v.Op == token.QUO || v.Op == token.REM
	if c, ok := v.Y.(*ssa.Const); ok && divides && c.Complex128() == 0 {
		y = e.zero(t) // Yaegi refuses the constant
	} else if ok {
		divides = false
	}
	if divides && isInteger(t) || t.Kind() == reflect.Struct || t.Kind() == reflect.Array {
		e.mayFail()
	}
	return fmt.Sprintf("%s %s %s", x, v.Op, y)
}

// holdsInterface reports whether == on t compares dynamic types.
func holdsInterface(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return holdsInterface(t.Elem())
	case reflect.Struct:
		return slices.ContainsFunc(slices.Collect(t.Fields()), func(field reflect.StructField) bool {
			return holdsInterface(field.Type)
		})
	}
	return t.Kind() == reflect.Interface
}

func (e *emitter) shiftCount(count ssa.Value) string {
	if c, ok := count.(*ssa.Const); ok && c.Float64() >= 0 {
		return e.operand(ssa.NewConst(c.Value, types.Typ[types.Uint64]))
	}
	register := e.variable(count)
	if reflect.Zero(e.typeOf(count)).CanInt() {
		e.failIf(register+" < 0", vm.NegativeShift)
	}
	return register
}

func (e *emitter) unary(v *ssa.UnOp) {
	switch v.Op {
	case token.MUL:
		if global, ok := v.X.(*ssa.Global); ok && global.String() == "os.Stdout" {
			e.callGo(nil, e.goFunc(vm.UseStdout))
		}
		e.line("%s = %s", e.result(v), e.place(v.X))
	case token.ARROW:
		e.callOperation(v, vm.Receive(e.typeOf(v.X), v.CommaOk), e.operand(v.X))
	default:
		e.line("%s = %s%s", e.result(v), v.Op, e.variable(v.X))
	}
}
