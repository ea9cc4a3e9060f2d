package journal

import (
	"io"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// A generator, a reader, or a closure with state of its own moves on as it is used. That makes nothing stale.
// But a statement that used one can only be run again after it has been made anew, together with its other users.

// opens matches the calls with effects that only open something for reading.
var opens = lazy.Regexp(`^(os\.(Open|ReadFile)|\w+\.New\w*(Reader|Scanner|Decoder)\w*|Buffer|Split)$`)

// noteConsumption lists the running statement with the variables that it may have moved on.
func (r *Recording) noteConsumption() {
	t := r.running
	unseen := slices.ContainsFunc(t.inputs, r.journal.movesUnseen)
	t.wraps = t.does(catalog.Wrap) || unseen
	t.advances, t.isRandom = t.does(catalog.Advance) || unseen, t.does(catalog.Chance)
	usesChannel := func(act catalog.Act) bool { return act.Name == catalog.AChannel }
	t.receives = t.ranJob || slices.ContainsFunc(t.acts, usesChannel)
	t.harmless = !t.isRandom && !t.does(catalog.Spawn) && !slices.ContainsFunc(t.acts, func(act catalog.Act) bool {
		return act.Kind == catalog.Effect && !opens().MatchString(act.Name)
	})
	// The catalog does not yet have the variables of the running cell.
	latest := func(name string) *Value { return r.journal.values[name] }
	for _, v := range slices.Concat(consumedBy(t.Statement, latest), channelsOf(t.Statement, latest)) {
		v.declared.consumers = append(v.declared.consumers, t.Statement)
	}
}

// movesUnseen reports whether a call through a variable may move something on, with no sign of that in the text.
func (j *Journal) movesUnseen(in input) bool {
	return in.by.wraps && hasPart(in.Entity, reflect.Func) || !j.shared[in.Entity] && hidesConsumable(in.Entity)
}

// hidesConsumable reports whether a variable is an interface of the cells' own, with a generator or a reader in it.
func hidesConsumable(e *catalog.Entity) bool {
	v := e.Address.Elem()
	return v.Kind() == reflect.Interface && isOwn(v.Type()) && !v.IsNil() && isConsumable(v.Elem().Type())
}

// channelsOf returns today's values of the channels that s may have received from, directly or through streams.
func channelsOf(s *Statement, current func(name string) *Value) (channels []*Value) {
	if !s.receives {
		return nil
	}
	seen := map[*Value]bool{}
	var visit func(*Statement)
	visit = func(s *Statement) {
		for _, in := range s.inputs {
			v := current(in.Entity.Name)
			if v == nil || seen[v] {
				continue
			}
			seen[v] = true
			if v.Entity.Address.Elem().Kind() == reflect.Chan {
				channels = append(channels, v)
			}
			if v.Entity.IsCode && !v.by.ranJob {
				for _, maker := range v.makers {
					visit(maker)
				}
			}
		}
	}
	visit(s)
	return channels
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
		reads := isConsumable(v.Entity.Address.Type().Elem()) || !v.by.amidGoroutines && hidesConsumable(v.Entity)
		holdsFunc := v.Entity.IsCode || hasPart(v.Entity, reflect.Func)
		moves[v] = reads
		if !reads && (!holdsFunc || v.by.ranJob) { // a cache no longer calls its closures
			return false
		}
		for _, maker := range v.makers {
			moves[v] = moves[v] || holdsFunc && (maker.encloses || maker.wraps)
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

var consumable = lazy.Regexp(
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
			return consumable().MatchString(t.String()) ||
				t.Implements(reader) || reflect.PointerTo(t).Implements(reader)
		}
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			return search(t.Elem())
		case reflect.Struct:
			return slices.ContainsFunc(slices.Collect(t.Fields()), func(f reflect.StructField) bool {
				return search(f.Type)
			})
		}
		return false
	}
	return search(t)
}

// rewind returns the values to make again so that s finds its generators and readers as a fresh session would.
func (r *Rerun) rewind(s *Statement) (values []*Value) {
	y := r.journal.survey()
	for _, v := range channelsOf(s, r.journal.current) {
		isRemade := s.Makes(v.Entity.Name) || y.staleValue(v) != ""
		if slices.Contains(v.declared.consumers, s) && !isRemade {
			r.note(s.place() + " was not run again: what it took from " + v.Entity.Name + " is gone; " +
				"run " + v.declared.by.place() + " again first")
			r.Fail(s)
			return nil
		}
	}
	consumed := consumedBy(s, r.journal.current)
	consumed = slices.DeleteFunc(consumed, func(v *Value) bool { return len(v.declared.consumers) == 0 })
	for _, v := range consumed {
		origin := v.declared.by
		if origin.isRandom {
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
				r.note(v.Entity.Name + " starts anew, without its use at " + consumer.place() +
					", which made no variable")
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
