package build

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	sources "github.com/renoir-go/renoir"
	"github.com/renoir-go/renoir/internal/gotool"
)

// A module is the engine's part of every program: its sources, and the versions of the modules that those may import.
type module struct {
	files  gotool.Files
	digest string
}

var engineModule = sync.OnceValue(func() module {
	files := gotool.Files(sources.Code(sources.ForJobs))
	return module{files, files.Digest()}
})

// EngineDigest identifies the engine's part of every program.
func EngineDigest() string { return engineModule().digest }

// jobFolder puts a program's path under the engine's, so that it may import what is internal to that.
const jobFolder = "engine/job"

// mount makes a work folder a module that depends on the engine's. The go command caches
// a package by its path, so an overlay shows it the engine at one that never changes.
//
// The work folder gets all of the engine's requirements and checksums. The go command then has no
// version to choose, and looks in its module cache only for the packages that the program imports.
func (m module) mount(work string) error {
	root := filepath.VolumeName(work) + string(filepath.Separator) + "renoir-engine-" + m.digest
	overlay := gotool.Files{}
	for name, content := range m.files {
		overlay[filepath.Join(root, filepath.FromSlash(name))] = content
	}
	goMod := bytes.Replace(m.files["go.mod"], []byte(modulePath), []byte(modulePath+"/"+jobFolder), 1)
	goMod = fmt.Appendf(goMod, "\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", modulePath, root)
	files := gotool.Files{"go.mod": goMod, "go.sum": m.files["go.sum"]}
	return errors.Join(files.Write(work), overlay.WriteOverlay(work))
}
