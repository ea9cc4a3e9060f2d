package required

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	sources "github.com/renoir-go/renoir"
	"github.com/renoir-go/renoir/internal/gotool"
)

// Product is the path of Renoir's module.
const Product = "github.com/renoir-go/renoir"

// Cache keeps sessions' executables, of some 70 MB each, and the trees of sources that they are built from.
var Cache = gotool.NewCache("sessions", 1<<30)

var productFiles = sync.OnceValue(func() gotool.Files { return sources.Code(sources.All) })

// ProductDigest identifies Renoir's source.
var ProductDigest = sync.OnceValue(func() string { return productFiles().Digest() })

// productFolder returns one with Renoir's source. An overlay would not do, since the assembler runs in a package's
// folder. The one that this program was built in is best, for Go's cache then holds all that it compiles to.
func productFolder() (string, error) {
	if folder := sources.Origin(); holds(folder, productFiles()) {
		return folder, nil
	}
	return Cache.Tree(ProductDigest(), productFiles().Write)
}

// holds reports whether the packages in a folder consist of just these files.
func holds(folder string, files gotool.Files) bool {
	if !filepath.IsAbs(folder) {
		return false
	}
	packages := map[string]bool{}
	for name, content := range files {
		found, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil || !bytes.Equal(found, content) {
			return false
		}
		packages[path.Dir(name)] = true
	}
	for dir := range packages {
		for _, name := range SourceNames(filepath.Join(folder, dir)) {
			if files[path.Join(dir, name)] == nil {
				return false
			}
		}
	}
	return true
}

var sourceExtensions = strings.Fields(".go .s .S .sx .c .cc .cpp .cxx .m .h .hh .hpp .hxx .f .F .for .f90 .syso")

// SourceNames lists the files in a folder that may be part of its package on some platform.
func SourceNames(folder string) (names []string) {
	entries, _ := os.ReadDir(folder) // a folder that is gone has none
	for _, entry := range entries {
		if isSource(entry) {
			names = append(names, entry.Name())
		}
	}
	return names
}

func isSource(entry fs.DirEntry) bool {
	name := entry.Name()
	ignored := entry.IsDir() || strings.HasSuffix(name, "_test.go") || name[0] == '.' || name[0] == '_'
	return !ignored && slices.Contains(sourceExtensions, filepath.Ext(name))
}

// Mount makes a work folder a module with the manifest's requirements. Its path is that of a folder of Renoir's,
// so that it may import what is internal to that. Builds need Flags, and then see the snapshot and the added files.
func (m *Manifest) Mount(work, folder string, added gotool.Files) error {
	product, err := productFolder()
	if err != nil {
		return fmt.Errorf("unpacking Renoir's source: %w", err)
	}
	goMod := fmt.Appendf(nil, "module %s/%s\n\n%s\nreplace %[1]s => %[4]q\n", Product, folder, m.GoMod, product)
	overlay := gotool.Files{}
	for _, p := range m.Packages {
		if p.InFolder {
			for _, name := range SourceNames(p.Dir) {
				overlay[filepath.Join(p.Dir, name)] = nil // unless the snapshot has it, it has been added since
			}
		}
	}
	for name, content := range m.Snapshot {
		overlay[name] = append([]byte{}, content...) // an empty file is not nil
	}
	maps.Copy(overlay, added)
	return errors.Join(gotool.Files{"go.mod": goMod, "go.sum": m.GoSum}.Write(work), overlay.WriteOverlay(work))
}

// Flags returns those for a go command in a mounted folder.
func (m *Manifest) Flags() []string {
	flags := []string{gotool.OverlayFlag, "-buildvcs=false"}
	if m.Tags != "" {
		flags = append(flags, m.Tags)
	}
	return flags
}

// Inner stands, in a bridge's file, for the quoted path of the package behind the bridge.
const Inner = `"\x00"`

// Bridge adds packages by which any other can reach an internal one, and returns the path to import.
// Each consists of these files, which lack their package clauses.
func (p *Package) Bridge(added gotool.Files, files ...string) string {
	target, dir := p.Path, p.Dir
	for {
		elements := strings.Split(target, "/")
		outer := len(elements) - 1
		for outer >= 0 && elements[outer] != "internal" {
			outer--
		}
		if outer < 0 {
			return target
		}
		name := "renoir_bridge_" + gotool.Files{}.Digest(append([]string{target}, files...)...)[:8]
		dir = filepath.Join(dir, strings.Repeat("../", len(elements)-outer), name)
		for i, text := range files {
			text = "//go:build go1.24\n\npackage bridge\n" + strings.ReplaceAll(text, Inner, strconv.Quote(target))
			added[filepath.Join(dir, fmt.Sprint("bridge", i, ".go"))] = []byte(text)
		}
		target = path.Join(path.Join(elements[:outer]...), name)
	}
}

// IsInternal reports whether Go lets only some packages import the one at path.
func IsInternal(path string) bool { return strings.Contains("/"+path+"/", "/internal/") }
