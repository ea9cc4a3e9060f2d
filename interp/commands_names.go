package interp

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/display/present"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
)

const valueWidth = 60

// listNames shows the variables first, since they are what changes.
func (s *Session) listNames(ctx context.Context, _ string) error {
	entities := s.program.Catalog().Entities()
	if len(entities) == 0 {
		s.say("nothing is declared yet")
		return nil
	}
	order := []catalog.Kind{catalog.Var, catalog.Const, catalog.Func, catalog.Type}
	slices.SortStableFunc(entities, func(a, b *catalog.Entity) int {
		return slices.Index(order, a.Kind) - slices.Index(order, b.Kind)
	})
	checked := check.Partial(s.program.Catalog(), "")
	var rows [][]string
	for _, e := range entities {
		typeText, value := checked.Describe(e)
		if e.Kind == catalog.Var {
			value = preview(ctx, e)
		}
		if ctx.Err() != nil {
			return ErrInterrupted
		}
		rows = append(rows, []string{e.Name, e.Kind.String(), strings.TrimSpace(typeText), value})
	}
	s.out.Show(present.Table([]string{"name", "kind", "type", "value"}, rows))
	for _, note := range s.program.Journal().Stale().StaleNotes() {
		s.out.Note(note)
	}
	return nil
}

func (s *Session) listStale(ctx context.Context, _ string) error {
	stale := s.program.Stale(ctx)
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	if len(stale) == 0 {
		s.out.Note("everything is up to date")
	}
	for _, note := range stale.StaleNotes() {
		s.out.Note(note)
	}
	return nil
}

func (s *Session) rerun(ctx context.Context, _ string) error {
	failures := s.program.Rerun(ctx)
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	for i, failure := range failures {
		failures[i] = s.explain(failure)
	}
	if len(failures) > 0 {
		return placedError{errors.Join(failures...)}
	}
	return nil
}
