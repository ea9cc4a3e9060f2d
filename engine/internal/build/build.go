package build

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/renoir-go/renoir/internal/gotool"
)

// A Platform is what a program is built for.
type Platform struct{ OS, Arch string }

// Here is the platform of this process.
var Here = Platform{runtime.GOOS, runtime.GOARCH}

// An Executable is a built program.
type Executable struct {
	Path string
	// Unlinked lists the program's Packages that it lacks, because a module of theirs is not on this machine.
	Unlinked []string
}

// A Builder builds programs and keeps them. It is safe for concurrent use, also by several processes.
type Builder struct {
	// Packed, if set before the first use, holds programs that need no build. See Executable.CopyTo.
	Packed fs.FS

	cache      *gotool.Cache
	coldBuilds atomic.Int32

	mu        sync.Mutex
	goVersion string              // as a digest; empty until the go command has been asked
	unlinked  map[string][]string // by the path of the whole program, which could not be built
}

// cacheLimit is in bytes. A program has about 3 MB.
const cacheLimit = 512 << 20

// NewBuilder touches nothing until it is used.
func NewBuilder() *Builder {
	return &Builder{
		cache:    gotool.NewCache("jobs", cacheLimit),
		unlinked: map[string][]string{},
	}
}

// toolchainKey identifies the version of the go command, which is asked once.
func (b *Builder) toolchainKey(folder string) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.goVersion == "" {
		version, err := runGo(context.Background(), folder, settings(Here, false), "env", "GOVERSION")
		if err != nil {
			return "", err
		}
		b.goVersion = gotool.Files{}.Digest(version)[:8]
	}
	return b.goVersion, nil
}

// name is a digest of the program, the engine, the modules' versions and the way of building.
func (p Program) name(platform Platform) string {
	way := slices.Concat([]string{EngineDigest()}, p.requiredDigests(), p.settings(platform), buildArguments())
	return gotool.ProgramPrefix + p.files().Digest(way...)
}

// Find returns where a program belongs, and whether it has been built. A digest of Go's version follows its name.
func (b *Builder) Find(p Program, platform Platform) (exe Executable, built bool, err error) {
	folder, err := b.cache.Open()
	if err != nil {
		return exe, false, err
	}
	exe.Path, err = b.findPacked(folder, p, platform)
	if exe.Path != "" || err != nil {
		return exe, err == nil, err
	}
	name := p.name(platform)
	toolchain, err := b.toolchainKey(folder)
	if errors.Is(err, gotool.ErrMissing) { // then any Go's program is better than none
		for _, e := range gotool.Entries(folder, name) {
			exe.Path = filepath.Join(folder, e.Name())
			return exe, gotool.Touch(exe.Path), nil
		}
	}
	if err != nil {
		return exe, false, err
	}
	exe.Path = filepath.Join(folder, name+"-"+toolchain)
	if platform.OS == "windows" {
		exe.Path += ".exe"
	}
	b.mu.Lock()
	unlinked := b.unlinked[exe.Path]
	b.mu.Unlock()
	if len(unlinked) > 0 {
		exe, built, err = b.Find(p.without(unlinked), platform)
		exe.Unlinked = unlinked
		return exe, built, err
	}
	return exe, gotool.Touch(exe.Path), nil
}

// Build compiles a program, unless that has been done before. It leaves out the Packages whose modules cannot be had.
func (b *Builder) Build(ctx context.Context, p Program, platform Platform) (Executable, error) {
	exe, built, err := b.Find(p, platform)
	if err != nil || built {
		return exe, err
	}
	work, err := os.MkdirTemp(filepath.Dir(exe.Path), gotool.WorkPrefix)
	if err != nil {
		return exe, err
	}
	defer os.RemoveAll(work)
	env := p.settings(platform)
	arguments, err := p.without(exe.Unlinked).write(work)
	if err != nil {
		return exe, err
	}
	if err := b.compile(ctx, work, env, arguments); err != nil {
		if len(exe.Unlinked) > 0 || !b.findUnlinked(ctx, work, p, platform, exe.Path) {
			return exe, err
		}
		return b.Build(ctx, p, platform)
	}
	if err := gotool.Install(filepath.Join(work, outputName), exe.Path); err != nil {
		return exe, err
	}
	b.cache.Trim(exe.Path)
	return exe, nil
}

// findUnlinked follows a failed build.
// It remembers the packages whose imports cannot be loaded, and reports whether there are any.
func (b *Builder) findUnlinked(ctx context.Context, work string, p Program, platform Platform, path string) bool {
	if len(p.Packages) == 0 || len(p.Required()) > 0 {
		return false
	}
	list := []string{"list", "-e", gotool.OverlayFlag, "-f", "{{if or .Error .DepsErrors}}{{.ImportPath}}{{end}}"}
	broken, _ := runGo(ctx, work, p.settings(platform), append(list, p.Packages...)...)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unlinked[path] = strings.Fields(broken)
	return broken != ""
}

const outputName = "job.out"

// noFusing keeps x*y + z in closures rounded twice, as the interpreter has it,
// also on processors that can do it at once.
const noFusing = "-d=fmahash=qn"

func buildArguments(more ...string) []string {
	always := []string{"build", "-v", "-gcflags=" + profileFlag + " " + noFusing, "-ldflags=-s -w", "-o", outputName}
	return slices.Concat(always, more, []string{"."})
}

// Close removes the programs, if they had to be kept in a temporary folder.
func (b *Builder) Close() { b.cache.Close() }
