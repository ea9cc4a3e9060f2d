package required

import (
	"path"

	"github.com/renoir-go/renoir/internal/gotool"
)

// A Variable is one of a required package's, which may be private.
type Variable = struct {
	Path, Name string
	// Address points to it. Where no other package can name its type, or a part of that, one of equal layout stands in.
	Address any
}

// Variables lists those of the linked packages that are Watched or may hold pointers, each after those of its imports.
func Variables() []Variable { return installed.variables }

// VariablesFolder is where a mounted folder has the package whose All lists some packages' Variables.
const VariablesFolder = "variables"

// VariablesPackage returns the files of that package, by their paths from the mounted folder.
func VariablesPackage(packages []*Package) gotool.Files {
	const all = "package variables\n\n" +
		"type variable = struct { Path, Name string; Address any }\n\nvar All []variable\n"
	files := gotool.Files{path.Join(VariablesFolder, "all.go"): []byte(all)}
	for _, p := range packages {
		for name, text := range p.VariableFiles {
			files[path.Join(VariablesFolder, name)] = text
		}
	}
	return files
}
