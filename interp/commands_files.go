package interp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/display/present"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/replace"
)

// Cells returns what %save would write now.
func (s *Session) Cells() []string { return s.program.Journal().Script() }

// Remember takes over the Cells of a session that died, for %save to write. It does not run them.
func (s *Session) Remember(cells []string) {
	for _, text := range cells {
		s.program.Journal().AddText(text)
	}
}

func (s *Session) save(_ context.Context, path string) error {
	cells := s.Cells()
	if len(cells) == 0 {
		return errors.New("there are no cells to save")
	}
	if err := replace.File(path, []byte(strings.Join(cells, "\n"+separator+"\n")+"\n")); err != nil {
		return fmt.Errorf("cannot save to %s: %w", path, err)
	}
	s.out.Note(fmt.Sprintf("saved the cells (%d) to %s", len(cells), path))
	return nil
}

// A placedError comes from code that a command has run, and names its place already.
type placedError struct{ error }

func (s *Session) load(ctx context.Context, path string) error {
	read := Load.Read
	if s.config.Load != nil {
		read = s.config.Load
	}
	cells, err := read(Load{From: s.script, File: path})
	if err != nil {
		return fmt.Errorf("cannot load %s: %w", path, err)
	}
	s.loading = append(s.loading, s.script)
	defer func() { s.loading = s.loading[:len(s.loading)-1] }()
	if len(cells) > 0 && slices.Contains(s.loading, cells[0].Path) {
		return fmt.Errorf("%s loads itself", path)
	}
	if err := s.runAll(ctx, cells); err != nil {
		return placedError{err}
	}
	return nil
}

func (s *Session) showSchema(ctx context.Context, glob string) error {
	schema, err := engine.Schema(ctx, glob)
	if err != nil {
		return err
	}
	s.out.Show(present.Table(schema.Columns, schema.Rows))
	s.say("%s", strings.TrimSpace(schema.Source))
	for _, note := range schema.Notes {
		s.out.Note(note)
	}
	return nil
}
