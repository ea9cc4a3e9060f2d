package longcall

import (
	"reflect"
	"runtime"
	"strings"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// valueOf returns what a compiled call has panicked with.
func valueOf(failure *engine.CallPanic) any {
	if failure.Assertion != "" {
		return assertionError(failure.Assertion)
	}
	return failure.Value
}

// assertionError returns the runtime's error with this text. That shows nothing of its types but their names.
func assertionError(text string) *runtime.TypeAssertionError {
	text = strings.TrimPrefix(text, "interface conversion: ")
	if pair, method, missing := strings.Cut(text, ": missing method "); missing {
		held, asserted, _ := strings.Cut(pair, " is not ")
		return realtype.AssertionError(nil, typeNamed(held), typeNamed(asserted), method)
	}
	from, pair, _ := strings.Cut(text, " is ")
	held, asserted, _ := strings.Cut(pair, ", not ")
	return realtype.AssertionError(typeNamed(from), typeNamed(held), typeNamed(asserted), "")
}

func typeNamed(name string) reflect.Type { return realtype.Named("", name, reflect.TypeFor[int]()) }

// positions turns a compiled call's trace into the interpreter's, without repeated lines.
func positions(lines []linkage.Position) (places []catalog.Position) {
	for i := range lines {
		if i == 0 || lines[i] != lines[i-1] {
			places = append(places, catalog.Position{Source: &catalog.Source{Origins: lines[i : i+1]}})
		}
	}
	return places
}
