// Package sources carries the parts of this module that an installed binary needs
// in the place of a checkout. It lies at the root, since it needs go.mod and go.sum.
package sources

import (
	"embed"
	"io/fs"
	"strings"
)

// ForJobs holds the folders that a job's program may link. A test checks that they import no others.
//
//go:embed go.mod go.sum engine/connector engine/sketch engine/internal/worker internal/common
var ForJobs embed.FS

//go:embed engine/renoir/*.go engine/connector display/*.go
var forCells embed.FS

// Of returns the files of a package that cells use, for its doc comments, or nil for any other import path.
func Of(path string) fs.FS {
	folder, ours := strings.CutPrefix(path, "github.com/renoir-go/renoir/")
	if files, _ := fs.Glob(forCells, folder+"/*.go"); !ours || len(files) == 0 {
		return nil
	}
	files, _ := fs.Sub(forCells, folder)
	return files
}
