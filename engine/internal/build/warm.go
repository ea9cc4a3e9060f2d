package build

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/internal/linkage"
)

// blank is a program with no closures.
var blank = Program{Bundle: []byte(header + "package main\n\nfunc " + linkage.TableFunc +
	"() (factories []func() (any, []any), globals, types []any) { return }\n")}

// Warm has the go command compile and cache what all programs have in common, unless
// its cache has that. It takes seconds, which the first job would otherwise wait for.
//
// The go command drops what has not been used for some days. So a receipt lists the files that it has
// made, which are quicker to look for than it is to ask. The receipt's name covers Go's version.
func (b *Builder) Warm(ctx context.Context) error {
	exe, _, err := b.Find(blank, Here)
	if err != nil || exe.Path == "" {
		return err
	}
	key := gotool.Files{}.Digest(exe.Path, os.Getenv("GOCACHE"))
	receipt := filepath.Join(filepath.Dir(exe.Path), gotool.ProgramPrefix+key)
	if allExist(receipt) {
		return nil
	}
	work, err := os.MkdirTemp(filepath.Dir(receipt), gotool.WorkPrefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if _, err := blank.write(work); err != nil {
		return err
	}
	const format = "-f={{if .DepOnly}}{{.Export}}{{end}}"
	list := []string{"list", gotool.OverlayFlag, "-buildvcs=false", "-export", "-deps", format, "."}
	files, err := runGo(ctx, work, blank.settings(Here), list...)
	if err != nil {
		return err
	}
	return os.WriteFile(receipt, []byte(files), 0o600)
}

// allExist reports whether there is a receipt, and every file that it lists.
func allExist(receipt string) bool {
	text, _ := os.ReadFile(receipt)
	files := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	return len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool {
		_, err := os.Stat(file)
		return err != nil
	})
}

// IsCold reports whether a build that is under way has had to compile more than its own program.
func (b *Builder) IsCold() bool { return b.coldBuilds.Load() > 0 }

// compile runs a build, whose arguments have it name the packages that Go's cache lacks.
func (b *Builder) compile(ctx context.Context, work string, env, arguments []string) error {
	cold := false
	progress := func(line string) (taken bool) {
		if strings.ContainsAny(line, ": \t") {
			return false
		}
		if !cold && line != modulePath+"/"+jobFolder {
			cold = true
			b.coldBuilds.Add(1)
		}
		return true
	}
	_, err := gotool.Command{Dir: work, Env: env, Scratch: work, Progress: progress}.Run(ctx, arguments...)
	if cold {
		b.coldBuilds.Add(-1)
	}
	return err
}
