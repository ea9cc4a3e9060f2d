package library

import (
	"bytes"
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
	name       string
	hasChanged func() bool
}

// watch notes a package's variable, given by its address, and the exported fields of a struct that it points to.
func (u *universe) watch(path, name string, variable reflect.Value) {
	if path == "os" || path == "time" { // a job process has its own standard files, and is given time.Local
		return
	}
	parts := []reflect.Value{variable.Elem()}
	target := reflect.Indirect(variable.Elem())
	if variable.Elem().Kind() == reflect.Pointer && target.Kind() == reflect.Struct {
		for field, value := range target.Fields() {
			if field.IsExported() {
				parts = append(parts, value)
			}
		}
	}
	for _, part := range parts {
		memory := unsafe.Slice((*byte)(part.Addr().UnsafePointer()), part.Type().Size())
		first := slices.Clone(memory)
		u.settings[path] = append(u.settings[path], setting{name, func() bool { return !bytes.Equal(memory, first) }})
	}
}

// watchRequired notes all that the variables of a package, and of those that it imports, lead to.
// Cells can reach those variables only once it is loaded.
func (u *universe) watchRequired(path string) {
	for _, p := range required.Linked().Reach(path) {
		if u.watched[p.Path] {
			continue
		}
		u.watched[p.Path] = true
		for _, v := range required.Variables() {
			if v.Path != p.Path || !slices.Contains(p.Watched, v.Name) {
				continue
			}
			address := reflect.ValueOf(v.Address)
			first := fingerprint(address)
			hasChanged := func() bool { return fingerprint(address) != first }
			u.settings[p.Path] = append(u.settings[p.Path], setting{p.Name + "." + v.Name, hasChanged})
		}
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
	for _, p := range required.Linked().Reach(path) {
		if changed := shared.changedSetting(p.Path); changed != "" {
			return changed
		}
	}
	if required.Lookup(path) != nil {
		return ""
	}
	return shared.changedSetting(path)
}

func (u *universe) changedSetting(path string) string {
	if call := u.configured[path]; call != "" {
		return call
	}
	for _, s := range u.settings[path] {
		if s.hasChanged() {
			return s.name
		}
	}
	return ""
}

// NoteCall tells of a cell's use of a function, which may change a required package for all later calls.
func NoteCall(fn *types.Func) {
	behaviour, isRequired := BehaviourOf(fn)
	if !isRequired {
		return
	}
	for _, name := range behaviour.Interns {
		intern(name)
	}
	setting := "what " + fn.Pkg().Name() + "." + MemberName(fn) + " sets"
	shared.Lock()
	defer shared.Unlock()
	for _, path := range behaviour.Sets {
		shared.configured[path] = setting
	}
	for _, store := range behaviour.KeepsUp {
		shared.keptUp[store] = setting
	}
}

// MadeStore names one of a required.Behaviour's DependsOn that cells have made, if there is one.
func MadeStore(stores []int) string {
	shared.Lock()
	defer shared.Unlock()
	for _, store := range stores {
		if setting := shared.keptUp[store]; setting != "" {
			return setting
		}
	}
	return ""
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
