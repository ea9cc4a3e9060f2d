package journal

import (
	"errors"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// script returns a cell that leaves a session as the recorded one did, and that does not fail.
func (r *Recording) script(failure error) string {
	source := r.cell.Statements.Source
	if failure == nil {
		return strings.TrimSpace(source.Text)
	}
	reached := 0
	if r.finished > 0 {
		reached = r.checked.Steps[r.finished-1].Start
	}
	lines := r.checked.Declarable(reached)
	lines = append(lines, r.unsetVariables()...)
	for i, t := range r.completed {
		// The failure has stopped the cell's goroutines, and may have come from one.
		// Only what waited for them needs them.
		awaited := slices.ContainsFunc(r.completed[i+1:], func(later *trace) bool { return later.does(catalog.Effect) })
		if !t.does(catalog.Spawn) || len(t.step.Variables) > 0 || awaited || r.Spared {
			lines = append(lines, t.text())
		}
	}
	// A statement that panicked keeps what it had assigned.
	panicked, _ := errors.AsType[*vm.Panic](failure)
	if t := r.running; t != nil && len(t.makes) > 0 && len(t.step.Variables) == 0 {
		if panicked != nil && !panicked.Fatal() && !t.does(catalog.Spawn) {
			lines = append(lines, "_ = renoir.Try(func() { "+t.text()+" })")
		}
	}
	return strings.Join(lines, "\n")
}

// unsetVariables declares the variables that the cell did not reach, if its functions need them.
func (r *Recording) unsetVariables() []string {
	var lines []string
	for _, step := range r.checked.Steps[r.finished:] {
		for _, v := range step.Variables {
			if r.journal.catalog.Lookup(v.Name) == v || r.journal.valueOf(v) != nil {
				continue
			}
			uses := func(ref catalog.Ref) bool { return ref.Entity == v }
			for _, declared := range r.checked.Declarations {
				if slices.ContainsFunc(declared.Definition.Refs, uses) {
					lines = append(lines, v.Definition.Source.Text)
					break
				}
			}
		}
	}
	return lines
}
