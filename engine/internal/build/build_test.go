package build

import (
	"bytes"
	"debug/buildinfo"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/internal/linkage"
)

const (
	csvPackage     = internalPath + "format/csv"
	parquetPackage = internalPath + "format/parquet"
)

func newTestBuilder(t *testing.T) *Builder {
	if _, err := gotool.Path(); err != nil {
		t.Skip(err)
	}
	t.Setenv(gotool.CacheVariable, t.TempDir())
	return NewBuilder()
}

func pathOf(t *testing.T, b *Builder, p Program, platform Platform) string {
	t.Helper()
	exe, built, err := b.Find(p, platform)
	if err != nil || built {
		t.Fatal(built, err)
	}
	return exe.Path
}

func TestAProgramsKeyCoversItsCodeAndPlatform(t *testing.T) {
	b := newTestBuilder(t)
	usual := Program{Bundle: []byte("a"), Instances: []string{"Map", "Fold"}}
	paths := []string{
		pathOf(t, b, usual, Here),
		pathOf(t, b, Program{Bundle: []byte("b"), Instances: usual.Instances}, Here),
		pathOf(t, b, Program{Bundle: usual.Bundle, Instances: []string{"Map"}}, Here),
		pathOf(t, b, Program{Bundle: usual.Bundle, Instances: usual.Instances, Packages: []string{csvPackage}}, Here),
		pathOf(t, b, usual, Platform{"plan9", "arm"}),
	}
	if pathOf(t, b, Program{Bundle: usual.Bundle, Instances: []string{"Fold", "", "Map", "Map"}}, Here) != paths[0] {
		t.Error("the operators' order or number changes the key")
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(paths))); len(distinct) != len(paths) {
		t.Errorf("different programs have one key: %q", paths)
	}
	for _, name := range []string{"go.mod", "go.sum"} {
		if len(engineModule().files[name]) == 0 {
			t.Errorf("the key does not cover %s", name)
		}
	}
}

func TestAProgramsKeyCoversGosVersionAndServesWithoutGo(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for the go command is a shell script")
	}
	usual := pathOf(t, newTestBuilder(t), blank, Here)
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "go"), []byte("#!/bin/sh\necho go1.99.0\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", folder)
	if pathOf(t, NewBuilder(), blank, Here) == usual {
		t.Error("another Go has the same key")
	}

	t.Setenv("PATH", t.TempDir())
	if err := os.WriteFile(usual, nil, 0o700); err != nil {
		t.Fatal(err)
	}
	if exe, built, err := NewBuilder().Find(blank, Here); !built || exe.Path != usual {
		t.Errorf("without Go, it finds %q: %v", exe.Path, err)
	}
}

func modulesOf(t *testing.T, exe Executable) (modules []string) {
	t.Helper()
	info, err := buildinfo.ReadFile(exe.Path)
	if err != nil {
		t.Fatal(err)
	}
	for _, dep := range info.Deps {
		if dep.Path != modulePath {
			modules = append(modules, dep.Path)
		}
	}
	return modules
}

func TestAProgramLinksOnlyTheModulesThatItNeeds(t *testing.T) {
	b := newTestBuilder(t)
	p := blank
	p.Packages = []string{csvPackage, parquetPackage}
	exe, err := b.Build(t.Context(), p, Here)
	if err != nil {
		t.Fatal(err)
	}
	modules := modulesOf(t, exe)
	if len(exe.Unlinked) > 0 || !slices.Contains(modules, "github.com/parquet-go/parquet-go") ||
		slices.Contains(modules, "golang.org/x/text") {
		t.Errorf("it links %q, and lacks %q", modules, exe.Unlinked)
	}

	t.Setenv("GOMODCACHE", t.TempDir())
	b = newTestBuilder(t)
	exe, err = b.Build(t.Context(), p, Here)
	if err != nil {
		t.Fatal(err)
	}
	if modules := modulesOf(t, exe); len(modules) > 0 || !slices.Equal(exe.Unlinked, []string{parquetPackage}) {
		t.Errorf("with no modules, it links %q, and lacks %q", modules, exe.Unlinked)
	}
	again, built, err := b.Find(p, Here)
	if !built || again.Path != exe.Path || !slices.Equal(again.Unlinked, exe.Unlinked) {
		t.Errorf("the next job finds %v: %v", again, err)
	}
}

func TestTheUsersSettingsNeverChangeAResult(t *testing.T) {
	b := newTestBuilder(t)
	t.Setenv("GOAMD64", "v3")
	t.Setenv("GOFLAGS", "-gcflags=all=-B -tags=other")
	t.Setenv("GOEXPERIMENT", "nosuchexperiment")
	p := Program{Bundle: []byte(`package main

import "os"

var x, y = 0.1, -1.0

func ` + linkage.TableFunc + `() (factories []func() (any, []any), globals, types []any) {
	defer func() { println(recover() != nil); os.Exit(0) }()
	println(x*10+y == 0)
	println(os.Args[len(os.Args)])
	return
}
`)}
	exe, err := b.Build(t.Context(), p, Here)
	if err != nil {
		t.Fatal(err)
	}
	output, err := exec.CommandContext(t.Context(), exe.Path).CombinedOutput()
	if got := strings.Fields(string(output)); !slices.Equal(got, []string{"true", "true"}) {
		t.Errorf("rounds twice, and checks bounds: %q, %v", got, err)
	}
}

func TestGosCacheIsWarmedAgainOnceItHasLostAFile(t *testing.T) {
	b := newTestBuilder(t)
	warm := func() (receipt string) {
		t.Helper()
		if err := b.Warm(t.Context()); err != nil {
			t.Fatal(err)
		}
		folder, _ := b.cache.Open()
		found, _ := filepath.Glob(filepath.Join(folder, "program-*"))
		if len(found) != 1 || !allExist(found[0]) {
			t.Fatalf("the receipts are %q", found)
		}
		return found[0]
	}
	// The test must not remove files from a cache that others use, so it has the receipt list one of its own.
	receipt, file := warm(), filepath.Join(t.TempDir(), "compiled")
	if err := errors.Join(os.WriteFile(file, nil, 0o600), os.WriteFile(receipt, []byte(file), 0o600)); err != nil {
		t.Fatal(err)
	}
	if text, _ := os.ReadFile(warm()); string(text) != file {
		t.Error("a warm cache was warmed again")
	}
	if err := os.Remove(file); err != nil {
		t.Fatal(err)
	}
	warm()
}

func TestABuildIsColdOnlyIfItCompilesOtherPackages(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in for the go command is a shell script")
	}
	for compiled, cold := range map[string]bool{modulePath + "/" + jobFolder: false, "runtime": true} {
		// It complains at more length than a pipe holds, so that its first line has been read when it waits.
		const script = `#!/bin/sh
[ "$1" = build ] || exit 0
echo %s >&2; printf '#%%0200000d\n' 0 >&2
: > "$0.waits"
while [ -e "$0.waits" ]; do sleep 0.01; done`
		command := filepath.Join(t.TempDir(), "go")
		if err := os.WriteFile(command, fmt.Appendf(nil, script, compiled), 0o700); err != nil {
			t.Fatal(err)
		}
		t.Setenv(gotool.PathVariable, command)
		b, work, done := newTestBuilder(t), t.TempDir(), make(chan error, 1)
		go func() { done <- b.compile(t.Context(), work, nil, buildArguments()) }()
		for len(done) == 0 && !gotool.Touch(command+".waits") {
			time.Sleep(time.Millisecond)
		}
		if b.IsCold() != cold {
			t.Errorf("compiling %s, cold is %v", compiled, !cold)
		}
		if err := errors.Join(os.Remove(command+".waits"), <-done); err != nil || b.IsCold() {
			t.Errorf("afterwards, cold is %v: %v", b.IsCold(), err)
		}
	}
}

func TestAProgramIsStaticAndCarriesTimeZones(t *testing.T) {
	p := blank
	p.Bundle = bytes.Replace(p.Bundle, []byte("package main\n"), []byte("package main\nimport _ \"os/user\"\n"), 1)
	exe, err := newTestBuilder(t).Build(t.Context(), p, Here)
	if err != nil {
		t.Fatal(err)
	}
	if content, _ := os.ReadFile(exe.Path); !bytes.Contains(content, []byte("Europe/Rome")) {
		t.Error("it has no time zones")
	}
	if file, err := elf.Open(exe.Path); err == nil { // other systems always link a library of theirs
		defer file.Close()
		if libraries, _ := file.ImportedLibraries(); len(libraries) > 0 {
			t.Errorf("it needs %q", libraries)
		}
	}
}
