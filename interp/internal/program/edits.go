package program

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/journal"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// errRefused stops a statement that is being made again, before a function that would run a job or have an effect.
var errRefused = errors.New("the statement cannot be made again")

func showNothing(...any) {}

// catchUp makes again the streams and func values among the uses that are behind an edit.
// retyped says that a variable has got another type by that.
func (p *Program) catchUp(ctx context.Context, uses []journal.Use) (retyped, remadeAny bool) {
	edited := p.edited
	if edited {
		uses = append(p.journal.Retry(), uses...)
	}
	var report journal.Report
	for s := p.journal.Behind(uses); s != nil && ctx.Err() == nil; s = p.journal.Behind(uses) {
		remade, gained := p.remake(ctx, s)
		p.follow(gained)
		report = append(report, remade...)
		retyped, remadeAny = retyped || len(gained) > 0, true
	}
	p.noteFollowed(report)
	if edited {
		p.checkWaiting()
	}
	return retyped, remadeAny
}

func (p *Program) remake(ctx context.Context, s *journal.Statement) (journal.Report, []*catalog.Entity) {
	remake := p.journal.NewRemake(s)
	checked, err := check.Check(remake.Scope(), s.Source())
	var cell *linkedCell
	if err == nil {
		cell, err = p.link(checked, showNothing)
	}
	if err != nil {
		p.journal.Obstruct(s, obstacleOf(err))
		return nil, nil
	}
	recording, obstacle := remake.Begin(checked)
	if obstacle == "" {
		err = p.record(ctx, cell, recording)
		obstacle = recording.Obstacle()
	}
	if obstacle == "" && err == nil {
		return remake.End()
	}
	remake.Abandon()
	if obstacle != "" {
		p.journal.Obstruct(s, obstacle)
	} else if ctx.Err() == nil {
		p.journal.Obstruct(s, obstacleOf(err))
	}
	return nil, nil
}

func obstacleOf(err error) string {
	if list, ok := errors.AsType[check.Errors](err); ok {
		return journal.DoesNotCompile(firstLine(list[:1].Error()))
	}
	message := firstLine(err.Error())
	if failure, ok := errors.AsType[*vm.Panic](err); ok {
		message = placeOf(failure) + message
	}
	return "making it again failed (" + message + ")"
}

func placeOf(failure *vm.Panic) string {
	file, line, _ := failure.Where()
	if file == "" {
		return ""
	}
	return file + ":" + strconv.Itoa(line) + ": "
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// checkWaiting finds the streams that cannot follow the edits, as far as that shows without running anything.
func (p *Program) checkWaiting() {
	p.edited = false
	for _, s := range p.journal.Waiting() {
		obstacle := p.journal.Foreseen(s)
		if _, err := check.Check(p.journal.NewRemake(s).Scope(), s.Source()); err != nil {
			obstacle = obstacleOf(err)
		}
		if obstacle != "" {
			p.journal.Obstruct(s, obstacle)
		}
	}
}

// newlyStale returns what has become stale, or is so for another reason, since it was last called.
func (p *Program) newlyStale(ctx context.Context) journal.Report {
	p.journal.Tidy()
	p.catchUp(ctx, nil)
	before := p.stale
	p.stale = p.journal.Stale()
	return p.stale.Without(before)
}

// Stale lists what is stale, once all that can follow the edits has done so.
func (p *Program) Stale(ctx context.Context) journal.Report {
	p.catchUp(ctx, p.journal.Lagging())
	p.newlyStale(ctx)
	return p.stale
}

// mostPasses bounds Rerun. A further pass is needed when a statement that was not stale gives another result.
const mostPasses = 3

// Rerun runs again the statements that made what is stale, and notes what came of that. It returns their failures.
// A variable that cannot be made keeps its stale value.
func (p *Program) Rerun(ctx context.Context) (failures []error) {
	stale := p.Stale(ctx)
	if len(stale) == 0 {
		p.options.Note("everything is up to date")
		return nil
	}
	p.rerunning = true
	defer func() { p.rerunning = false }()
	p.follow(p.journal.Release())
	renewed := slices.Clone(stale)
	leftOut := map[string]bool{}
	for pass := 0; pass < mostPasses && ctx.Err() == nil && len(stale) > 0; pass++ {
		plan := p.journal.NewRerun(leftOut)
		failures = append(failures, p.carryOut(ctx, plan)...)
		p.note(plan.Notes)
		made, failed, gained := plan.End()
		p.follow(gained)
		for _, name := range made {
			renewed = append(renewed, journal.Finding{Name: name})
		}
		for _, name := range failed {
			leftOut[name] = true
		}
		stale = p.Stale(ctx)
	}
	renewed = slices.DeleteFunc(renewed, func(f journal.Finding) bool {
		return slices.ContainsFunc(stale, func(still journal.Finding) bool { return still.Name == f.Name })
	})
	if len(renewed) > 0 {
		p.options.Note("ran again what made " + renewed.Names())
	}
	p.note(stale.StaleNotes())
	return failures
}

func (p *Program) carryOut(ctx context.Context, plan *journal.Rerun) (failures []error) {
	for s := plan.Next(); s != nil; s = plan.Next() {
		scope := func() *catalog.Catalog { return p.journal.Scope(s) }
		cell, _, err := p.prepare(ctx, s.Source(), scope, showNothing)
		if err == nil {
			err = p.run(ctx, cell, s)
		}
		p.follow(plan.Done(s))
		if err != nil {
			plan.Fail(s)
			failures = append(failures, err)
		}
		if ctx.Err() != nil {
			break
		}
	}
	return failures
}
