package modules

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/build"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/required"
)

// A Query is the argument of %require. Its Path may be that of a package in the module.
type Query struct{ Path, Version, Dir string }

// ParseQuery reads MODULE[@VERSION] or MODULE => DIR.
func ParseQuery(text string) (Query, error) {
	name, dir, inFolder := strings.Cut(text, "=>")
	var q Query
	q.Path, q.Version, _ = strings.Cut(strings.Trim(name, " \t\""), "@")
	q.Dir = strings.Trim(dir, " \t\"")
	if module.CheckImportPath(q.Path) != nil || inFolder && (q.Dir == "" || q.Version != "") {
		return q, errors.New("usage: %require MODULE[@VERSION], or %require MODULE => DIR")
	}
	if within(q.Path, required.Product) {
		return q, errors.New("a session always has Renoir's own packages, at the version that is running")
	}
	return q, nil
}

// Resolve finds the module that a query means, and downloads it. It also returns the packages
// to link at once. A module may have thousands, so the others wait until a cell imports them.
func Resolve(ctx context.Context, r Request, q Query, progress Progress) (Requirement, []string, error) {
	s, err := newSetup(ctx, r)
	if err != nil {
		return Requirement{}, nil, err
	}
	found, err := s.find(ctx, r, q, progress)
	if err != nil {
		return found, nil, err
	}
	const mostAtOnce = 20
	all := slices.DeleteFunc(found.packages(s.settings.CGO_ENABLED == "1", mostAtOnce), required.IsInternal)
	switch {
	case q.Path != found.Module:
		return found, []string{q.Path}, nil
	case len(all) > mostAtOnce:
		return found, nil, nil
	case found.InFolder():
		return found, all, nil
	}
	return found, slices.DeleteFunc(all, func(path string) bool { return path != found.Module }), nil
}

func (s *setup) find(ctx context.Context, r Request, q Query, progress Progress) (Requirement, error) {
	if q.Dir != "" {
		return inFolder(q.Path, q.Dir)
	}
	for prefix := q.Path; prefix != "."; prefix = path.Dir(prefix) {
		earlier := slices.IndexFunc(r.Requirements, func(old Requirement) bool { return old.Module == prefix })
		dir := s.folderOf(prefix)
		switch {
		case q.Version != "" && earlier >= 0 && r.Requirements[earlier].InFolder():
			return s.download(ctx, r, q, progress)
		case dir != "":
			return inFolder(prefix, dir)
		case q.Version == "" && prefix == q.Path: // a version that is in use needs no network
			q.Version = cmp.Or(s.versions[prefix], s.known[prefix], ownVersion(prefix))
		}
	}
	return s.download(ctx, r, q, progress)
}

func inFolder(path, dir string) (Requirement, error) {
	whole, err := filepath.Abs(dir)
	if err != nil {
		return Requirement{}, err
	}
	file, err := readModule(whole)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Requirement{}, fmt.Errorf("%s has no go.mod, so it is no module's folder", dir)
	case err != nil:
		return Requirement{}, err
	case !within(path, file.Module.Mod.Path):
		return Requirement{}, fmt.Errorf("%s holds the module %s, not %s", dir, file.Module.Mod.Path, path)
	}
	return Requirement{Module: file.Module.Mod.Path, Dir: whole}, nil
}

type listedModule struct {
	Path, Version, Dir, GoMod, GoVersion string
	Replace                              *listedModule
}

func (m *listedModule) inFolder() bool { return m.Replace != nil && m.Replace.Version == "" }

func (s *setup) download(ctx context.Context, r Request, q Query, progress Progress) (Requirement, error) {
	isExact := q.Version != "" && semver.Canonical(q.Version) == q.Version
	if own := ownVersion(q.Path); isExact && semver.Compare(q.Version, own) < 0 {
		return Requirement{}, Requirement{Module: q.Path, Version: q.Version}.conflict(own)
	}
	work, err := newWork()
	if err != nil {
		return Requirement{}, err
	}
	defer os.RemoveAll(work)
	if err := s.writeExclusions(work); err != nil {
		return Requirement{}, err
	}
	tool := s.settings.goIn(work, progress)
	found, err := lookUp(ctx, tool, q)
	if err != nil {
		return found, err
	}
	next, err := newSetup(ctx, r.With(found))
	if err != nil {
		return found, err
	}
	if err := next.manifest().Mount(work, r.Command+sessionFolder, nil); err != nil {
		return found, err
	}
	// The module is named without its version, so that the user's replacements count.
	if _, err := tool.Run(ctx, "mod", "download", found.Module); err != nil {
		return found, explain(err)
	}
	selected, err := listModule(ctx, tool, found.Module)
	if err != nil {
		return found, explain(err)
	}
	found.Dir = selected.Dir
	return found, found.conflict(selected.Version)
}

// writeExclusions makes a folder one in which a query such as latest passes over the versions that the user excludes.
func (s *setup) writeExclusions(dir string) error {
	goMod := "module query\ngo " + productModule().Go.Version + "\n"
	for _, m := range s.excluded {
		goMod += fmt.Sprintf("exclude %q %s\n", m.Path, m.Version)
	}
	return os.WriteFile(filepath.Join(dir, "go.mod"), []byte(goMod), 0o600)
}

// lookUp finds the version that a query means, of the module with the longest path.
func lookUp(ctx context.Context, tool gotool.Command, q Query) (Requirement, error) {
	var first error
	for prefix := q.Path; ctx.Err() == nil; prefix = path.Dir(prefix) {
		listed, err := listModule(ctx, tool, prefix+"@"+cmp.Or(q.Version, "latest"))
		if err == nil {
			return Requirement{Module: listed.Path, Version: listed.Version}, nil
		}
		first = cmp.Or(first, err)
		if strings.Count(prefix, "/") <= 1 {
			break
		}
	}
	return Requirement{}, cmp.Or(ctx.Err(), explain(first))
}

func listModule(ctx context.Context, tool gotool.Command, query string) (listed listedModule, err error) {
	text, err := tool.Run(ctx, "list", "-m", "-json", query)
	if err != nil {
		return listed, err
	}
	return listed, json.Unmarshal([]byte(text), &listed)
}

// conflict explains why the go command has selected another version, if it has.
func (r Requirement) conflict(selected string) error {
	switch {
	case r.InFolder() || selected == r.Version:
		return nil
	case selected == ownVersion(r.Module):
		return fmt.Errorf("%s@%s conflicts with Renoir's own %s: a program holds one version of a module, "+
			"so require that or a later one", r.Module, r.Version, selected)
	}
	return fmt.Errorf("%s@%s conflicts with another of the session's modules, which needs %s: "+
		"require that or a later one", r.Module, r.Version, selected)
}

// published holds the answers of Packages that cannot change, by folder.
var published sync.Map

// Packages lists those of the module that can be imported on this platform.
func (r Requirement) Packages() []string {
	if known, ok := published.Load(r.Dir); ok {
		return known.([]string)
	}
	paths := r.packages(true, math.MaxInt)
	if !r.InFolder() {
		published.Store(r.Dir, paths)
	}
	return paths
}

// packages stops once it has found more than so many that are not internal.
func (r Requirement) packages(cgo bool, most int) (paths []string) {
	platform := build.Default
	platform.CgoEnabled = cgo
	_ = fs.WalkDir(os.DirFS(r.Dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() { // what cannot be read holds no package
			return nil
		}
		dir := filepath.Join(r.Dir, name)
		if name != "." && (ignoredFolder().MatchString(entry.Name()) || exists(filepath.Join(dir, "go.mod"))) {
			return fs.SkipDir
		}
		pkg, _ := platform.ImportDir(dir, 0) // the compiler will say what is wrong with it
		if pkg.Name != "main" && len(pkg.GoFiles)+len(pkg.CgoFiles) > 0 {
			paths = append(paths, path.Join(r.Module, name))
			if !required.IsInternal(name) {
				most--
			}
		}
		if most < 0 {
			return fs.SkipAll
		}
		return nil
	})
	return paths
}

var ignoredFolder = lazy.Regexp(`^([._].*|testdata|vendor|node_modules)$`)

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}

// FolderOf returns the folder of a package, if the module has it.
func (r Requirement) FolderOf(path string) (dir string, ok bool) {
	dir = filepath.Join(r.Dir, strings.TrimPrefix(path, r.Module))
	return dir, r.Holds(path) && len(required.SourceNames(dir)) > 0
}

// Around returns the modules that a session in a folder has without asking: those
// of its go.mod or go.work, and all that they require. Only the folders among them have a Dir.
func Around(ctx context.Context, home string) (found []Requirement, err error) {
	if !underModule(home) {
		return nil, nil
	}
	s, err := newSetup(ctx, Request{Home: home})
	if err != nil {
		return nil, err
	}
	for path := range s.versions {
		s.known[path] = ""
	}
	for path, version := range s.known {
		if dir := s.folderOf(path); dir != "" {
			found = append(found, Requirement{Module: path, Dir: dir})
		} else if path != required.Product {
			found = append(found, Requirement{Module: path, Version: version})
		}
	}
	slices.SortFunc(found, func(a, b Requirement) int { return cmp.Compare(a.Module, b.Module) })
	return found, nil
}

// underModule spares the sessions outside any module a call of the go command, which they may lack.
func underModule(dir string) bool {
	if exists(filepath.Join(dir, "go.mod")) || exists(filepath.Join(dir, "go.work")) || os.Getenv("GOWORK") != "" {
		return true
	}
	return filepath.Dir(dir) != dir && underModule(filepath.Dir(dir))
}
