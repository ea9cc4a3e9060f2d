package capture

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/linkage"
)

// findShared says of each bound closure whether it uses memory that later cells may use too. Channels
// and libraries' objects, such as a file or a database, are made to be shared, and do not count.
func (b binding) findShared() {
	for i, r := range b.roots {
		if facts := &b.Facts[i]; facts.Bound {
			facts.Assigns = b.writtenBy(r) != "" || r.behaviour == nil
			facts.Shared = cmp.Or(b.writtenBy(r), b.readBy(r, facts.Cause))
		}
	}
}

// noteSharedGenerators warns of a generator from which several closures draw. Each sees its own elements in order,
// but how their calls interleave depends on batches and exchanges, so a seed does not fix the result.
func (b binding) noteSharedGenerators() {
	drawers := map[*variable][]*closure{}
	for _, r := range b.roots {
		if r.behaviour == nil {
			continue
		}
		for _, access := range r.behaviour.Accesses {
			for _, v := range b.graph.variablesAt(r, access.Slot) {
				if !strings.HasPrefix(access.Through, "rand.") || slices.Contains(drawers[v], r.closure) {
					continue
				}
				drawers[v] = append(drawers[v], r.closure)
				if len(drawers[v]) == 2 {
					b.Notes = append(b.Notes, "several closures draw from "+v.Name+" in no fixed order, "+
						"so its seed does not fix the result; give each a generator of its own")
				}
			}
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
