package bundle

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// addCall adds a call that is under way as a closure that has captured the function and the arguments.
// So the rules for captured variables cover its arguments too.
func (l *linker) addCall(call *vm.Call) (linkage.Closure, error) {
	operands := call.Operands()
	signature := operands[0].Type()
	variables := make([]linkage.Variable, len(operands))
	for i, operand := range operands {
		variables[i] = linkage.Variable{Name: call.Name(), Address: operand.Addr()}
		if i > 0 {
			variables[i].Name = catalog.Plain(call.Code().SSA.Params[i-1].Name())
		}
	}
	f := l.factory(signature, func() recipe { return l.callRecipe(signature) })
	return linkage.Closure{Factory: f.index, Variables: variables, Text: f.text, At: f.at}, f.fault
}

func (l *linker) callRecipe(signature reflect.Type) (r recipe) {
	var operands []text
	for i, t := range slices.AppendSeq([]reflect.Type{signature}, signature.Ins()) {
		name := fmt.Sprint("renoir_operand", i)
		r.variables, r.listed = append(r.variables, recipeVariable{name, l.spellReal(t)}), append(r.listed, name)
		operands = append(operands, join(name))
	}
	call := join(operands[0], "(", separated(operands[1:], ", "))
	if signature.IsVariadic() {
		call = join(call, "...")
	}
	if signature.NumOut() > 0 {
		call = join("return ", call)
	}
	r.value = join(l.spellRealFunc(reflect.FuncOf(nil, slices.Collect(signature.Outs()), false)), " { ", call, ") }")
	return r
}
