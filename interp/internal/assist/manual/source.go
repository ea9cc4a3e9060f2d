package manual

import (
	"context"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	sources "github.com/renoir-go/renoir"
	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/internal/required"
)

// goRoot returns the folder of the installed Go, or "".
var goRoot = sync.OnceValue(func() string {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	return gotool.Root(ctx)
})

// sourceOf returns the folder of a package's Go files, or nil.
func sourceOf(path string) fs.FS {
	if files := sources.Of(path); files != nil {
		return files
	}
	if p := required.Lookup(path); p != nil {
		return os.DirFS(p.Dir)
	}
	if !fs.ValidPath(path) || goRoot() == "" {
		return nil
	}
	return os.DirFS(filepath.Join(goRoot(), "src", filepath.FromSlash(path)))
}

// parse returns the files that make the package on this platform, and those with its examples.
func parse(fset *token.FileSet, folder fs.FS) []*ast.File {
	platform := build.Default
	platform.OpenFile = func(name string) (io.ReadCloser, error) { return folder.Open(filepath.Base(name)) }
	names, _ := fs.Glob(folder, "*.go")
	var files []*ast.File
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") && !strings.HasPrefix(name, "example") {
			continue
		}
		if match, _ := platform.MatchFile(".", name); !match {
			continue
		}
		text, err := fs.ReadFile(folder, name)
		if err != nil {
			continue
		}
		if file, err := parser.ParseFile(fset, name, text, parser.ParseComments); err == nil {
			files = append(files, file)
		}
	}
	return files
}
