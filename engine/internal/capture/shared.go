package capture

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/renoir-go/renoir/internal/linkage"
)

// findShared says of each bound closure whether it uses memory that later cells may use too. Channels
// and libraries' objects, such as a file or a database, are made to be shared, and do not count.
func (b binding) findShared() {
	for i, r := range b.roots {
		if facts := &b.Facts[i]; facts.Bound {
			facts.Shared = cmp.Or(b.writtenBy(r), b.readBy(r, facts.Cause))
		}
	}
}

func (b binding) writtenBy(r root) string {
	if r.behaviour == nil {
		return ""
	}
	for _, access := range r.behaviour.Accesses {
		draws := strings.HasPrefix(access.Through, "rand.")
		byLibrary := access.Through != "" && access.Through != linkage.Append && !draws
		for _, v := range b.graph.variablesAt(r, access.Slot) {
			if v.Address.Elem().Kind() != reflect.Chan && (v.uncopyable == "" || !byLibrary) {
				return "it writes to " + v.Name + ", which would race with later cells; " +
					"collect a result, or send to a channel"
			}
		}
	}
	return ""
}

func (b binding) readBy(r root, cause string) string {
	for _, v := range r.variables {
		if v.global && v.uncopyable == "" && v.Address.Elem().Kind() != reflect.Func {
			return cause + ", so it stays in the session, where it can have no copy of " + v.Name + "; " +
				"use " + v.Name + " in another operator, or make it a constant"
		}
	}
	return ""
}
