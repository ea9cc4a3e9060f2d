package interp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/display/present"
	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/library"
	"github.com/renoir-go/renoir/interp/internal/modules"
)

// requirements is what a session has required. The request's Packages are linked into this process.
type requirements struct {
	Request modules.Request
	// Lines holds, by module, the command that requires it again.
	Lines map[string]string
}

const requireManual = `%require MODULE[@VERSION] downloads a module, with your own Go settings and
checksums, and lets cells import its packages. Without a version it takes the
one in use, or else the latest. %require MODULE => DIR takes it from a folder;
say that again to take up the folder's edits. %require alone lists them.
A session that starts under a go.mod has that module and its requirements.

Example:

	%require github.com/shopspring/decimal@v1.4.0
	import "github.com/shopspring/decimal"
	decimal.RequireFromString("0.1").Add(decimal.RequireFromString("0.2"))`

// countRequires counts the commands at the start of some parts that require a module.
func countRequires(parts []part) (n int) {
	for _, p := range parts {
		if name, argument := p.command(); name != "%require" || argument == "" {
			break
		}
		n++
	}
	return n
}

// require carries out such commands, or returns a *move. One build serves them all, and the imports that follow.
func (s *Session) require(ctx context.Context, commands, following []part) error {
	if s.config.Linked {
		for _, p := range commands {
			s.program.Journal().AddText(strings.TrimSpace(p.Text))
		}
		return nil
	}
	progress := &buildProgress{out: s.out}
	defer progress.end()
	next := requirements{s.required.Request, map[string]string{}}
	maps.Copy(next.Lines, s.required.Lines)
	var lines, notes, names []string
	relinks := false
	for _, p := range commands {
		_, argument := p.command()
		found, err := next.add(ctx, argument, progress)
		if err != nil {
			return placeFailure(ctx, p, err)
		}
		lines = append(lines, next.Lines[found.Module])
		notes = append(notes, requiredNote(found))
		names = append(names, found.Module)
		relinks = relinks || isLinked(found.Module)
	}
	if len(following) > 0 && !following[0].isCommand {
		wanted, _ := next.missing(ctx, following[0].Text) // that cell will say what is wrong with it
		next.Request = next.Request.WithPackages(wanted...)
	}
	if relinks || !slices.Equal(next.Request.Packages, s.required.Request.Packages) {
		progress.subject = inBrief(names)
		move, err := s.prepareMove(ctx, next, progress, names[0]+" was required")
		if err != nil {
			return placeFailure(ctx, commands[0], fmt.Errorf("cannot require %s: %w", progress.subject, err))
		}
		if move != nil {
			move.Lines, move.Notes = lines, append(notes, move.Notes...)
			move.failure = "cannot require " + progress.subject
			return placeFailure(ctx, commands[0], move)
		}
	}
	s.required = next
	for i := range lines {
		s.program.Journal().AddText(lines[i])
		s.out.Note(notes[i])
	}
	return nil
}

func inBrief(names []string) string {
	if len(names) > 2 {
		return fmt.Sprintf("%s and %d more", names[0], len(names)-1)
	}
	return strings.Join(names, " and ")
}

func isLinked(module string) bool {
	for _, p := range required.Linked().Packages {
		if p.Module == module {
			return true
		}
	}
	return false
}

// add takes in the argument of %require.
func (r *requirements) add(ctx context.Context, argument string, progress *buildProgress) (modules.Requirement, error) {
	query, err := modules.ParseQuery(argument)
	if err != nil {
		return modules.Requirement{}, err
	}
	progress.subject = query.Path
	found, packages, err := modules.Resolve(ctx, r.Request, query, progress.show)
	if err != nil {
		return found, fmt.Errorf("cannot require %s: %w", query.Path, err)
	}
	line := "%require " + query.Path
	if query.Dir != "" {
		line += " => " + query.Dir
	} else if !found.InFolder() {
		line += "@" + found.Version
	} else if earlier := r.Lines[found.Module]; earlier != "" {
		line = earlier
	}
	r.Lines[found.Module] = line
	r.Request = r.Request.With(found)
	// A package may be gone from the new code. What cells have made of it is then set aside.
	r.Request.Packages = slices.DeleteFunc(slices.Clone(r.Request.Packages), func(path string) bool {
		_, there := found.FolderOf(path)
		linked := required.Lookup(path)
		return !there && linked != nil && linked.Module == found.Module
	})
	r.Request = r.Request.WithPackages(packages...)
	return found, nil
}

func requiredNote(r modules.Requirement) string {
	if r.InFolder() {
		return "required " + r.Module + " from " + r.Dir
	}
	return "required " + r.Module + " " + r.Version
}

// missing returns the packages that a cell imports, that the modules have, and that this process lacks.
func (r *requirements) missing(ctx context.Context, text string) (wanted []string, err error) {
	for _, path := range check.Imports(&catalog.Source{Text: text}) {
		if library.Name(path) != "" || library.IsOwn(path) {
			continue
		}
		has, err := r.hasPackage(ctx, path)
		if err != nil {
			return wanted, fmt.Errorf("cannot import %q: %w", path, err)
		}
		if has {
			wanted = append(wanted, path)
		}
	}
	return wanted, nil
}

// linkImports returns a *move if a cell's imports are missing.
func (s *Session) linkImports(ctx context.Context, cell Cell) error {
	wanted, err := s.required.missing(ctx, cell.Text)
	if err != nil || len(wanted) == 0 {
		return err
	}
	subject := inBrief(wanted)
	progress := &buildProgress{out: s.out, subject: subject}
	defer progress.end()
	next := requirements{s.required.Request.WithPackages(wanted...), s.required.Lines}
	move, err := s.prepareMove(ctx, next, progress, wanted[0]+" was imported")
	if err != nil {
		return fmt.Errorf("cannot import %s: %w", subject, err)
	}
	if move == nil {
		return nil
	}
	move.failure = "cannot import " + subject
	move.Rest = []Cell{cell}
	return move
}

// modules returns those that cells can import from. The ones around the session's folder come last.
func (r *requirements) modules(ctx context.Context) ([]modules.Requirement, error) {
	around, err := modules.Around(ctx, r.Request.Home)
	around = slices.DeleteFunc(around, func(other modules.Requirement) bool { return r.Lines[other.Module] != "" })
	return slices.Concat(r.Request.Requirements, around), err
}

func (r *requirements) hasPackage(ctx context.Context, path string) (bool, error) {
	all, err := r.modules(ctx)
	var holder modules.Requirement
	for _, module := range all {
		if module.Holds(path) && len(module.Module) > len(holder.Module) {
			holder = module
		}
	}
	if holder.Module == "" || required.IsInternal(path) && !holder.InFolder() {
		return false, err
	}
	if _, there := holder.FolderOf(path); there || holder.Dir == "" {
		return true, nil
	}
	return false, fmt.Errorf("%s has no such package; if it is a module of its own, first say %%require %s",
		holder.Module, path)
}

func (s *Session) listRequirements(ctx context.Context, _ string) error {
	if s.config.Linked {
		s.say("a packed script has its modules built in")
		return nil
	}
	all, err := s.required.modules(ctx)
	if err != nil {
		return err
	}
	var rows [][]string
	for _, r := range all {
		var linked []string
		for _, p := range required.Linked().Reach(s.required.Request.Packages...) {
			if p.Module == r.Module && p.Asked {
				linked = append(linked, p.Name)
			}
		}
		version := r.Version
		if r.InFolder() {
			version = "=> " + r.Dir
		}
		if s.required.Lines[r.Module] != "" || r.InFolder() || len(linked) > 0 {
			rows = append(rows, []string{r.Module, version, strings.Join(linked, " ")})
		}
	}
	if len(rows) == 0 {
		s.say("no module is required: %%require MODULE[@VERSION] or %%require MODULE => DIR adds one")
		return nil
	}
	s.out.Show(present.Table([]string{"module", "version", "packages in use"}, rows))
	return nil
}

// importable returns the folders of the modules' packages by import path, whether they are linked or not.
func (s *Session) importable() map[string]string {
	folders := map[string]string{}
	all, _ := s.required.modules(context.Background()) // an import reports the failure
	for _, r := range all {
		if r.Dir == "" {
			folders[r.Module] = ""
			continue
		}
		for _, path := range r.Packages() {
			if r.InFolder() || !required.IsInternal(path) {
				folders[path], _ = r.FolderOf(path)
			}
		}
	}
	return folders
}
