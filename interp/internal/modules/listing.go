package modules

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/internal/required"
)

// A listed is a package as the go command describes it.
type listed struct {
	ImportPath, Name, Dir, Export string
	Module                        *listedModule
	Imports                       []string
	Error                         *struct{ Pos, Err string }

	CompiledGoFiles, CgoFiles, IgnoredGoFiles, EmbedFiles []string
}

const listedFields = "-json=ImportPath,Name,Dir,Export,Module,Imports,Error," +
	"CompiledGoFiles,CgoFiles,IgnoredGoFiles,EmbedFiles"

func (p *listed) isThirdParty() bool { return p.Module != nil && p.Module.Path != required.Product }

func (p *listed) hasOwnC() bool { return p.isThirdParty() && len(p.CgoFiles) > 0 }

// list returns some packages and all that they import, each after its imports. It fails if any is at fault.
func (b *builder) list(ctx context.Context, arguments ...string) (all []*listed, err error) {
	text, err := b.tool.Run(ctx, slices.Concat([]string{"list", "-e", "-deps"}, b.manifest.Flags(), arguments)...)
	if err != nil {
		return nil, explain(err)
	}
	for decoder := json.NewDecoder(strings.NewReader(text)); decoder.More(); {
		p := new(listed)
		if err := decoder.Decode(p); err != nil {
			return nil, err
		}
		if p.Error != nil {
			return nil, b.fault(p)
		}
		all = append(all, p)
	}
	return all, nil
}

func (b *builder) fault(p *listed) error {
	if b.settings.CGO_ENABLED != "1" && p.needsCgo() {
		return fmt.Errorf("%s needs cgo, which is off: install a C compiler, and do not set CGO_ENABLED=0",
			p.ImportPath)
	}
	if strings.HasPrefix(p.Error.Err, "# ") {
		return fmt.Errorf("%s does not compile:\n%w", p.ImportPath, complaint(b.absolutePaths(p.Error.Err)))
	}
	if p.Error.Pos != "" {
		return complaint(b.absolutePaths(p.Error.Pos + ": " + p.Error.Err))
	}
	return complaint(p.Error.Err)
}

// absolutePaths undoes the go command's shortening of the paths that start lines, since the user is in another folder.
func (b *builder) absolutePaths(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if name, rest, ok := strings.Cut(line, ":"); ok && strings.HasPrefix(name, "..") {
			lines[i] = filepath.Join(b.work, name) + ":" + rest
		}
	}
	return strings.Join(lines, "\n")
}

func (p *listed) needsCgo() bool {
	for _, name := range p.IgnoredGoFiles {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(p.Dir, name), nil, parser.ImportsOnly)
		if err != nil {
			continue
		}
		for _, spec := range file.Imports {
			if spec.Path.Value == `"C"` {
				return true
			}
		}
	}
	return false
}

// load has the go command find and compile the packages, and adds them to the manifest.
func (b *builder) load(ctx context.Context) ([]*listed, error) {
	if err := b.mount(nil); err != nil {
		return nil, err
	}
	// A job's build cannot complete go.mod, so that must list the module of every package, Renoir's too.
	const fewFields = "-json=ImportPath,Name,Dir,Module,Error,CgoFiles,IgnoredGoFiles"
	command := required.Product + "/" + b.request.Command
	whole, err := b.list(ctx, append([]string{fewFields, command}, b.request.Packages...)...)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(b.checkModules(whole), requireAll(b.work, whole)); err != nil {
		return nil, err
	}
	if !gotool.HasCgo() && !slices.ContainsFunc(whole, (*listed).hasOwnC) {
		b.tool.Env = append(b.tool.Env, "CGO_ENABLED=0") // as this program was built, so Go's cache has its packages
	}
	all, err := b.list(ctx, append([]string{listedFields, "-export", "-compiled", "-v"}, b.request.Packages...)...)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(b.checkModules(all), readBack(b.manifest, b.work)); err != nil {
		return nil, err
	}

	// What is imported by way of Renoir's packages alone is not the user's.
	reached := map[string]bool{}
	for _, p := range slices.Backward(all) {
		asked := slices.Contains(b.request.Packages, p.ImportPath)
		reached[p.ImportPath] = p.isThirdParty() && (asked || reached[p.ImportPath])
		for _, path := range p.Imports {
			reached[path] = reached[path] || reached[p.ImportPath]
		}
	}
	b.manifest.Packages, b.manifest.Snapshot = map[string]*required.Package{}, gotool.Files{}
	for _, p := range all {
		if reached[p.ImportPath] {
			if err := b.add(p); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// checkModules refuses what the go command has chosen by itself: another version, or a module that nobody named.
func (b *builder) checkModules(all []*listed) error {
	for _, p := range all {
		if !p.isThirdParty() {
			continue
		}
		for _, r := range b.request.Requirements {
			if r.Module == p.Module.Path {
				if err := r.conflict(p.Module.Version); err != nil {
					return err
				}
			}
		}
		named := b.versions[p.Module.Path] != "" || b.known[p.Module.Path] != ""
		switch {
		case !slices.Contains(b.request.Packages, p.ImportPath):
		case p.Name == "main":
			return fmt.Errorf("%s is a program, not a package that can be imported", p.ImportPath)
		case !named:
			return fmt.Errorf("%s is in a module of its own: %%require %s", p.ImportPath, p.Module.Path)
		}
	}
	return nil
}

// add must have been called for the package's imports.
func (b *builder) add(p *listed) error {
	if err := b.checkVendored(p); err != nil {
		return err
	}
	added := &required.Package{
		Path: p.ImportPath, Name: p.Name, Dir: p.Dir, Module: p.Module.Path, GoVersion: p.Module.GoVersion,
		Imports:  p.Imports,
		Asked:    slices.Contains(b.request.Packages, p.ImportPath),
		InFolder: p.Module.inFolder(), Cgo: len(p.CgoFiles) > 0,
	}
	added.Importable = !required.IsInternal(added.Path) || added.InFolder && added.Asked
	identity := []string{added.Path, added.GoVersion, b.manifest.Tags}
	for _, path := range p.Imports {
		if imported := b.manifest.Packages[path]; imported != nil {
			identity = append(identity, imported.Digest)
			added.Cgo = added.Cgo || imported.Cgo
		}
	}
	own := gotool.Files{}
	if added.InFolder {
		names := slices.Concat(required.SourceNames(p.Dir), p.EmbedFiles)
		for _, name := range names {
			content, err := os.ReadFile(filepath.Join(p.Dir, name))
			if err != nil {
				return err
			}
			own[name] = content
			b.manifest.Snapshot[filepath.Join(p.Dir, name)] = content
		}
		goMod, err := os.ReadFile(p.Module.GoMod)
		if err != nil {
			return err
		}
		b.manifest.Snapshot[p.Module.GoMod] = goMod
	} else {
		identity = append(identity, p.Module.String())
		b.selected[p.Module.Path] = p.Module.Version
	}
	added.Digest = own.Digest(identity...)
	b.manifest.Packages[added.Path] = added
	return nil
}

func (m *listedModule) String() string {
	if m.Replace != nil {
		return m.Replace.String()
	}
	return m.Path + "@" + m.Version
}

// watched returns the files and folders whose change would change the executable.
func (b *builder) watched() []string {
	paths := map[string]bool{}
	for name := range b.manifest.Snapshot {
		paths[name], paths[filepath.Dir(name)] = true, true
	}
	for _, path := range b.vendored {
		paths[path] = true
	}
	for _, replacement := range b.replaced {
		if replacement.Version == "" {
			paths[filepath.Join(replacement.Path, "go.mod")] = true
		}
	}
	return slices.Sorted(maps.Keys(paths))
}
