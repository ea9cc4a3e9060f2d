// Package sources carries the parts of this module that an installed binary needs
// in the place of a checkout. It lies at the root, since it needs go.mod and go.sum.
package sources

import (
	"embed"
	"io/fs"
	"path/filepath"
	"runtime"
	"strings"
)

// ForJobs holds the folders that a job's program may link. A test checks that they import no others.
//
//go:embed go.mod go.sum engine/connector engine/sketch engine/internal/worker internal/common
var ForJobs embed.FS

// All holds what the two commands are built from, so that they can be built again with more packages.
//
//go:embed go.mod go.sum sources.go cluster cmd display engine internal interp
var All embed.FS

// Code returns the files of ForJobs or All that a build reads.
func Code(tree embed.FS) map[string][]byte {
	files := map[string][]byte{}
	_ = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, _ error) error { // embedded files cannot fail
		switch {
		case entry.Name() == "testdata":
			return fs.SkipDir
		case !entry.IsDir() && !strings.HasSuffix(name, "_test.go"):
			files[name], _ = tree.ReadFile(name)
		}
		return nil
	})
	return files
}

// Origin returns the folder that this module was compiled in. It may have changed since, or be gone.
func Origin() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Dir(file)
}

// Of returns the files of a package that cells use, for its doc comments, or nil for any other import path.
func Of(path string) fs.FS {
	folder, ours := strings.CutPrefix(path, "github.com/renoir-go/renoir/")
	forCells := folder == "engine/renoir" || folder == "display" || strings.HasPrefix(folder, "engine/connector")
	if files, _ := fs.Glob(All, folder+"/*.go"); !ours || !forCells || len(files) == 0 {
		return nil
	}
	files, _ := fs.Sub(All, folder)
	return files
}
