package interp

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/program"
)

// A session that only checks leaves its program empty. After a move it checks its sources again, in silence.

func (s *Session) onlyChecks() bool { return s.config.Check != nil }

// checkedCommands are those that a check carries out: they decide what later cells mean, or only set an option.
var checkedCommands = []string{"%load", "%reset", "%mode", "%cores", "%memory"}

// checkCommand takes one whose name and usage are right.
func (s *Session) checkCommand(ctx context.Context, c command, argument string) error {
	if c.name == "%rerun" {
		s.currentChecker().Rerun()
	}
	if slices.Contains(checkedCommands, c.name) && (argument != "" || c.usage == "") {
		return c.run(s, ctx, argument)
	}
	return nil
}

func (s *Session) currentChecker() *program.Checker {
	if s.checker == nil {
		s.checker = program.NewChecker()
		for _, source := range s.sources {
			_ = s.checker.Check(source) // its errors have been reported
		}
	}
	return s.checker
}

// checkCode reports the errors in a part. Its own error is a move or an interrupt.
func (s *Session) checkCode(ctx context.Context, p part, source *catalog.Source) error {
	unlinked := s.linkImports(ctx, p.Cell)
	if unlinked != nil {
		if err := s.reportIfChecking(placeFailure(ctx, p, unlinked)); err != nil {
			return err
		}
	}
	found := s.currentChecker().Check(source)
	s.sources = append(s.sources, source)
	for _, e := range found {
		if unlinked == nil || !strings.HasPrefix(e.Message, "cannot import ") { // that has been said
			s.config.Check(s.explain(check.Errors{e}))
		}
	}
	return nil
}

// reportIfChecking lets a check go on after a failure.
func (s *Session) reportIfChecking(err error) error {
	if _, moves := errors.AsType[*move](err); err == nil || moves || !s.onlyChecks() || errors.Is(err, ErrInterrupted) {
		return err
	}
	s.config.Check(err)
	return nil
}

// declared returns what the cells so far have declared.
func (s *Session) declared() *catalog.Catalog {
	if s.checker != nil {
		return s.checker.Catalog()
	}
	return s.program.Catalog()
}
