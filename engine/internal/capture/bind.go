package capture

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/internal/linkage"
)

// A binding collects the reasons why closures must stay in the session.
type binding struct {
	*Bundle
	// reasons completes, for each variable that binds, a sentence that starts with its name.
	reasons map[*variable]string
	// aliases holds, for a variable, the written ones that it shares memory with.
	aliases map[*variable][]*variable
}

// bind decides which closures are session-bound, and says why. It returns the variables that bind none.
func (b *Bundle) bind() (free []*variable) {
	binding := binding{b, map[*variable]string{}, map[*variable][]*variable{}}
	all := b.reach(everyRoot)
	for _, v := range all.variables {
		if v.uncopyable != "" {
			binding.reasons[v] = fmt.Sprintf("cannot be copied (it holds %s)", v.uncopyable)
		}
		for _, c := range v.closures {
			if c.obstacle != nil {
				binding.reasons[v] = fmt.Sprintf("holds a func that cannot be copied (%v)", c.obstacle)
			}
		}
	}
	binding.markWritten()
	if len(b.roots) > 1 {
		binding.markAliases(all.variables)
	}
	binding.markPinned(all.variables)
	binding.apply()
	binding.noteSharedGenerators()
	binding.assignLocks()
	binding.findShared()
	return slices.DeleteFunc(all.variables, func(v *variable) bool { return binding.reasons[v] != "" })
}

func everyRoot(int) bool { return true }

func (b *Bundle) isMobile(root int) bool { return !b.Facts[root].Bound }

// reach returns all that some of the roots lead to.
func (b *Bundle) reach(wanted func(root int) bool) reach {
	var closures []*closure
	var variables []*variable
	for i, r := range b.roots {
		if wanted(i) {
			closures, variables = append(closures, r.closure), append(variables, r.variables...)
		}
	}
	return reachOf(closures, variables)
}

// eachWrite visits each variable that a closure may write to or through.
func (b *Bundle) eachWrite(visit func(*variable, linkage.Access)) {
	for _, r := range b.roots {
		if r.behaviour == nil {
			// Nothing is known of its code, but that a library's own closures only read.
			for _, v := range r.variables {
				if !r.isForeign() {
					visit(v, linkage.Access{Beyond: true})
				}
			}
			continue
		}
		for _, access := range r.behaviour.Accesses {
			for _, v := range b.graph.variablesAt(r, access.Slot) {
				visit(v, access)
			}
		}
	}
}

func (b binding) markWritten() {
	b.eachWrite(func(v *variable, access linkage.Access) {
		switch {
		case b.reasons[v] != "":
		case access.Through != "" && access.Through != linkage.Append:
			b.reasons[v] = "may be written by " + access.Through
		default:
			b.reasons[v] = "is written by a closure"
		}
	})
}

// markAliases finds the variables that share memory with written ones.
func (b binding) markAliases(candidates []*variable) {
	written := map[*variable]*regions{}
	var order []*variable
	b.eachWrite(func(v *variable, access linkage.Access) {
		if written[v] == nil {
			written[v], order = new(regions), append(order, v)
		}
		b.graph.locate(v, access, written[v].add)
	})
	var all regions
	for _, set := range written {
		set.seal()
		all = append(all, *set...)
	}
	all.seal()
	if len(all) == 0 {
		return
	}
	for _, v := range candidates {
		check := func(r region) {
			if !all.overlaps(r) {
				return
			}
			for _, w := range order {
				if w != v && written[w].overlaps(r) && !slices.Contains(b.aliases[v], w) {
					b.aliases[v] = append(b.aliases[v], w)
					b.reasons[v] = cmp.Or(b.reasons[v],
						fmt.Sprintf("shares memory with %s, which a closure writes to", w.Name))
				}
			}
		}
		check(targetOf(v.Address))
		b.graph.eachRegion(v.Address, check)
	}
}

// markPinned finds the variables whose address must stay one. In another
// process each closure has its own copy of a local variable, and a captured
// pointer to it could equal only one of their addresses.
func (b binding) markPinned(candidates []*variable) {
	shared := slices.DeleteFunc(slices.Clone(candidates), func(v *variable) bool { return v.users < 2 })
	if len(shared) == 0 {
		return
	}
	var addresses, pinned regions
	for _, v := range shared {
		addresses.add(targetOf(v.Address))
	}
	addresses.seal()
	for _, v := range candidates {
		if t := v.Address.Type().Elem(); !hasPart(t, isPointer) && !hasPart(t, isInterface) {
			continue
		}
		b.graph.eachRegion(v.Address, func(r region) {
			if addresses.overlaps(r) {
				pinned.add(r)
			}
		})
	}
	pinned.seal()
	for _, v := range shared {
		if b.reasons[v] == "" && pinned.overlaps(targetOf(v.Address)) {
			b.reasons[v] = "is shared by several closures and a pointer"
		}
	}
}

const boundMeans = "in the session, one call at a time"

// apply binds the closures that the reasons found so far concern.
func (b binding) apply() {
	for i, r := range b.roots {
		bound := func(cause, who string) {
			facts := &b.Facts[i]
			facts.Bound, facts.Effects, facts.Cause = true, true, cmp.Or(facts.Cause, cause)
			if note := cause + ", so " + who + " " + boundMeans; cause != "" && !slices.Contains(b.Notes, note) {
				b.Notes = append(b.Notes, note)
			}
		}
		switch {
		case r.obstacle != nil:
			bound(fmt.Sprintf("a func cannot be copied (%v)", r.obstacle), "it runs")
			continue
		case r.behaviour.Needs != "":
			bound("a closure uses "+r.behaviour.Needs, "it runs")
		case len(r.behaviour.Accesses) > 0:
			bound("", "") // the closure that has captured the variable gives the note
		}
		for _, v := range r.variables {
			if reason := b.reasons[v]; reason != "" && !v.private {
				bound(v.Name+" "+reason, "the closures that use it run")
			}
		}
	}
}

// assignLocks gives one lock to the closures that are connected by what binds
// them. Channels connect nothing: one closure may be waiting for another.
func (b binding) assignLocks() {
	const unknown = "memory whose aliases cannot be seen"
	holders := map[any]int{} // a root, for each closure and variable
	hold := func(root int, key any) {
		holder, held := holders[key]
		if !held {
			holders[key] = root
			return
		}
		from, to := b.Facts[root].Lock, b.Facts[holder].Lock
		for i := range b.Facts[:root+1] {
			if b.Facts[i].Lock == from {
				b.Facts[i].Lock = to
			}
		}
	}
	for i, r := range b.roots {
		b.Facts[i].Lock = i
		hold(i, r.closure)
		variables := slices.Clone(r.variables)
		if r.behaviour == nil {
			hold(i, unknown)
		} else {
			for _, access := range r.behaviour.Accesses {
				variables = append(variables, b.graph.variablesAt(r, access.Slot)...)
			}
		}
		for _, v := range variables {
			if b.reasons[v] == "" || v.Address.Elem().Kind() == reflect.Chan {
				continue
			}
			hold(i, v)
			for _, alias := range b.aliases[v] {
				hold(i, alias)
			}
			if v.uncopyable != "" {
				hold(i, unknown)
			}
		}
	}
}
