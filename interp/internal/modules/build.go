package modules

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	sources "github.com/renoir-go/renoir"
	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/internal/required"
)

// A Built is a session's executable.
type Built struct {
	Path string
	// Digests holds the required.Package's, by import path.
	Digests map[string]string
	// Versions holds those of the modules that are linked, but for the ones in folders.
	Versions map[string]string
}

// A receipt lets a later session find an executable without the go command's help.
type receipt struct {
	Built
	Watched []string
	State   string // of the watched
}

// sessionFolder follows the command's, so that the executable may import what is internal to the command.
const sessionFolder = "/session"

// Executable returns the program for a request, which it builds unless the cache has it.
func Executable(ctx context.Context, r Request, progress Progress) (*Built, error) {
	b, err := newBuilder(ctx, r, progress)
	if err != nil {
		return nil, err
	}
	folder, err := required.Cache.Open()
	if err != nil {
		return nil, err
	}
	name := filepath.Join(folder, gotool.ProgramPrefix+b.key())
	if built := readReceipt(name + ".json"); built != nil {
		return built, nil
	}

	if err := b.openWork(); err != nil {
		return nil, err
	}
	defer os.RemoveAll(b.work)
	made, err := b.build(ctx)
	if err != nil {
		return nil, err
	}
	made.Path = name + "-" + b.manifest.Snapshot.Digest()[:12]
	if runtime.GOOS == "windows" {
		made.Path += ".exe"
	}
	if err := gotool.Install(filepath.Join(b.work, outputName), made.Path); err != nil {
		return nil, err
	}
	text, err := json.Marshal(made)
	if err == nil {
		err = os.WriteFile(name+".json", text, 0o600) // half of one does not parse
	}
	required.Cache.Trim(made.Path)
	return &made.Built, err
}

func newWork() (string, error) {
	folder, err := required.Cache.Open()
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(folder, gotool.WorkPrefix)
}

func readReceipt(name string) *Built {
	var r receipt
	text, err := os.ReadFile(name)
	if err != nil || json.Unmarshal(text, &r) != nil || stateOf(r.Watched, nil) != r.State {
		return nil
	}
	if !gotool.Touch(r.Path) || !gotool.Touch(name) {
		return nil
	}
	return &r.Built
}

// stateOf returns a digest of the files' contents and the folders' names. A file in the snapshot counts as it is there.
func stateOf(paths []string, snapshot gotool.Files) string {
	state := gotool.Files{}
	for _, path := range paths {
		content, ok := snapshot[path]
		if !ok {
			content, _ = os.ReadFile(path) // a folder has none
		}
		names := required.SourceNames(path)
		if len(names) == 0 { // it may hold embedded files
			names, _ = fs.Glob(os.DirFS(path), "*")
		}
		state[path] = fmt.Appendf(slices.Clip(content), "%q", names)
	}
	return state.Digest()
}

// A builder makes one executable, in a work folder.
type builder struct {
	*setup
	request  Request
	manifest *required.Manifest
	selected map[string]string // versions, by module
	vendored []string          // the files and folders that checkVendored has read
	progress Progress
	work     string
	tool     gotool.Command
}

func newBuilder(ctx context.Context, r Request, progress Progress) (*builder, error) {
	s, err := newSetup(ctx, r)
	if err != nil {
		return nil, err
	}
	return &builder{
		setup: s, request: r, manifest: s.manifest(), progress: progress, selected: map[string]string{},
	}, nil
}

func (b *builder) openWork() (err error) {
	b.work, err = newWork()
	b.tool = b.settings.goIn(b.work, b.progress)
	return err
}

func (b *builder) key() string {
	s := b.settings
	way := append(gotool.Settings(runtime.GOOS, runtime.GOARCH), required.ProductDigest(), b.request.Command,
		s.GOVERSION, s.flag("tags"), s.CGO_ENABLED, s.CC, s.CGO_CFLAGS, s.CGO_CXXFLAGS, s.CGO_LDFLAGS,
		fmt.Sprint(gotool.HasCgo()))
	files := gotool.Files{"go.mod": b.manifest.GoMod, "go.sum": b.manifest.GoSum}
	return files.Digest(slices.Concat(way, b.vendors, b.request.Packages)...)
}

func (b *builder) mount(added gotool.Files) error {
	return b.manifest.Mount(b.work, b.request.Command+sessionFolder, added)
}

const outputName = "session.out"

func (b *builder) build(ctx context.Context) (*receipt, error) {
	b.progress("finding the packages")
	all, err := b.load(ctx)
	if err != nil {
		return nil, err
	}
	made := &receipt{Built: Built{Digests: map[string]string{}, Versions: b.selected}, Watched: b.watched()}
	made.State = stateOf(made.Watched, b.manifest.Snapshot)
	for path, p := range b.manifest.Packages {
		made.Digests[path] = p.Digest
	}
	examined, err := b.examine(ctx, all)
	if err != nil {
		return nil, err
	}
	if err := b.write(examined); err != nil {
		return nil, err
	}
	b.progress("linking")
	build := append([]string{"build", "-v", "-ldflags=-s -w", "-o", outputName}, b.manifest.Flags()...)
	if _, err := b.tool.Run(ctx, build...); err != nil {
		return nil, b.explainBuild(ctx, err)
	}
	return made, nil
}

// explainBuild follows a failure of Renoir's own part, for the user's packages have compiled by then.
func (b *builder) explainBuild(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return err
	}
	var others []string
	for _, r := range productModule().Require {
		selected, linked := b.selected[r.Mod.Path]
		if linked && selected != r.Mod.Version || b.folderOf(r.Mod.Path) != "" {
			others = append(others, r.Mod.String())
		}
	}
	err = complaint(b.absolutePaths(explain(err).Error()))
	if len(others) > 0 {
		return fmt.Errorf("this conflicts with Renoir's own %s, and Renoir does not build with it:\n%w",
			strings.Join(others, " and "), err)
	}
	return err
}

// write puts the main package into the work folder.
func (b *builder) write(examined []*examined) error {
	tables := newTables()
	for _, p := range examined {
		if err := tables.add(p); err != nil {
			return err
		}
	}
	encoded, err := b.manifest.Encode()
	if err != nil {
		return err
	}
	files := required.VariablesPackage(slices.Collect(maps.Values(b.manifest.Packages)))
	files[manifestName] = encoded
	files["renoir_tables.go"] = tables.mainFile(required.Product + "/" + b.request.Command + sessionFolder)
	names, _ := fs.Glob(sources.All, b.request.Command+"/*.go")
	for _, name := range names {
		if !strings.HasSuffix(name, "_test.go") {
			files[filepath.Base(name)], _ = sources.All.ReadFile(name)
		}
	}
	// The copies of modules are for this build alone: jobs need no tables.
	withCopies := *b.manifest
	withCopies.GoMod, err = tables.replaceCopies(withCopies.GoMod)
	if err != nil {
		return err
	}
	return errors.Join(files.Write(b.work), withCopies.Mount(b.work, b.request.Command+sessionFolder, tables.added))
}
