package build

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	sources "github.com/renoir-go/renoir"
)

// A module is the engine's part of every program: its sources, and the versions of the modules that those may import.
type module struct {
	files  map[string][]byte
	digest string
}

var engineModule = sync.OnceValue(func() module {
	files := map[string][]byte{}
	_ = fs.WalkDir(sources.ForJobs, ".", func(name string, _ fs.DirEntry, _ error) error { // embedded files cannot fail
		isCode := strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go")
		if isCode || name == "go.mod" || name == "go.sum" {
			files[name], _ = sources.ForJobs.ReadFile(name)
		}
		return nil
	})
	return module{files, digest(files)}
})

// EngineDigest identifies the engine's part of every program.
func EngineDigest() string { return engineModule().digest }

func digest(files map[string][]byte, more ...string) string {
	h := sha256.New()
	fmt.Fprintln(h, more)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintln(h, name, len(files[name]))
		h.Write(files[name])
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

const overlayName = "overlay.json"

// mount makes a work folder a module that depends on the engine's. The go command caches
// a package by its path, so an overlay shows it the engine at one that never changes.
//
// The work folder gets all of the engine's requirements and checksums. The go command then has no
// version to choose, and looks in its module cache only for the packages that the program imports.
func (m module) mount(work string) error {
	root := filepath.VolumeName(work) + string(filepath.Separator) + "renoir-engine-" + m.digest
	files, replace := map[string][]byte{"go.sum": m.files["go.sum"]}, map[string]string{}
	for name, content := range m.files {
		stored := "_" + strings.ReplaceAll(name, "/", "-") + ".txt"
		files[stored] = content
		replace[filepath.Join(root, filepath.FromSlash(name))] = filepath.Join(work, stored)
	}
	// The program's path lies under the engine's, so that it may import what is internal to that.
	goMod := bytes.Replace(m.files["go.mod"], []byte(modulePath), []byte(modulePath+"/engine/job"), 1)
	files["go.mod"] = fmt.Appendf(goMod, "\nrequire %s v0.0.0\n\nreplace %[1]s => %q\n", modulePath, root)
	overlay, err := json.Marshal(struct{ Replace map[string]string }{replace})
	files[overlayName] = overlay
	return errors.Join(err, writeFiles(work, files))
}

func writeFiles(folder string, files map[string][]byte) error {
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(folder, name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
