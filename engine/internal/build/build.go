package build

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/procgroup"
)

// A Platform is what a program is built for.
type Platform struct{ OS, Arch string }

// Here is the platform of this process.
var Here = Platform{runtime.GOOS, runtime.GOARCH}

// An Executable is a built program.
type Executable struct {
	Path string
	// Key is a digest of the program, the engine, the platform and the way of building.
	Key string
}

// ErrNoToolchain says that nothing can be built on this machine.
var ErrNoToolchain = errors.New("there is no go command on the PATH")

// Toolchain returns the path of the go command.
func Toolchain() (string, error) {
	if command, err := exec.LookPath("go"); err == nil {
		return command, nil
	}
	return "", ErrNoToolchain
}

// A Builder builds programs and keeps them. It is safe for concurrent use, also by several processes.
type Builder struct {
	module func() (module, error)
	cache  cache
}

// A module is the engine's part of every program.
type module struct {
	files  map[string][]byte
	digest string
}

// NewBuilder takes the packages that programs link, by their paths within the engine's folder.
// It touches nothing until it is used.
func NewBuilder(sources fs.FS) *Builder {
	return &Builder{cache: cache{limit: cacheLimit}, module: sync.OnceValues(func() (module, error) { return readModule(sources) })}
}

func readModule(sources fs.FS) (module, error) {
	files := maps.Clone(moduleFiles)
	err := fs.WalkDir(sources, ".", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			files[path.Join("engine", name)], err = fs.ReadFile(sources, name)
		}
		return err
	})
	return module{files, digest(files)}, err
}

func digest(files map[string][]byte, more ...string) string {
	h := sha256.New()
	fmt.Fprintln(h, more)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		fmt.Fprintln(h, name, len(files[name]))
		h.Write(files[name])
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// Digest identifies the engine's part of every program.
func (b *Builder) Digest() (string, error) {
	m, err := b.module()
	return m.digest, err
}

// Find returns where a program belongs, and whether it has been built.
func (b *Builder) Find(p Program, platform Platform) (exe Executable, built bool, err error) {
	m, err := b.module()
	if err != nil {
		return exe, false, err
	}
	folder, err := b.cache.open()
	if err != nil {
		return exe, false, err
	}
	exe.Key = digest(p.files(), m.digest, platform.OS, platform.Arch, strings.Join(buildArguments, " "))
	exe.Path = filepath.Join(folder, programPrefix+exe.Key)
	if platform.OS == "windows" {
		exe.Path += ".exe"
	}
	return exe, touch(exe.Path), nil
}

// Build compiles a program, unless that has been done before.
func (b *Builder) Build(ctx context.Context, p Program, platform Platform) (Executable, error) {
	exe, built, err := b.Find(p, platform)
	if err != nil || built {
		return exe, err
	}
	m, err := b.module()
	if err != nil {
		return exe, err
	}
	folder := filepath.Dir(exe.Path)
	work, err := os.MkdirTemp(folder, workPrefix)
	if err != nil {
		return exe, err
	}
	defer os.RemoveAll(work)
	files := p.files()
	files[profileName], err = hotProfile(files[linkage.SourceFile])
	if err := errors.Join(err, writeFiles(work, files), m.mount(work)); err != nil {
		return exe, err
	}
	if err := compile(ctx, work, platform); err != nil {
		return exe, err
	}
	if err := os.Rename(filepath.Join(work, outputName), exe.Path); err != nil && !touch(exe.Path) {
		return exe, err
	}
	_ = os.WriteFile(m.warmMark(folder, platform), nil, 0o600) // without it, a session does some needless work
	b.cache.trim(exe.Path)
	return exe, nil
}

const overlayName = "overlay.json"

// mount makes a work folder a module that depends on the engine's. The go command caches
// a package by its path, so an overlay shows it the engine at one that never changes.
func (m module) mount(work string) error {
	root := filepath.VolumeName(work) + string(filepath.Separator) + "renoir-engine-" + m.digest
	files, replace := map[string][]byte{}, map[string]string{}
	for name, content := range m.files {
		stored := "_" + strings.ReplaceAll(name, "/", "-") + ".txt"
		files[stored], replace[filepath.Join(root, filepath.FromSlash(name))] = content, filepath.Join(work, stored)
	}
	// The program's path lies under the engine's, so that it may import what is internal to that.
	files["go.mod"] = fmt.Appendf(nil, "module %s/engine/job\n\n%s\nrequire %[1]s v0.0.0\n\nreplace %[1]s => %[3]q\n", modulePath, goVersion, root)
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

const outputName = "job.out"

var buildArguments = []string{"build", "-overlay=" + overlayName, "-buildvcs=false", profileFlag, "-ldflags=-s -w", "-o", outputName, "."}

func compile(ctx context.Context, work string, platform Platform) error {
	toolchain, err := Toolchain()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, toolchain, buildArguments...)
	cmd.Dir = work
	// An empty GOFLAGS would not override the user's `go env -w`.
	cmd.Env = append(cmd.Environ(), "GOFLAGS=-mod=mod", "GO111MODULE=on", "GOWORK=off", "GOPROXY=off", "CGO_ENABLED=0",
		"GOOS="+platform.OS, "GOARCH="+platform.Arch, "GOTMPDIR="+work)
	if _, set := os.LookupEnv("GOGC"); !set {
		cmd.Env = append(cmd.Env, "GOGC=400") // the tools are short-lived
	}
	if _, err := os.UserCacheDir(); err != nil && os.Getenv("GOCACHE") == "" {
		cmd.Env = append(cmd.Env, "GOCACHE="+filepath.Join(filepath.Dir(work), "go-build"))
	}
	procgroup.Isolate(cmd)
	cmd.Cancel, cmd.WaitDelay = func() error { return procgroup.Kill(cmd) }, time.Second
	output, err := cmd.CombinedOutput()
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case len(output) == 0:
		return fmt.Errorf("go build: %w", err)
	}
	lines := slices.DeleteFunc(strings.Split(string(bytes.TrimSpace(output)), "\n"), func(line string) bool { return strings.HasPrefix(line, "#") })
	return fmt.Errorf("go build: %s", strings.Join(lines[:min(3, len(lines))], "; "))
}

// Close removes the programs, if they had to be kept in a temporary folder.
func (b *Builder) Close() error { return b.cache.close() }
