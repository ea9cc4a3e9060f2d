package vm

import (
	"reflect"
	"runtime"
	"strings"

	"github.com/renoir-go/renoir/internal/required"
)

// A library that calls a cell's function may recover its panic and look at the value, so it gets the value
// and not a *Panic. That waits in the frame that called the library, in case the library lets the value pass.

// leavingFor returns what a call that was made for the given frame must panic with.
func (p *Panic) leavingFor(caller *Frame) any {
	if p.fatal || caller.code == nil || !calledByLibrary() {
		return p
	}
	caller.unwrapped.Store(p)
	return p.Value
}

// rewrap returns the Panic whose value has come through a library, or else the failure itself.
func (f *Frame) rewrap(failure any) any {
	p := f.unwrapped.Swap(nil)
	if p == nil || reflect.TypeOf(p.Value) != reflect.TypeOf(failure) {
		return failure
	}
	if reflect.ValueOf(failure).Comparable() && p.Value != failure {
		return failure
	}
	return p
}

// calledByLibrary reports whether the innermost interpreted call came from code other than Renoir's and Yaegi's.
func calledByLibrary() bool {
	var stack [12]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(1, stack[:])])
	entered := false
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		switch name := frame.Function; {
		case strings.HasPrefix(name, "reflect."):
		case !entered && strings.HasPrefix(name, ownPackage):
			entered = strings.HasSuffix(name, "(*Closure).call")
		default:
			isOurs := strings.HasPrefix(name, required.Product+"/") ||
				strings.HasPrefix(name, "github.com/traefik/yaegi/")
			return entered && !isOurs
		}
	}
	return false
}

var ownPackage = reflect.TypeFor[Frame]().PkgPath() + "."
