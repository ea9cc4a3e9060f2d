package bundle

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"

	"github.com/renoir-go/renoir/internal/required"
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
