package interp

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/renoir-go/renoir/cluster"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/common/tempdir"
	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/internal/scratch"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/library"
	"github.com/renoir-go/renoir/interp/internal/modules"
	"github.com/renoir-go/renoir/interp/internal/program"
)

// A move takes the session to an executable that has more packages. It passes as an error through
// the commands that are under way, and each adds what it has yet to run. Run then carries it out.
type move struct {
	savedSession
	executable string
	relink     program.Relink
	// at and failure start the message if it fails.
	at, failure string
}

func (m *move) Error() string { return "the session must move to " + m.executable }

func (m *move) note(format string, arguments ...any) {
	m.Notes = append(m.Notes, fmt.Sprintf(format, arguments...))
}

// A savedSession is what the next process starts from.
type savedSession struct {
	Required requirements
	// Lines are the commands that have asked for the move, as %save writes them.
	Lines []string
	Notes []string
	// Rest is what the running cell has yet to do.
	Rest []Cell

	Program *program.Saved
	Sources []*catalog.Source
	Mode    engine.Mode
	Cores   int
	Memory  engine.Size
	Cluster cluster.Config
	Folder  string
	Env     []string
	Library *engine.LibrarySettings

	FailedInBackground bool
}

// leaveFor adds cells that are to run after the move, if err is one.
func leaveFor(err error, cells ...Cell) {
	if m, ok := errors.AsType[*move](err); ok {
		m.Rest = append(m.Rest, cells...)
	}
}

// prepareMove builds the executable for some requirements. It returns nil if this process has the same code.
func (s *Session) prepareMove(
	ctx context.Context, next requirements, progress *buildProgress, cause string,
) (*move, error) {
	if s.config.HandOver == nil {
		return nil, errNoSupervisor
	}
	built, err := modules.Executable(ctx, next.Request, progress.show)
	if err != nil {
		return nil, err
	}
	m := &move{savedSession: savedSession{Required: next}, executable: built.Path, relink: program.Relink{Cause: cause}}
	linked := required.Linked().Packages
	for path, p := range linked {
		if built.Digests[path] != p.Digest {
			m.relink.Changed = append(m.relink.Changed, path)
		}
	}
	if len(m.relink.Changed) == 0 && slices.Equal(next.Request.Packages, s.required.Request.Packages) {
		return nil, nil
	}
	if progress.live != nil {
		m.note("linked %s in %.1f s", progress.subject, time.Since(progress.started).Seconds())
	}
	around, _ := modules.Around(ctx, next.Request.Home) // the build has read the same files
	for _, r := range around {
		selected := built.Versions[r.Module]
		isNews := selected != "" && selected != r.Version && next.Lines[r.Module] == ""
		if isNews && !isLinked(r.Module) {
			m.note("this session has %s %s, not go.mod's %s, since Renoir or another module needs that",
				r.Module, selected, r.Version)
		}
	}
	return m, nil
}

// carryOut returns only if the session must stay.
func (s *Session) carryOut(ctx context.Context, m *move) error {
	folder := scratch.Folder{Prefix: "renoir-move-"}
	defer folder.Close()
	name, err := s.saveForMove(m, &folder)
	if err == nil {
		err = s.config.HandOver(m.executable, name)
	}
	if ctx.Err() != nil || errors.Is(err, ErrInterrupted) {
		return ErrInterrupted
	}
	return fmt.Errorf("%s:1: %s: %w", m.at, m.failure, err)
}

// saveForMove returns the name of the file that it has written the session to.
func (s *Session) saveForMove(m *move, folder *scratch.Folder) (name string, err error) {
	m.relink.Cause += " at " + m.at
	m.relink.Change = changeOf(m.relink.Changed) + " at " + m.at
	m.Program, err = s.program.Save(m.relink)
	if err != nil {
		return "", err
	}
	if m.Program.Goroutines {
		m.note("the goroutines of earlier cells were stopped when %s", m.relink.Cause)
	}
	settings := library.ChangedSettings()
	if flag.Parsed() || hasFlags() {
		settings = append(settings, "the flags")
	}
	if len(settings) > 0 {
		m.note("packages start afresh when one is added, so set again: %s", strings.Join(settings, ", "))
	}
	m.Sources, m.Cluster, m.Env = s.sources, s.peers.Config(), os.Environ()
	m.Mode, m.Cores, m.Memory = s.engine.Mode(), s.engine.Cores(), s.config.Memory
	m.Library = engine.CurrentLibrarySettings()
	m.FailedInBackground = s.hasUnawaitedFailure()
	m.Folder, _ = os.Getwd() // it may be gone

	path, err := folder.Path()
	if err != nil {
		return "", err
	}
	file, err := os.CreateTemp(path, "session")
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(gob.NewEncoder(file).Encode(m.savedSession), file.Close())
}

func hasFlags() (has bool) {
	flag.VisitAll(func(*flag.Flag) { has = true })
	return has
}

// changeOf names the modules of some linked packages.
func changeOf(paths []string) string {
	var names []string
	for _, path := range paths {
		names = append(names, required.Lookup(path).Module)
	}
	slices.Sort(names)
	return "the code of " + strings.Join(slices.Compact(names), " and ") + " has changed"
}

func readSavedSession(name string) (*savedSession, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	e := new(savedSession)
	return e, gob.NewDecoder(bufio.NewReader(file)).Decode(e)
}

// restore starts a session from a savedSession. It shows nothing, since the process before it is still in charge.
func restore(config Config, out view.Output) (*Session, error) {
	e, err := readSavedSession(config.SavedSession)
	if err != nil {
		return nil, err
	}
	if err := e.Library.Apply(); err != nil {
		return nil, err
	}
	peerCores := config.Cores
	config.Mode, config.Cores, config.Memory = e.Mode, e.Cores, e.Memory
	peers, err := cluster.Connect(context.Background(), e.Cluster, peerCores, out.Note)
	if err != nil {
		return nil, fmt.Errorf("the peers cannot be reached again, so try after %%leave: %w", err)
	}
	s, err := open(config, out, peers)
	if err != nil {
		return nil, err
	}
	ownScratch := os.Getenv(tempdir.Variable)
	os.Clearenv()
	for _, entry := range append(e.Env, tempdir.Variable+"="+ownScratch) {
		key, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(key, value) // Windows lists some that cannot be set
	}
	_ = os.Chdir(e.Folder)

	notes, err := s.program.Restore(context.Background(), e.Program)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.Remember(e.Lines)
	s.required, s.sources = e.Required, e.Sources
	s.failedInBackground.Store(e.FailedInBackground)
	s.arrival = &savedSession{Notes: append(e.Notes, notes...), Rest: e.Rest}
	return s, nil
}

// Resume finishes the cell during which the session has come to this process.
func (s *Session) Resume(ctx context.Context) error {
	arrival := s.arrival
	s.arrival = nil
	for _, note := range arrival.Notes {
		s.out.Note(note)
	}
	s.program.NoteStale(ctx)
	return s.finish(ctx, s.runAll(ctx, arrival.Rest))
}

var errNoSupervisor = errors.New("only renoir-repl and renoir-kernel can take in more packages")
