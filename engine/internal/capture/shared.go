package capture

import (
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/linkage"
)

// findShared says of each bound closure whether it uses memory that later cells may use too. Channels
// and libraries' objects, such as a file or a database, are made to be shared, and do not count.
func (b binding) findShared() {
	for i, r := range b.roots {
		if facts := &b.Facts[i]; facts.Bound {
			facts.Assigns = b.writtenBy(r) != "" || r.behaviour == nil
			facts.Shared, facts.Uncopied = b.writtenBy(r), b.readBy(r, facts.Cause)
			facts.OnlyChannels = b.usesOnlyChannels(r)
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
		if strings.HasPrefix(access.Through, "http.Client.") { // made to be shared, though it need hold no lock
			continue
		}
		draws := strings.HasPrefix(access.Through, "rand.")
		byLibrary := access.Through != "" && access.Through != linkage.Append && !draws
		for _, v := range b.graph.variablesAt(r, access.Slot) {
			switch {
			case isOnChannel(v, access):
			case draws:
				return "it writes to " + v.Name + ", which would race with later cells; " +
					"make the generator inside the closure"
			case !byLibrary:
				return "it writes to " + v.Name + ", which would race with later cells; " +
					"collect a result, or send to a channel"
			case v.isData():
				return access.Through + " may write to " + v.Name + ", which would race with later cells; " +
					"make " + v.Name + " inside the closure, or collect a result"
			}
		}
	}
	return ""
}

// isData reports whether a variable holds only values, and no object that is made to be shared.
func (v *variable) isData() bool {
	return v.uncopyable == "" || v.uncopyable == "a strings.Builder" || v.uncopyable == "a list.List"
}

func (b binding) readBy(r root, cause string) string {
	for _, v := range r.variables {
		if v.global && v.uncopyable == "" && v.Address.Elem().Kind() != reflect.Func {
			return cause + ", so it stays in the session, where it can have no copy of " +
				v.Name + "; " + wayToCopy(r, v)
		}
	}
	return ""
}

// wayToCopy says what would let a bound closure do without the session's own variable.
func wayToCopy(r root, read *variable) string {
	for _, v := range r.variables {
		if t := v.Address.Type().Elem(); v.uncopyable != "" && embedsObject(t) {
			return "make " + v.Name + " a pointer, as in " + v.Name + " := new(" + gotype.Name(t) + ")"
		}
	}
	return "use " + read.Name + " in another operator, or make it a constant"
}

// isOnChannel reports whether an access is a send, a receive or the like, on a channel that a variable leads to.
func isOnChannel(v *variable, access linkage.Access) bool {
	t, path := v.Address.Type().Elem(), access.Path
	for len(path) > 0 {
		switch kind := t.Kind(); {
		case kind == reflect.Chan:
			return true
		case kind == reflect.Array:
			t = t.Elem()
		case kind == reflect.Struct && path[0] != linkage.Indirect:
			t, path = t.Field(path[0]).Type, path[1:]
		case kind == reflect.Map && len(path) > 1 && path[1] == 1: // its values are the second field of its entries
			t, path = t.Elem(), path[2:]
		case kind == reflect.Pointer || kind == reflect.Slice:
			t, path = t.Elem(), path[1:]
		default:
			return false
		}
	}
	return t.Kind() == reflect.Chan && (access.Beyond || access.Through != "")
}

func (b binding) usesOnlyChannels(r root) bool {
	only := r.behaviour != nil && r.behaviour.Needs == ""
	for _, v := range r.variables {
		only = only && (b.reasons[v] == "" || v.uncopyable == "a channel") && len(b.aliases[v]) == 0
	}
	b.eachWrite(func(v *variable, access linkage.Access) {
		only = only && (isOnChannel(v, access) || !slices.Contains(r.variables, v))
	})
	return only
}
