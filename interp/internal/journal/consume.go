package journal

import (
	"io"
	"reflect"
	"regexp"
	"slices"

	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// A generator, a reader, or a closure with state of its own moves on as it is used. That makes nothing stale.
// But a statement that used one can only be run again after it has been made anew, together with its other users.

// opens matches the calls with effects that only open something for reading.
var opens = regexp.MustCompile(`^(os\.(Open|ReadFile)|\w+\.New\w*(Reader|Scanner|Decoder)\w*|Buffer|Split)$`)

// noteConsumption lists the running statement with the variables that it may have moved on.
func (r *Recording) noteConsumption() {
	t := r.running
	t.advances, t.byChance = t.does(catalog.Advance), t.does(catalog.Chance)
	t.harmless = !t.byChance && !t.does(catalog.Spawn) && !slices.ContainsFunc(t.acts, func(act catalog.Act) bool {
		return act.Kind == catalog.Effect && !opens.MatchString(act.Name)
	})
	// The catalog does not yet have the variables of the running cell.
	latest := func(name string) *Value { return r.journal.values[name] }
	for _, v := range consumedBy(t.Statement, latest) {
		v.declared.consumers = append(v.declared.consumers, t.Statement)
	}
}

// consumedBy returns today's values of the variables that s may have moved on, directly or through others.
func consumedBy(s *Statement, current func(name string) *Value) (consumed []*Value) {
	if !s.advances {
		return nil
	}
	moves := map[*Value]bool{}
	var visit func(*Value) bool
	visit = func(v *Value) bool {
		if known, seen := moves[v]; seen || v == nil {
			return known
		}
		reads, holdsFunc := isConsumable(v.Entity.Address.Type().Elem()), v.Entity.IsCode || hasPart(v.Entity, reflect.Func)
		moves[v] = reads
		if !reads && (!holdsFunc || v.by.ranJob) { // a cache no longer calls its closures
			return false
		}
		for _, maker := range v.makers {
			moves[v] = moves[v] || holdsFunc && maker.encloses
			for _, in := range maker.inputs {
				moves[v] = visit(current(in.Entity.Name)) || moves[v]
			}
		}
		if moves[v] {
			consumed = append(consumed, v)
		}
		return moves[v]
	}
	for _, in := range s.inputs {
		visit(current(in.Entity.Name))
	}
	return consumed
}

var consumable = regexp.MustCompile(
	`^(rand\.(Rand|Source|Zipf|PCG|ChaCha8)|bufio\.Scanner|csv\.Reader|\w+\.Decoder|sql\.Rows|http\.Response)$`)

// isConsumable reports whether a type is, or has among its own parts, a library's generator or reader.
func isConsumable(t reflect.Type) bool {
	seen := map[reflect.Type]bool{}
	var search func(reflect.Type) bool
	search = func(t reflect.Type) bool {
		if seen[t] {
			return false
		}
		seen[t] = true
		if !isOwn(t) {
			reader := reflect.TypeFor[io.Reader]()
			return consumable.MatchString(t.String()) || t.Implements(reader) || reflect.PointerTo(t).Implements(reader)
		}
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			return search(t.Elem())
		case reflect.Struct:
			return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool { return search(f.Type) })
		}
		return false
	}
	return search(t)
}

// rewind returns the values to make again so that s finds its generators and readers as a fresh session would.
func (r *Rerun) rewind(s *Statement) (values []*Value) {
	y := r.journal.survey()
	consumed := consumedBy(s, r.journal.current)
	consumed = slices.DeleteFunc(consumed, func(v *Value) bool { return len(v.declared.consumers) == 0 })
	for _, v := range consumed {
		origin := v.declared.by
		if origin.byChance {
			return nil // no session would give the same again
		}
		if !origin.harmless {
			r.note(s.place() + " was not run again: " + v.Entity.Name + " has been read from, and to make it anew " +
				"would repeat an effect; run " + origin.place() + " again first")
			r.Fail(s)
			return nil
		}
	}
	for _, v := range consumed {
		values = append(values, v)
		for _, consumer := range v.declared.consumers {
			values = append(values, y.resultsOf(consumer)...)
			if len(consumer.makes) == 0 && consumer.order < s.order {
				r.note(v.Entity.Name + " starts anew, without its use at " + consumer.place() + ", which made no variable")
			}
		}
	}
	return values
}

func (r *Rerun) note(text string) {
	if !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}
