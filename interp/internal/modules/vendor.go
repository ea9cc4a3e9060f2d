package modules

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/required"
)

// A session's program has more modules than a vendor folder has, and Go cannot take only some from one.
// So the modules come from where they were vendored from, and must have the same code.

// vendorFolder returns the one that go build would use with these settings, or "".
func (s goSettings) vendorFolder() string {
	root := s.GOWORK
	if root == "" || root == "off" {
		root = s.GOMOD
	}
	folder, mode := filepath.Join(filepath.Dir(root), "vendor"), s.flag("mod")
	isChosen := mode == "" || strings.HasSuffix(mode, "=vendor")
	if root == "" || !isChosen || !exists(filepath.Join(folder, "modules.txt")) {
		return ""
	}
	return folder
}

// checkVendored refuses a package that has been edited in a vendor folder.
func (b *builder) checkVendored(p *listed) error {
	// Another version than go.mod's has been asked for, or has a note of its own.
	isAsked := slices.ContainsFunc(b.request.Requirements, func(r Requirement) bool {
		return r.Module == p.Module.Path && r.InFolder()
	})
	if isAsked || b.known[p.Module.Path] != p.Module.Version {
		return nil
	}
	for _, vendor := range b.vendors {
		folder := filepath.Join(vendor, p.ImportPath)
		b.vendored = append(b.vendored, folder)
		for _, name := range slices.Concat(required.SourceNames(folder), p.EmbedFiles) {
			file := filepath.Join(folder, name)
			vendored, err := os.ReadFile(file)
			if err != nil { // the package is not vendored
				continue
			}
			b.vendored = append(b.vendored, file)
			original, _ := os.ReadFile(filepath.Join(p.Dir, name)) // one that is missing differs
			if !sameText(vendored, original) {
				return fmt.Errorf("%s differs from that file in %s, and a session cannot use a vendor folder: "+
					"put the edited module in a folder that a replace line names, "+
					"or set GOFLAGS=-mod=mod to do without the edit", file, p.Module)
			}
		}
	}
	return nil
}

// sameText allows for a checkout that has changed the line ends.
func sameText(a, b []byte) bool {
	withoutReturns := func(text []byte) []byte { return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) }
	return bytes.Equal(withoutReturns(a), withoutReturns(b))
}
