package bundle

import (
	"fmt"
	"go/types"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"unsafe"

	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// A compiledMethod is one of a library's type, as a func that takes its receiver first.
type compiledMethod struct {
	receiver reflect.Type
	name     string
}

// methodOf recognises the func values that reflection gives for methods.
func methodOf(fn reflect.Value) (m compiledMethod, ok bool) {
	if fn.Type().NumIn() == 0 {
		return m, false
	}
	full := runtime.FuncForPC(fn.Pointer()).Name()
	m = compiledMethod{fn.Type().In(0), full[strings.LastIndexByte(full, '.')+1:]}
	found, ok := m.receiver.MethodByName(m.name)
	return m, ok && found.Func.IsValid() && found.Func.Pointer() == fn.Pointer()
}

// liftedVariables returns what a required package's func value has captured.
func liftedVariables(fn reflect.Value, object *types.Func, lifted required.Lifted) (variables []linkage.Variable) {
	const wordSize = unsafe.Sizeof(uintptr(0))
	function, _ := library.Value(object)
	closure := *(*unsafe.Pointer)(reflection.Copy(fn).Addr().UnsafePointer())
	leading := func(i int) reflect.Value {
		return reflect.NewAt(function.Type().In(i), unsafe.Add(closure, uintptr(i+1)*wordSize)).Elem()
	}
	if lifted.Method != "" {
		receiver := reflect.Zero(function.Type().In(0))
		if receiver.Type().Size() > 0 { // or its address would lie past the closure
			receiver = leading(0)
		}
		return []linkage.Variable{{Name: "the receiver of " + lifted.Method, Address: reflection.Copy(receiver).Addr()}}
	}
	for i, name := range lifted.Captured {
		variables = append(variables, linkage.Variable{Name: name, Address: reflect.ValueOf(leading(i).Interface())})
	}
	return variables
}

func (l *linker) liftedRecipe(object *types.Func, lifted required.Lifted, variables []linkage.Variable) recipe {
	if len(variables) == 0 {
		return recipe{value: l.member(object)}
	}
	var r recipe
	call := join(l.member(object), "(")
	for i, v := range variables {
		name := fmt.Sprint("renoir_captured", i)
		r.variables = append(r.variables, recipeVariable{name, l.spellReal(v.Address.Type().Elem())})
		r.listed = append(r.listed, name)
		if lifted.Method == "" {
			name = "&" + name
		}
		call = join(call, name+", ")
	}
	whole := object.Signature()
	rest := types.NewTuple(slices.Collect(whole.Params().Variables())[len(variables):]...)
	r.value = l.forwarder(nil, types.NewSignatureType(nil, nil, nil, rest, whole.Results(), whole.Variadic()), call)
	return r
}

// compiledFault says why a func that no source can name cannot be copied, and where the user has written it.
func compiledFault(fn reflect.Value) error {
	file, line := runtime.FuncForPC(fn.Pointer()).FileLine(fn.Pointer())
	place := required.InFolders(fmt.Sprint(file, ":", line))
	if place == "" {
		return errCompiled
	}
	return fmt.Errorf("%w, at %s", errCompiled, place)
}

func (l *linker) methodRecipe(m compiledMethod) recipe {
	return recipe{value: join("(", l.spellReal(m.receiver), ")."+m.name)}
}
