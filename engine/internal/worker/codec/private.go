package codec

import (
	"reflect"
	"strings"
	"unicode"

	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/common/reflection"
)

// byPath stands in the place of a builtin type's name.
const byPath = "/"

// IsPackagesOwn reports whether t is a type of the user's packages that no other source can name. Inside
// an interface it travels under its path and name, to a program that was built with the same package.
func IsPackagesOwn(t reflect.Type) bool {
	path := t.PkgPath()
	isOurs := strings.HasPrefix(path, "github.com/renoir-go/renoir/")
	if path == "" || path == "main" || isOurs || gotype.IsStandard(path) {
		return false
	}
	isPrivate := !unicode.IsUpper([]rune(t.Name())[0]) || strings.Contains(path+"/", "/internal/")
	return isPrivate && reflection.Linked(path, t.Name()) == t
}

func (d *decoder) packagesOwn() reflect.Type {
	path, name := d.string(), d.string()
	t := reflection.Linked(path, name)
	if t == nil {
		fail("a value of the type %s, which is private to %s, arrived inside an interface, "+
			"but the job's program has no code that makes one", name, path)
	}
	return t
}
