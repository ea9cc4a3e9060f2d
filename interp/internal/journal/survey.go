package journal

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// A verdict says how a value or statement is out of date. Each field names a cause, or is empty.
type verdict struct {
	// stale is a change that it cannot follow, and behind one that it will follow when it is next used.
	stale, behind string
	// edited is a change of code, in either case.
	edited string
}

func (v *verdict) merge(other verdict) {
	v.stale = cmp.Or(v.stale, other.stale)
	v.behind = cmp.Or(v.behind, other.behind)
	v.edited = cmp.Or(v.edited, other.edited)
}

func editedBy(cause string) verdict { return verdict{behind: cause, edited: cause} }

// A survey compares the log with the catalog. It is good until either changes.
type survey struct {
	*Journal
	verdicts  map[*Statement]verdict
	ancestors map[*Value]map[int]bool
	// fresh holds the entities that Stale has found not to be so.
	fresh catalog.Set
}

func (j *Journal) survey() *survey {
	if j.surveyed == nil {
		j.surveyed = &survey{
			Journal:   j,
			verdicts:  make(map[*Statement]verdict, len(j.values)),
			ancestors: map[*Value]map[int]bool{},
		}
	}
	return j.surveyed
}

func (j *Journal) changeOf(e *catalog.Entity) string {
	if e.Kind == catalog.Method && j.catalog.Current(e) == nil {
		e = e.Receiver
	}
	return cmp.Or(j.unset[e], j.changes[e.FullName()], e.FullName()+" has changed")
}

func (y *survey) value(v *Value) verdict {
	var result verdict
	if t := y.catalog.Outdated(v.Entity.Definition); t != nil {
		result = editedBy(y.changeOf(t))
	}
	for _, s := range v.makers {
		result.merge(y.statement(s))
	}
	return v.by.limit(result)
}

// limit makes stale what the statement cannot follow.
func (s *Statement) limit(v verdict) verdict {
	switch {
	case v.behind == "" || s.follows && s.obstacle == "":
	case s.follows:
		v.stale, v.behind = cmp.Or(v.stale, v.behind+", and "+s.obstacle), ""
	default:
		v.stale, v.behind = cmp.Or(v.behind, v.stale), ""
	}
	return v
}

func (y *survey) statement(s *Statement) verdict {
	if known, ok := y.verdicts[s]; ok {
		return known
	}
	y.verdicts[s] = verdict{} // values that stand in for each other may form a cycle
	result := editedBy(s.outdated)
	for _, read := range s.code {
		now := y.catalog.Current(read.entity)
		if read.entity.Kind == catalog.Var {
			result.merge(y.held(read.entity, nil))
		} else if now == nil || now.Fingerprint != read.fingerprint {
			result.merge(editedBy(y.changeOf(read.entity)))
		}
	}
	for _, method := range s.lacking {
		if hasMethod(y.catalog, method) {
			result.merge(editedBy(y.changes[method]))
		}
	}
	if slices.ContainsFunc(s.makes, func(v *Value) bool { return v.holdsCode }) {
		seen := map[*catalog.Entity]bool{}
		for _, ref := range s.held() {
			result.merge(y.held(ref.Entity, seen))
		}
	}
	for _, in := range s.inputs {
		result.merge(y.input(s, in.Value))
	}
	y.verdicts[s] = s.limit(result)
	return y.verdicts[s]
}

// held judges a closure's use of e. Code that is current answers for itself.
func (y *survey) held(e *catalog.Entity, seen map[*catalog.Entity]bool) (result verdict) {
	now := y.catalog.Current(e)
	switch {
	case now == e || seen[e]:
	case e.Kind == catalog.Var && now != e.Latest() && (now == nil || now.Kind == catalog.Var):
		result.stale = y.changeOf(e)
	case y.catalog.Replaced(e):
		result = editedBy(y.changeOf(e))
	case isFunc(e): // an earlier copy of a generic function
		seen[e] = true
		for ref := range (function{definition: e.Definition, span: e.Definition.Span}).refs() {
			result.merge(y.held(ref.Entity, seen))
		}
	}
	return result
}

// input judges a statement's use of a variable's value.
func (y *survey) input(reader *Statement, read *Value) verdict {
	then := y.value(read)
	equal, differs := y.today(reader, read)
	if differs {
		then.stale = y.changeOf(read.Entity)
		return then
	}
	if equal == read || equal.declared == read.declared && then == (verdict{}) {
		return then
	}
	result := y.value(equal)
	if then.edited != "" && (read.holdsCode || read.by.follows) {
		// The two come from the same text, but the reader has the closures of the earlier one.
		result.merge(equal.by.limit(editedBy(then.edited)))
	}
	return result
}

// today returns the value that stands for read now: itself, or a later one with the same outcome.
// differs says that its variable has been declared again, with another outcome.
func (y *survey) today(reader *Statement, read *Value) (equal *Value, differs bool) {
	now := y.current(read.Entity.Name)
	switch {
	case now == read:
		return read, false
	case now == nil:
		return read, true
	case now.declared == read.declared:
		if now.outcome.same(read.outcome) && !read.by.follows && !y.madeFrom(now, reader) {
			return now, false
		}
		return read, false
	case read.Entity.Name == "err", now.declared.by.origin == reader.origin, y.madeFrom(now.declared, reader):
		return read, false
	}
	for v := now; v != nil; v = v.previous {
		if v.outcome.same(read.outcome) && !y.madeFrom(v, reader) {
			return v.latest(), false
		}
	}
	// Assignments do not count, but for those that belong with the declaration: in its cell, or by a sink.
	return read, !now.declared.outcome.same(read.declared.outcome) ||
		read.by.origin == read.declared.by.origin || read.by.ranJob && now.by.ranJob
}

// madeFrom reports whether s is among the statements that went into v.
func (y *survey) madeFrom(v *Value, s *Statement) bool {
	if y.ancestors[v] == nil {
		orders, seen := map[int]bool{}, map[*Statement]bool{}
		var add func(*Value)
		add = func(v *Value) {
			for _, maker := range v.makers {
				if !seen[maker] {
					seen[maker], orders[maker.order] = true, true
					for _, in := range maker.inputs {
						add(in.Value)
					}
				}
			}
		}
		add(v)
		y.ancestors[v] = orders
	}
	return y.ancestors[v][s.order]
}

// staleValue returns why a variable is stale, or "". What goroutines meet by is no result.
func (y *survey) staleValue(v *Value) string {
	if v.lost != "" {
		return v.lost
	}
	t := v.Entity.Address.Type().Elem()
	meets := t.Kind() == reflect.Chan || strings.TrimPrefix(v.Entity.TypeKey, "*") == "sync.WaitGroup"
	if meets && v.by.amidGoroutines && y.catalog.Outdated(v.Entity.Definition) == nil {
		return ""
	}
	return y.value(v).stale
}

// staleCode returns why a declaration is stale, or "".
func (j *Journal) staleCode(e *catalog.Entity) string {
	used := j.catalog.Outdated(e.Definition)
	if used == nil {
		return ""
	}
	cause := j.changeOf(used)
	if reason := j.broken[e.Definition]; reason != "" {
		cause += ", and " + DoesNotCompile(reason)
	}
	return cause
}

// Stale lists what is stale: the variables by name, and then the declarations.
func (j *Journal) Stale() (stale Report) {
	if len(j.changes)+len(j.unset) == 0 {
		return nil
	}
	y := j.survey()
	for name, v := range j.values {
		if j.catalog.Lookup(name) == v.Entity {
			stale = stale.with(Finding{Name: name, Cause: y.remember(v.Entity, y.staleValue(v))})
		}
	}
	slices.SortFunc(stale, func(a, b Finding) int { return cmp.Compare(a.Name, b.Name) })
	isStale := func(e *catalog.Entity) bool { return y.remember(e, j.staleCode(e)) != "" }
	for _, e := range j.catalog.Code(isStale) {
		stale = append(stale, Finding{Name: e.FullName(), Cause: j.staleCode(e)})
	}
	return stale
}

// remember returns why e is stale. If it is not, the next cell that uses it need not ask again.
func (y *survey) remember(e *catalog.Entity, cause string) string {
	if cause == "" {
		y.fresh.Add(e)
	}
	return cause
}
