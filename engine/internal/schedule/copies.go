package schedule

import (
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// findWrites marks the nodes whose elements some closure may write to, there or later.
// Such a node must own what it is given; the others can share.
func (s *Schedule) findWrites() {
	for changed := true; changed; { // feedback leads backwards
		changed = false
		for id := len(s.steps) - 1; id >= 0; id-- {
			t := &s.steps[id]
			t.outputWritten = codec.NeedsCopy(t.Value) &&
				slices.ContainsFunc(t.consumers, func(id int) bool { return s.steps[id].writes })
			writes := t.outputWritten || t.closuresWrite() || t.Role == plan.Shelves && s.shelfWritten(t.Serves)
			changed = changed || writes != t.writes
			t.writes = writes
		}
	}
}

func (s *Schedule) shelfWritten(l *plan.Loop) bool {
	return slices.ContainsFunc(s.steps, func(t step) bool {
		return t.Serves == l && (t.Role == plan.Feeds || t.Role == plan.After) && t.outputWritten
	})
}

func (t *step) closuresWrite() bool {
	for i, facts := range t.facts {
		if facts.Bound { // it may keep an element for the cells, which can do anything
			return true
		}
		for param, written := range facts.WritesArgument {
			if written && t.mayReachElements(t.Funcs[i].Type().In(param)) {
				return true
			}
		}
	}
	return false
}

// mayReachElements is false for an accumulator that can hold no references.
func (t *step) mayReachElements(param reflect.Type) bool {
	isElement := slices.ContainsFunc(t.Inputs, func(in plan.Input) bool { return in.From.Value == param })
	if param.Kind() == reflect.Pointer && !isElement {
		param = param.Elem()
	}
	return param.Kind() != reflect.Func && codec.NeedsCopy(param)
}

// needsCopy reports whether the elements of a node's input must be copied on their way.
func (s *Schedule) needsCopy(id, input int) bool {
	to := &s.steps[id]
	in := to.Inputs[input]
	from := s.step(in.From)
	switch {
	case !to.writes || !codec.NeedsCopy(from.Value):
		return false
	case from.Aliases || from.any(func(f capture.Facts) bool { return f.SharesCaptured }):
		return true
	}
	// If all who get the elements make copies, the last of them can have the originals.
	for _, other := range from.consumers {
		for i, theirs := range s.steps[other].Inputs {
			later := other > id || other == id && i > input
			if theirs.From == in.From && theirs.Output == in.Output && (later || !s.steps[other].writes) {
				return true
			}
		}
	}
	return false
}
