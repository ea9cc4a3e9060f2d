package codec

import (
	"reflect"
	"runtime"
	"strings"
	"unicode"

	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/common/reflection"
)

// byPath stands in the place of a builtin type's name.
const byPath = "/"

// isRequired reports whether t is a compiled type of the user's packages. Inside an interface it
// can travel under its path and name, to a program that was built with the same package.
func isRequired(t reflect.Type) bool {
	path := t.PkgPath()
	isOurs := strings.HasPrefix(path, "github.com/renoir-go/renoir/")
	if path == "" || path == "main" || isOurs || gotype.IsStandard(path) {
		return false
	}
	return reflection.Linked(path, t.Name()) == t
}

// isPackagesOwn reports whether t is such a type, and no other source can name it.
func isPackagesOwn(t reflect.Type) bool {
	return isRequired(t) && (!unicode.IsUpper([]rune(t.Name())[0]) || strings.Contains(t.PkgPath()+"/", "/internal/"))
}

// isFault reports whether t is one of the run-time errors that hold plain data. Every program has those.
func isFault(t reflect.Type) bool {
	return t.PkgPath() == "runtime" && t != reflect.TypeFor[runtime.TypeAssertionError]() &&
		reflect.PointerTo(t).Implements(reflect.TypeFor[runtime.Error]())
}

func (e *encoder) spellByPath(t reflect.Type) {
	e.number(typeBuiltin)
	e.string(byPath)
	e.string(t.PkgPath())
	e.string(t.Name())
}

func (d *decoder) typeByPath() reflect.Type {
	path, name := d.string(), d.string()
	t := reflection.Linked(path, name)
	if t == nil {
		fail("a value of the type %s, of the package %s, arrived inside an interface, "+
			"but the job's program has no code that makes one", name, path)
	}
	return t
}
