package modules

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	sources "github.com/renoir-go/renoir"
	"github.com/renoir-go/renoir/internal/required"
)

// A setup is the go.mod and go.sum that a request starts from.
type setup struct {
	settings goSettings
	// versions holds the modules to require.
	versions map[string]string
	// replaced holds what takes the place of a module, or of one of its versions. Folders are absolute.
	replaced map[module.Version]module.Version
	// known holds the versions of the modules that the user's go.mod files require.
	known    map[string]string
	excluded []module.Version
	// vendors holds the vendor folders that go build would use.
	vendors []string
	sums    []byte
}

var productModule = sync.OnceValue(func() *modfile.File {
	text, _ := sources.All.ReadFile("go.mod")
	file, _ := modfile.Parse("go.mod", text, nil) // this program was built with it
	return file
})

// ownVersion returns the version of a module that Renoir itself requires, or "".
func ownVersion(path string) string {
	for _, r := range productModule().Require {
		if r.Mod.Path == path {
			return r.Mod.Version
		}
	}
	return ""
}

func newSetup(ctx context.Context, r Request) (*setup, error) {
	s := &setup{
		versions: map[string]string{required.Product: "v0.0.0"}, known: map[string]string{},
		replaced: map[module.Version]module.Version{},
	}
	s.sums, _ = sources.All.ReadFile("go.sum")
	var err error
	s.settings, err = settingsIn(ctx, r.Home)
	if err != nil {
		return nil, err
	}
	// Of two replacements, the later counts: a folder's own, then the home's, then the user's word.
	for _, requirement := range r.Requirements {
		if requirement.InFolder() {
			if err := s.addSurroundings(ctx, requirement.Dir); err != nil {
				return nil, err
			}
		}
	}
	if err := s.addWorkspace(s.settings); err != nil {
		return nil, err
	}
	for _, requirement := range r.Requirements {
		if requirement.InFolder() {
			s.addFolder(requirement.Module, requirement.Dir)
		} else {
			s.versions[requirement.Module] = requirement.Version
		}
	}
	return s, nil
}

func (s *setup) addSurroundings(ctx context.Context, dir string) error {
	if _, err := s.addModule(dir); err != nil {
		return err
	}
	settings, err := settingsIn(ctx, dir)
	if err != nil {
		return err
	}
	return s.addWorkspace(settings)
}

// addWorkspace takes in the main modules of a folder.
func (s *setup) addWorkspace(settings goSettings) error {
	if folder := settings.vendorFolder(); folder != "" {
		s.vendors = append(s.vendors, folder)
	}
	if settings.GOWORK == "" || settings.GOWORK == "off" {
		if settings.GOMOD == "" || settings.GOMOD == os.DevNull {
			return nil
		}
		_, err := s.addModule(filepath.Dir(settings.GOMOD))
		return err
	}
	text, err := os.ReadFile(settings.GOWORK)
	if err != nil {
		return err
	}
	work, err := modfile.ParseWork(settings.GOWORK, text, nil)
	if err != nil {
		return err
	}
	dir, members := filepath.Dir(settings.GOWORK), map[string]string{}
	for _, use := range work.Use {
		path, err := s.addModule(absolute(dir, use.Path))
		if err != nil {
			return err
		}
		members[path] = absolute(dir, use.Path)
	}
	s.addReplacements(dir, work.Replace)
	s.addSums(settings.GOWORK + ".sum")
	for path, dir := range members { // no replacement hides one of them
		s.addFolder(path, dir)
	}
	return nil
}

func readModule(dir string) (*modfile.File, error) {
	name := filepath.Join(dir, "go.mod")
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	file, err := modfile.Parse(name, text, nil)
	if err == nil && file.Module == nil {
		err = fmt.Errorf("%s names no module", name)
	}
	return file, err
}

func (s *setup) addModule(dir string) (path string, err error) {
	file, err := readModule(dir)
	if err != nil {
		return "", err
	}
	for _, r := range file.Require {
		s.known[r.Mod.Path] = r.Mod.Version
	}
	for _, exclusion := range file.Exclude {
		s.excluded = append(s.excluded, exclusion.Mod)
	}
	s.addReplacements(dir, file.Replace)
	s.addSums(filepath.Join(dir, "go.sum"))
	s.addFolder(file.Module.Mod.Path, dir)
	return file.Module.Mod.Path, nil
}

func (s *setup) addFolder(path, dir string) {
	if path == required.Product { // it is the one that is running
		return
	}
	_, major, _ := module.SplitPathVersion(path)
	s.versions[path] = cmp.Or(module.PathMajorPrefix(major), "v0") + ".0.0"
	maps.DeleteFunc(s.replaced, func(old, _ module.Version) bool { return old.Path == path })
	s.replaced[module.Version{Path: path}] = module.Version{Path: dir}
}

func (s *setup) addReplacements(dir string, replacements []*modfile.Replace) {
	for _, r := range replacements {
		if r.New.Version == "" {
			r.New.Path = absolute(dir, r.New.Path)
		}
		if r.Old.Path != required.Product {
			s.replaced[r.Old] = r.New
		}
	}
}

func (s *setup) addSums(name string) {
	sums, _ := os.ReadFile(name) // a module without requirements has none
	s.sums = slices.Concat(s.sums, []byte("\n"), sums)
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// folderOf returns the folder that takes a module's place, or "".
func (s *setup) folderOf(path string) string {
	for _, version := range []string{s.known[path], ""} {
		replacement, ok := s.replaced[module.Version{Path: path, Version: version}]
		if ok && replacement.Version == "" {
			return replacement.Path
		}
	}
	return ""
}

// manifest returns one with no packages yet.
func (s *setup) manifest() *required.Manifest {
	var lines []string
	for path, version := range s.versions {
		lines = append(lines, fmt.Sprintf("require %q %s\n", path, version))
	}
	for from, to := range s.replaced {
		lines = append(lines, fmt.Sprintf("replace %q %s => %q %s\n", from.Path, from.Version, to.Path, to.Version))
	}
	for _, m := range s.excluded {
		if s.versions[m.Path] != m.Version { // else the user has asked for it
			lines = append(lines, fmt.Sprintf("exclude %q %s\n", m.Path, m.Version))
		}
	}
	slices.Sort(lines)
	goMod := "go " + productModule().Go.Version + "\n" + strings.Join(slices.Compact(lines), "")
	return &required.Manifest{GoMod: []byte(goMod), GoSum: s.sums, Tags: s.settings.flag("tags")}
}

// requireAll adds the modules of some packages to a work folder's go.mod.
func requireAll(work string, packages []*listed) error {
	file, err := readModule(work)
	if err != nil {
		return err
	}
	for _, p := range packages {
		if p.Module != nil {
			if err := file.AddRequire(p.Module.Path, p.Module.Version); err != nil {
				return err
			}
		}
	}
	file.Cleanup()
	return os.WriteFile(filepath.Join(work, "go.mod"), modfile.Format(file.Syntax), 0o600)
}

// readBack gives a manifest the go.mod and go.sum that the go command has completed.
func readBack(m *required.Manifest, work string) error {
	file, err := readModule(work)
	if err != nil {
		return err
	}
	if err := file.DropReplace(required.Product, ""); err != nil {
		return err
	}
	file.Cleanup()
	_, goMod, _ := strings.Cut(string(modfile.Format(file.Syntax)), "\n") // after the module's name
	m.GoMod = []byte(goMod)
	m.GoSum, err = os.ReadFile(filepath.Join(work, "go.sum"))
	return err
}
