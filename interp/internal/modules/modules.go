// Package modules builds a session's executable anew, with packages that the user has required.
//
// Cells get a package's types and functions from its compiled code, so it must be linked in. [Resolve] settles what
// a %require means, and [Executable] gives the program for a [Request]. That takes these steps:
//
//	setup.go     a go.mod, from the requirements and the user's own go.mod and go.work files
//	listing.go   the go command finds, verifies and compiles the packages
//	examine.go   their sources give each function's behaviour, and generics.go what must be interpreted
//	lift.go      the closures in those that build streams get names that jobs can use
//	variables.go their variables are made reachable, the private ones too
//	tables.go    a table of each one's members is generated
//	build.go     Renoir's source is built with those tables and a required.Manifest
//
// The go command runs in folders of the cache only, so the user's files never change.
package modules

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/gotool"
)

// A Requirement is a module at a Version, or in a Dir.
type Requirement struct {
	Module  string
	Version string
	// Dir is where its files are. Without a Version it is the user's folder.
	Dir string
}

// InFolder reports whether the module's files may change.
func (r Requirement) InFolder() bool { return r.Version == "" }

// Holds reports whether an import path lies under the module's.
func (r Requirement) Holds(path string) bool { return within(path, r.Module) }

func within(path, module string) bool { return strings.HasPrefix(path+"/", module+"/") }

// A Request is all that an executable depends on, besides the files that it names and the user's Go settings.
type Request struct {
	// Command is the folder of a main package of Renoir's, such as "cmd/renoir-repl".
	Command string
	// Home is the folder in which the session started. The module around it, if any, needs no Requirement.
	Home         string
	Requirements []Requirement
	// Packages are linked, along with all that they import.
	Packages []string
}

// With returns a request in which a requirement takes the place of any for the same module.
func (r Request) With(added Requirement) Request {
	isSame := func(old Requirement) bool { return old.Module == added.Module }
	r.Requirements = append(slices.DeleteFunc(slices.Clone(r.Requirements), isSame), added)
	return r
}

// WithPackages returns a request that links more packages.
func (r Request) WithPackages(paths ...string) Request {
	r.Packages = slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Packages, paths))))
	return r
}

// Progress is told in a few words what a build is doing. It is not called for one that the cache has.
type Progress func(doing string)

// goSettings are the user's, in one folder.
type goSettings struct {
	GOVERSION, GOMOD, GOWORK, GOFLAGS                      string
	CGO_ENABLED, CC, CGO_CFLAGS, CGO_CXXFLAGS, CGO_LDFLAGS string
}

func settingsIn(ctx context.Context, dir string) (settings goSettings, err error) {
	text, err := gotool.Command{Dir: dir}.Run(ctx, "env", "-json",
		"GOVERSION", "GOMOD", "GOWORK", "GOFLAGS", "CGO_ENABLED", "CC", "CGO_CFLAGS", "CGO_CXXFLAGS", "CGO_LDFLAGS")
	if errors.Is(err, gotool.ErrMissing) {
		return settings, fmt.Errorf("other packages than the standard ones need a Go toolchain, and %w", err)
	}
	if err != nil {
		return settings, explain(err)
	}
	return settings, json.Unmarshal([]byte(text), &settings)
}

// flag returns one of the user's GOFLAGS, or "".
// Only a few are passed on, since others could make jobs differ from the session.
func (s goSettings) flag(name string) (flag string) {
	for field := range strings.FieldsSeq(s.GOFLAGS) {
		if given, _, _ := strings.Cut(strings.TrimLeft(field, "-"), "="); given == name {
			flag = field
		}
	}
	return flag
}

// goIn returns the go command for a work folder, whose go.mod and go.sum it may complete.
func (s goSettings) goIn(work string, progress Progress) gotool.Command {
	return gotool.Command{
		Dir: work, Scratch: work,
		Env: append(gotool.Settings(runtime.GOOS, runtime.GOARCH), "GOFLAGS=-mod=mod "+s.flag("modcacherw")),
		Progress: func(line string) bool {
			if module, ok := strings.CutPrefix(line, "go: downloading "); ok {
				progress("downloading " + module)
				return true
			}
			if !strings.ContainsAny(line, ": \t") { // what -v prints
				progress("compiling " + line)
				return true
			}
			return strings.HasPrefix(line, "go: finding ") || strings.HasPrefix(line, "go: found ")
		},
	}
}

// mostLines bounds what is shown of the go command's complaints.
const mostLines = 12

// explain words a failure of the go command, which knows the cause best.
func explain(err error) error {
	if failure, ok := errors.AsType[*gotool.Failure](err); ok {
		return complaint(strings.Join(failure.Lines, "\n"))
	}
	return err
}

func complaint(text string) error {
	var lines []string
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		if !strings.HasPrefix(line, "# ") && strings.TrimSpace(line) != "" {
			lines = append(lines, strings.TrimPrefix(line, "go: "))
		}
	}
	if len(lines) > mostLines {
		lines = append(lines[:mostLines], "…")
	}
	return errors.New(strings.Join(lines, "\n"))
}
