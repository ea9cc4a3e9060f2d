package engine

import (
	"go/parser"
	"go/token"
	"io/fs"
	"slices"
	"strings"
	"testing"
)

func TestJobsLinkOnlyEmbeddedAndLightPackages(t *testing.T) {
	// Each of these would add a tenth of a second or more to every build.
	heavy := []string{"net", "net/http", "crypto/tls", "go/types", "os/exec", "text/template"}
	files := 0
	err := fs.WalkDir(jobSources, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		files++
		text, _ := jobSources.ReadFile(name)
		file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			path := strings.Trim(spec.Path.Value, `"`)
			folder, ours := strings.CutPrefix(path, "github.com/renoir-go/renoir/engine/")
			embedded, _ := fs.Glob(jobSources, folder+"/*.go")
			if ours && len(embedded) == 0 || !ours && strings.Contains(path, ".") || slices.Contains(heavy, path) {
				t.Errorf("%s imports %s", name, path)
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatal(files, err)
	}
}
