package schedule

import (
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/internal/common/condition"
)

// Demand returns what the job needs of the rows of one of its sources.
// It follows from the closures' source alone, and so is the same in every mode.
func (s *Schedule) Demand(source *plan.Node) files.Demand {
	var demand files.Demand
	if row := source.Value; row.Kind() == reflect.Struct {
		for field := range row.NumField() {
			if !s.isRead(s.step(source), field, map[*step]bool{}) {
				demand.Unread = append(demand.Unread, field)
			}
		}
	}
	// Leading filters, as long as nothing else could notice the rows that they drop.
	for t := s.step(source); len(t.consumers) == 1; {
		t = &s.steps[t.consumers[0]]
		if t.Operator != op.Filter || t.Funcs[0].Type().In(0) != source.Value {
			break
		}
		facts := t.facts[0]
		if facts.Bound || facts.Prints || facts.Effects || len(facts.States) > 0 {
			break
		}
		demand.Rows = condition.Condition{Parts: append(demand.Rows.Parts, facts.Accepts)}
	}
	return demand
}

// isRead reports whether anything after a step may look at a field of the elements that it emits.
func (s *Schedule) isRead(from *step, field int, seen map[*step]bool) bool {
	if seen[from] {
		return false
	}
	seen[from] = true
	if len(from.consumers) == 0 || slices.Contains(s.job.Roots, from.Node) {
		return true
	}
	return slices.ContainsFunc(from.consumers, func(id int) bool {
		t := &s.steps[id]
		if t.Reads != nil {
			return slices.Contains(t.Reads, field) || t.closuresRead(from.Value, field)
		}
		passesOn := t.Value == from.Value && t.Operator != op.ForEach
		return !t.Operator.IsOpaque() || t.Serves != nil || t.closuresRead(from.Value, field) ||
			passesOn && s.isRead(t, field, seen)
	})
}

func (t *step) closuresRead(row reflect.Type, field int) bool {
	for i, fn := range t.Funcs {
		unread := t.facts[i].UnreadFields
		for j := range fn.Type().NumIn() {
			param := fn.Type().In(j)
			isRow := row.AssignableTo(param) || reflect.PointerTo(row).AssignableTo(param)
			if isRow && (j >= len(unread) || !slices.Contains(unread[j], field)) {
				return true
			}
		}
	}
	return false
}

// unreadFields names, by the index of their type, the fields that some source of the job leaves zero.
func (s *Schedule) unreadFields() map[int][]int {
	unread := map[int][]int{}
	for _, t := range s.steps {
		if id := s.typeID(t.Value); len(t.Unread.Fields) > 0 {
			unread[id] = append(unread[id], t.Unread.Fields...)
		}
	}
	return unread
}
