package codec

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/renoir-go/renoir/internal/common/gotype"
)

// CheckElement returns why values of type t cannot travel, or nil. What an
// interface holds is checked only when it is encoded.
func CheckElement(t reflect.Type) error {
	path, culprit := findPart(planOf(t), map[*plan]bool{}, func(p *plan) bool {
		return p.kind == kindRefused || p.kind == kindFunc
	})
	if culprit == nil {
		return nil
	}
	return fmt.Errorf("%s cannot be an element: %s %s, which cannot be copied",
		gotype.Name(t), subject(t, path, culprit), culprit.what)
}

// CheckKey returns why values of type t cannot be keys, or nil.
func CheckKey(t reflect.Type) error {
	path, culprit := findPart(planOf(t), map[*plan]bool{}, func(p *plan) bool { return keyFault(p) != "" })
	if culprit != nil && len(path) > 0 && isRequired(t) && t.Implements(reflect.TypeFor[fmt.Stringer]()) {
		return fmt.Errorf("%s cannot be a key: its field %s cannot be compared; use what its String method returns",
			gotype.Name(t), strings.Join(path, "."))
	}
	if culprit != nil {
		return fmt.Errorf("%s cannot be a key: %s %s", gotype.Name(t), subject(t, path, culprit), keyFault(culprit))
	}
	if !t.Comparable() {
		return fmt.Errorf("%s cannot be a key: its values cannot be compared with ==", gotype.Name(t))
	}
	return nil
}

func keyFault(p *plan) string {
	switch p.kind {
	case kindLocation:
		return "a time zone, which cannot be compared; use its name"
	case kindSlice:
		return "a slice, which cannot be compared; use an array or a string"
	case kindMap:
		return "a map, which cannot be compared"
	case kindFunc, kindRefused:
		return p.what + ", which cannot be copied"
	}
	return ""
}

// findPart returns the first part of p that matches, and the fields that lead to it.
func findPart(p *plan, seen map[*plan]bool, match func(*plan) bool) (path []string, part *plan) {
	if p == nil || seen[p] {
		return nil, nil
	}
	seen[p] = true
	if match(p) {
		return nil, p
	}
	for _, f := range p.fields {
		if path, part := findPart(f.plan, seen, match); part != nil {
			return append([]string{f.name}, path...), part
		}
	}
	if path, part := findPart(p.key, seen, match); part != nil {
		return path, part
	}
	return findPart(p.elem, seen, match)
}

func subject(t reflect.Type, path []string, culprit *plan) string {
	switch {
	case len(path) > 0:
		return "its field " + strings.Join(path, ".") + " holds"
	case t == culprit.typ:
		return "it is"
	}
	return "it holds"
}
