// Package gotype names users' types in messages, and tells them from the standard library's.
package gotype

import (
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Name spells a type as a cell would.
func Name(t reflect.Type) string {
	var name strings.Builder
	for part := range strings.SplitAfterSeq(t.String(), ".") {
		before, qualifies := strings.CutSuffix(part, "main.")
		if qualifies && strings.TrimRightFunc(before, isInName) == before { // and not "domain."
			part = before
		}
		name.WriteString(part)
	}
	return strings.ReplaceAll(name.String(), "interface {}", "any")
}

// WithArticle puts "a" or "an" before a type's name.
func WithArticle(name string) string {
	if strings.ContainsAny(name[:1], "aeioAEIO") {
		return "an " + name
	}
	return "a " + name
}

func isInName(r rune) bool { return r == '_' || r == '/' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// IsStandard reports whether a package is in the standard library. A path
// without a dot does not settle that: a team's module may be called "shop".
func IsStandard(path string) bool { return isStandardBeside(path, linkedModules()) }

func isStandardBeside(path string, modules []string) bool {
	first, _, _ := strings.Cut(path, "/")
	if first == "" || first == "main" || first == "command-line-arguments" || strings.Contains(first, ".") {
		return false
	}
	return !slices.ContainsFunc(modules, func(module string) bool { return strings.HasPrefix(path+"/", module+"/") })
}

var linkedModules = sync.OnceValue(func() (paths []string) {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			paths = append(paths, module.Path)
		}
	}
	return paths
})
