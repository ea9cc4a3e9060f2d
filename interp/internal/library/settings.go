package library

import (
	"bytes"
	"cmp"
	"context"
	"go/types"
	"log"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"unsafe"

	"github.com/renoir-go/renoir/internal/required"
)

// A setting is memory of a package that cells can change, with what it held before any could.
type setting struct {
	name          string
	memory, first []byte
}

// watch notes a package's variable, given by its address, and the exported fields of a struct that it points to.
func (u *universe) watch(path, name string, variable reflect.Value) {
	if path == "os" || path == "time" { // a job process has its own standard files, and is given time.Local
		return
	}
	parts := []reflect.Value{variable.Elem()}
	if target := reflect.Indirect(variable.Elem()); variable.Elem().Kind() == reflect.Pointer && target.Kind() == reflect.Struct {
		for field, value := range target.Fields() {
			if field.IsExported() {
				parts = append(parts, value)
			}
		}
	}
	if u.settings == nil {
		u.settings = map[string][]setting{}
	}
	for _, part := range parts {
		memory := unsafe.Slice((*byte)(part.Addr().UnsafePointer()), part.Type().Size())
		u.settings[path] = append(u.settings[path], setting{name, memory, slices.Clone(memory)})
	}
}

var firstLogger = slog.Default()

// ChangedSetting names a setting of a package that differs from what a new process would have, if there is one.
// A job process is given the flags and the prefix of package log.
func ChangedSetting(path string) string {
	if path == "log" || path == "log/slog" {
		logs := func(level slog.Level) bool { return firstLogger.Enabled(context.Background(), level) }
		switch {
		case slog.Default() != firstLogger:
			return "slog.Default"
		case log.Writer() != os.Stderr:
			return "the output of log"
		case path == "log/slog" && (logs(slog.LevelInfo-1) || !logs(slog.LevelInfo)):
			return "the level of slog"
		}
	}
	shared.Lock()
	defer shared.Unlock()
	changed := shared.changedSetting(path)
	for _, p := range required.Linked().Reach(path) {
		changed = cmp.Or(changed, shared.changedSetting(p.Path))
	}
	return changed
}

func (u *universe) changedSetting(path string) string {
	for _, s := range u.settings[path] {
		if !bytes.Equal(s.memory, s.first) {
			return s.name
		}
	}
	return u.configured[path]
}

// NoteCall tells of a cell's use of a function, which may change a required package for all later calls.
func NoteCall(fn *types.Func) {
	if conduct, _ := ConductOf(fn); conduct.Does&required.Configures != 0 {
		shared.Lock()
		defer shared.Unlock()
		shared.configured[fn.Pkg().Path()] = "what " + fn.Pkg().Name() + "." + MemberName(fn) + " sets"
	}
}

// ChangedSettings names, for each package that has one, a setting that a new process would not have.
func ChangedSettings() (names []string) {
	for _, path := range Paths() {
		if name := ChangedSetting(path); name != "" && path != "flag" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
