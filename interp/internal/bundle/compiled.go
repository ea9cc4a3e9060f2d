package bundle

import (
	"reflect"
	"runtime"
	"strings"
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

func (l *linker) methodRecipe(m compiledMethod) recipe {
	return recipe{value: join("(", l.spellReal(m.receiver), ")."+m.name)}
}
