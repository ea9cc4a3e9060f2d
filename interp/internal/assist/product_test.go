package assist

import (
	"go/token"
	"go/types"
	"testing"

	"github.com/renoir-go/renoir/interp/internal/library"
)

// conventional names the methods that users do not call, but that satisfy interfaces.
var conventional = map[string]bool{
	"String": true, "GoString": true, "Error": true, "Format": true, "Text": true, "HTML": true,
}

func TestEveryNameOfRenoirHasADocAndAnExample(t *testing.T) {
	for _, path := range []string{library.RenoirPath, library.DisplayPath} {
		pkg, err := library.Importer().Import(path)
		if err != nil || pkg.Scope().Len() == 0 {
			t.Fatal(path, " has no names: ", err)
		}
		check := func(name string, needsExample bool) {
			switch page, _ := pageOf(path, name); {
			case page.Text == "":
				t.Errorf("%s.%s has no doc comment", pkg.Name(), name)
			case needsExample && page.Example == "" && !page.HasCode():
				t.Errorf("%s.%s has no example", pkg.Name(), name)
			}
		}
		for _, name := range pkg.Scope().Names() {
			if !token.IsExported(name) {
				continue
			}
			object := pkg.Scope().Lookup(name)
			_, isType := object.(*types.TypeName)
			check(name, !isType)
			if isType {
				for _, method := range methodNames(object) {
					if !conventional[method] {
						check(name+"."+method, true)
					}
				}
			}
		}
	}
}
