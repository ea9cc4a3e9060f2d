package build

import (
	"fmt"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/internal/required"
)

const singletonsName = "required_singletons.go"

// singletonsFile gives the singletons of a program's required packages the names that the session gives them,
// so that == finds one after an exchange. It adds a file to each package that keeps some to itself.
func (p Program) singletonsFile(added gotool.Files) []byte {
	var paths []string
	for _, pkg := range p.Required() {
		paths = append(paths, pkg.Path)
	}
	var imports, calls strings.Builder
	for i, pkg := range required.Linked().Reach(paths...) {
		if len(pkg.Singletons) == 0 {
			continue
		}
		alias, path := fmt.Sprint("renoir_package", i), pkg.Path
		isPrivate := func(name string) bool { return !token.IsExported(name) }
		isHidden := required.IsInternal(path) || slices.ContainsFunc(pkg.Singletons, isPrivate)
		if isHidden {
			list := fmt.Sprintf("%spackage %s\nvar RenoirSingletons = []interface{}{%s}\n",
				header, pkg.Name, strings.Join(pkg.Singletons, ", "))
			added[filepath.Join(pkg.Dir, "renoir_singletons.go")] = []byte(list)
			path = pkg.Bridge(added, "import inner "+required.Inner+"\nvar RenoirSingletons = inner.RenoirSingletons")
		}
		fmt.Fprintf(&imports, "import %s %q\n", alias, path)
		for j, name := range pkg.Singletons {
			member := name
			if isHidden {
				member = fmt.Sprintf("RenoirSingletons[%d]", j)
			}
			fmt.Fprintf(&calls, "renoir_share(%q, %s.%s)\n", pkg.Path+"."+name, alias, member)
		}
	}
	return fmt.Appendf(nil, `%spackage main
import renoir_codec "%s/engine/internal/worker/codec"
%s
var renoir_share = renoir_codec.ShareSingleton

func init() {
%s}
`, header, required.Product, &imports, &calls)
}
