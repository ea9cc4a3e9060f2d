package interp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/renoir-go/renoir/display/present"
	"github.com/renoir-go/renoir/engine"
)

// A command is a line that starts with %.
type command struct {
	name string
	// usage names the argument, in brackets if it may be left out.
	usage   string
	summary string
	run     func(s *Session, ctx context.Context, argument string) error
}

func commands() []command {
	return []command{
		{"%help", "[NAME]", "list these commands, or do as %doc NAME", (*Session).help},
		{"%doc", "[NAME]", "show the signature and an example of any name", (*Session).showDoc},
		{"%vars", "", "list what the cells have declared", (*Session).listNames},
		{"%stale", "", "list the results that edits have left out of date", (*Session).listStale},
		{"%rerun", "", "run again the statements that made what is stale", (*Session).rerun},
		{"%time", "[CODE]", "time the code that follows, or else the last cell", nil},
		{"%stats", "", "show the last job's elements and time, per block and replica", (*Session).showStats},
		{"%jobs", "", "list the jobs that renoir.Start has started", (*Session).listJobs},
		{"%mode", "[auto|interpret|native]", "show or choose how jobs run", (*Session).chooseMode},
		{"%cores", "[N]", "show or choose how many local cores jobs use", (*Session).chooseCores},
		{"%memory", "[SIZE]", "show or choose the memory budget, such as 4GB", (*Session).chooseMemory},
		{"%schema", "FILE [ENCODING]", "show a file's first rows, and a struct to read them into",
			(*Session).showSchema},
		{"%load", "FILE", "run a file of cells", (*Session).load},
		{"%save", "FILE", "write what has run, for %load or to run as a script", (*Session).save},
		{"%require", "[MODULE]", "add a Go module for cells to import, or list them", (*Session).listRequirements},
		{"%sh", "COMMAND", "run a shell command", (*Session).shell},
		{"%reset", "", "forget all that the cells have declared", (*Session).reset},
		{"%join", "ADDR", "join the cluster that a peer belongs to", (*Session).join},
		{"%peers", "", "list the cluster's peers", (*Session).listPeers},
		{"%leave", "", "leave the cluster", (*Session).leave},
	}
}

func (s *Session) runCommand(ctx context.Context, p part) error {
	name, argument := p.command()
	err := s.dispatch(ctx, name, argument)
	if err == nil {
		chooses := argument != "" && (name == "%mode" || name == "%cores" || name == "%memory")
		if chooses || name == "%rerun" || name == "%sh" {
			s.program.Journal().AddText(strings.TrimSpace(p.Text))
		}
		return nil
	}
	return placeFailure(ctx, p, err)
}

// placeFailure gives the failure of a part its place, unless it has one.
func placeFailure(ctx context.Context, p part, err error) error {
	if placed, ok := errors.AsType[placedError](err); ok {
		return placed.error
	}
	if m, ok := errors.AsType[*move](err); ok {
		m.at = fmt.Sprintf("%s:%d", p.File, p.Line)
		return m
	}
	if ctx.Err() != nil {
		return ErrInterrupted
	}
	return fmt.Errorf("%s:%d:1: %w", p.File, p.Line, err)
}

func (s *Session) dispatch(ctx context.Context, name, argument string) error {
	all := commands()
	i := slices.IndexFunc(all, func(c command) bool { return c.name == name })
	if i < 0 {
		if hint := s.assistant().Suggest(name, 0); hint != "" {
			return fmt.Errorf("there is no command %s%s", name, hint)
		}
		return fmt.Errorf("there is no command %s: %%help lists them", name)
	}
	c := all[i]
	if argument != "" && c.usage == "" || argument == "" && c.usage != "" && c.usage[0] != '[' {
		return fmt.Errorf("usage: %s", strings.TrimSpace(c.name+" "+c.usage))
	}
	if unquoted, err := strconv.Unquote(argument); err == nil && name != "%sh" {
		argument = unquoted
	}
	if s.onlyChecks() {
		return s.checkCommand(ctx, c, argument)
	}
	return c.run(s, ctx, argument)
}

func (s *Session) say(format string, arguments ...any) {
	s.out.Show(present.Prose(fmt.Sprintf(format, arguments...)))
}

func (s *Session) help(ctx context.Context, name string) error {
	if name != "" {
		return s.showDoc(ctx, name)
	}
	var text strings.Builder
	text.WriteString("A cell is Go: imports, declarations and statements, in any order.\n" +
		"Its last expression is shown. ")
	text.WriteString("Packages renoir, display and the standard\nlibrary need no import. Try: renoir.Range(0, 10)\n\n")
	shorter := strings.NewReplacer("auto|interpret|native", "MODE", " [ENCODING]", "")
	for _, c := range commands() {
		fmt.Fprintf(&text, "%-17s  %s\n", shorter.Replace(c.name+" "+c.usage), c.summary)
	}
	s.say("%s", strings.TrimSpace(text.String()))
	return nil
}

func (s *Session) showDoc(_ context.Context, name string) error {
	text, err := s.doc(name)
	if err == nil {
		s.say("%s", text)
	}
	return err
}

// timed runs the rest of the command's line and of its cell.
func (s *Session) timed(ctx context.Context, code string, line part, rest []part) (err error) {
	if code != "" { // blanks keep the columns
		blanked := strings.Repeat(" ", len("%time")) + line.Text[len("%time"):]
		line.Text = blanked
		if len(rest) > 0 && !rest[0].isCommand {
			line.Text, rest = blanked+rest[0].Text, rest[1:]
		}
		rest = append(splitCommands(line.Cell), rest...)
	}
	if s.onlyChecks() {
		return s.runAll(ctx, cellsOf(rest))
	}
	if len(rest) == 0 {
		s.say("the last cell took %v", rounded(s.lastTook))
		return nil
	}
	started := time.Now()
	err = s.runAll(ctx, cellsOf(rest))
	s.out.Note(fmt.Sprint("took ", rounded(time.Since(started))))
	return err
}

// rounded keeps three or four digits.
func rounded(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for d >= 1000*unit && unit < time.Second {
		unit *= 10
	}
	return d.Round(unit)
}

func (s *Session) showStats(context.Context, string) error {
	stats := s.engine.LastStats()
	if stats == nil {
		return errors.New("no job has run yet")
	}
	s.out.Show(present.Stats(stats))
	return nil
}

func (s *Session) chooseMode(_ context.Context, name string) error {
	if name == "" {
		s.say("%v", s.engine.Mode())
		return nil
	}
	var mode engine.Mode
	if err := mode.Set(name); err != nil {
		return err
	}
	return s.engine.SetMode(mode)
}

func (s *Session) chooseCores(_ context.Context, number string) error {
	if number == "" {
		s.say("%d", s.engine.Cores())
		return nil
	}
	cores, err := strconv.Atoi(number)
	if err != nil {
		return fmt.Errorf("%%cores takes a whole number, or 0 for all; this is %q", number)
	}
	return s.engine.SetCores(cores)
}

func (s *Session) chooseMemory(_ context.Context, size string) error {
	if size == "" {
		s.say("%v", s.engine.Memory())
		return nil
	}
	if err := s.config.Memory.Set(size); err != nil {
		return err
	}
	s.engine.SetMemory(s.config.Memory)
	return nil
}

func (s *Session) reset(context.Context, string) error {
	mode, cores := s.engine.Mode(), s.engine.Cores()
	s.program.Close()
	err := s.engine.Close()
	s.failedInBackground.Store(s.hasUnawaitedFailure())
	s.program.Catalog().Release()
	err = errors.Join(err, s.start(mode, cores))
	for _, r := range s.required.Request.Requirements { // they stay
		s.program.Journal().AddText(s.required.Lines[r.Module])
	}
	return err
}
