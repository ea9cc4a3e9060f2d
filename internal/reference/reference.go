// Package reference keeps the source of the packages that cells use, so that
// their doc comments can be shown where there is no checkout. Each such package
// embeds and registers itself, since go:embed cannot reach into another folder.
package reference

import "io/fs"

var sources = map[string]fs.FS{}

// Register records the Go files of the package at an import path. It must be
// called during initialisation.
func Register(path string, files fs.FS) { sources[path] = files }

// Source returns the files registered for an import path, or nil.
func Source(path string) fs.FS { return sources[path] }
