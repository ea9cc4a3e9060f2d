package capture

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/internal/linkage"
)

// A loan is a variable that a closure hands to a required package, whose source shows no write to it. That binds
// nothing, or no closure could read a matrix in parallel. But each host checks its copy when the job has ended.
type loan struct {
	*variable
	to []string // the functions
}

// caught holds the names of the functions, and of the variables, whose loans have failed such a check.
var caught sync.Map

// accessesOf returns a behaviour's, with the loans that are known to be writes.
func (g *graph) accessesOf(r root) []linkage.Access {
	accesses := slices.Clip(r.behaviour.Accesses)
	for _, access := range r.behaviour.Loans {
		for _, v := range g.variablesAt(r, access.Slot) {
			if _, known := caught.Load([2]string{access.Through, v.Name}); known {
				access.Kind = linkage.Write
				accesses = append(accesses, access)
			}
		}
	}
	return accesses
}

func (g *graph) borrowersOfState(r root) (functions []string) {
	for _, access := range r.behaviour.Loans {
		if g.meansState(r, access) {
			functions = append(functions, access.Through)
		}
	}
	return functions
}

func (b *Bundle) loans() (loans []*loan) {
	mobile := sync.OnceValue(func() []*variable { return b.reach(b.isMobile).variables })
	for i, r := range b.roots {
		if r.behaviour == nil || !b.isMobile(i) {
			continue
		}
		for _, access := range r.behaviour.Loans {
			for _, v := range b.graph.variablesAt(r, access.Slot) {
				known := slices.IndexFunc(loans, func(l *loan) bool { return l.variable == v })
				switch {
				case len(v.states) > 0: // the loop changes it, and checks it in each round
				case !slices.Contains(mobile(), v):
				case known < 0:
					loans = append(loans, &loan{v, []string{access.Through}})
				case !slices.Contains(loans[known].to, access.Through):
					loans[known].to = append(loans[known].to, access.Through)
				}
			}
		}
	}
	return loans
}

// Lent lists the variables that hosts must check, by their places among the packed ones.
func (b *Bundle) Lent(p *Packed) (places []int) {
	for _, l := range b.loans() {
		places = append(places, slices.IndexFunc(p.variables, func(v reflect.Value) bool { return v.Equal(l.Address) }))
	}
	return places
}

// WatchLent is for closures that run with the session's own variables.
// Its result lists those of Lent that have changed since.
func (b *Bundle) WatchLent() (changed func() []int) {
	var variables []reflect.Value
	for _, l := range b.loans() {
		variables = append(variables, l.Address)
	}
	return codec.Watch(variables)
}

// Altered returns the failure of a job that has changed some of Lent, or nil if there are none.
func (b *Bundle) Altered(changed []int) (err error) {
	loans := b.loans()
	for _, i := range changed {
		l := loans[i]
		for _, function := range l.to {
			caught.Store([2]string{function, l.Name}, true)
		}
		err = cmp.Or(err, fmt.Errorf("%s has written to %s, although its source does not show that, "+
			"so the job's result cannot be trusted; "+
			"run it again, and the closures that use %[2]s will stay in the session",
			strings.Join(l.to, " or "), l.Name))
	}
	return err
}
