package capture

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/internal/linkage"
)

// analyze takes in some closures and asks what they do.
func (g *graph) analyze(funcs []reflect.Value, body bool) []root {
	roots := make([]root, len(funcs))
	question := linkage.Question{Body: body}
	for i, c := range g.add(funcs) {
		roots[i].closure = c
		if c.obstacle == nil && !slices.Contains(question.Roots, c.Factory) {
			question.Roots = append(question.Roots, c.Factory)
		}
	}
	question.Held = g.holdings()
	behaviours, err := g.linker.Analyze(question)
	for i := range roots {
		r := &roots[i]
		if err != nil && r.obstacle == nil {
			r.obstacle = fmt.Errorf("its code could not be put together (%w)", err)
		}
		globals := g.globals
		if r.obstacle == nil {
			r.behaviour = &behaviours[slices.Index(question.Roots, r.Factory)]
			globals = nil
			for _, used := range r.behaviour.Globals {
				globals = append(globals, g.globals[used])
			}
		} else if err == nil {
			globals = nil // it has no code that could name them
		}
		r.reach = reachOf([]*closure{r.closure}, globals)
		if r.behaviour != nil {
			r.behaviour.Accesses = g.accessesOf(*r)
		}
	}
	return roots
}

// holdings says what code each slot's variables hold.
func (g *graph) holdings() map[linkage.Slot]linkage.Holding {
	held := map[linkage.Slot]linkage.Holding{}
	hold := func(slot linkage.Slot, v *variable) {
		if len(v.closures) == 0 && len(v.types) == 0 && len(v.states) == 0 && v.uncopyable == "" {
			return
		}
		h := held[slot]
		h.Open = h.Open || len(v.states) > 0
		h.Opaque = h.Opaque || v.uncopyable != ""
		for _, c := range v.closures {
			if c.obstacle != nil {
				h.Opaque = true
			} else {
				h.Factories = insert(h.Factories, c.Factory)
			}
		}
		for _, t := range v.types {
			if i, err := g.linker.AddType(t); err != nil {
				h.Opaque = true
			} else {
				h.Types = insert(h.Types, i)
			}
		}
		held[slot] = h
	}
	for i, v := range g.globals {
		hold(linkage.Slot{Factory: linkage.Global, Index: i}, v)
	}
	for _, c := range g.closures {
		for i, v := range c.captured {
			if c.obstacle == nil {
				hold(linkage.Slot{Factory: c.Factory, Index: i}, v)
			}
		}
	}
	return held
}

// insert adds to a sorted set.
func insert(set []int, n int) []int {
	if i, found := slices.BinarySearch(set, n); !found {
		return slices.Insert(set, i, n)
	}
	return set
}

// A reach is the part of a graph that some closures and variables lead to.
type reach struct {
	closures  []*closure
	variables []*variable
}

func reachOf(closures []*closure, variables []*variable) reach {
	var r reach
	seenClosures, seenVariables := map[*closure]bool{}, map[*variable]bool{}
	closures, variables = slices.Clone(closures), slices.Clone(variables)
	for len(closures)+len(variables) > 0 {
		for _, c := range closures {
			if !seenClosures[c] {
				seenClosures[c] = true
				r.closures, variables = append(r.closures, c), append(variables, c.captured...)
			}
		}
		closures = closures[:0]
		for _, v := range variables {
			if !seenVariables[v] {
				seenVariables[v] = true
				r.variables, closures = append(r.variables, v), append(closures, v.closures...)
			}
		}
		variables = variables[:0]
	}
	return r
}

// states lists the loops' states in a reach.
func (r reach) states() []int {
	var states []int
	for _, v := range r.variables {
		for _, state := range v.states {
			states = insert(states, state)
		}
	}
	return states
}

// variablesAt lists the variables that a slot stands for when r is called.
func (g *graph) variablesAt(r root, slot linkage.Slot) []*variable {
	if slot.Factory == linkage.Global {
		return g.globals[slot.Index:][:1]
	}
	var found []*variable
	add := func(c *closure) {
		if c.obstacle == nil && c.Factory == slot.Factory {
			found = append(found, c.captured[slot.Index])
		}
	}
	for _, c := range r.closures {
		add(c)
	}
	if len(found) == 0 { // another closure has handed it the memory, in an accumulator
		for _, c := range g.closures {
			add(c)
		}
	}
	return found
}
