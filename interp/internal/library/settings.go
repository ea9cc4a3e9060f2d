package library

import (
	"bytes"
	"context"
	"log"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"unsafe"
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
	for _, s := range shared.settings[path] {
		if !bytes.Equal(s.memory, s.first) {
			return s.name
		}
	}
	return ""
}
