package fileio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/bucket"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// Followed is a Source that goes on as its files grow or are rotated, and takes in those that come to match
// its pattern. It has one replica, in the session.
//
// A file is held open and known by its identity, so a new name makes no difference, and a new file under
// the old name is read from its start. The formats see only whole records, as small files in memory.
type Followed struct{ Source }

// Check is Source's.
func (f Followed) Check() error {
	if bucket.IsAddress(f.Pattern) {
		return fmt.Errorf("cannot Follow %s: only local files grow", bucket.Shown(f.Pattern))
	}
	return f.Source.Check()
}

// Describe implements connector.Source.
func (f Followed) Describe() connector.Description {
	description := f.Source.Describe()
	description.Endless = true
	return description
}

// Prepare implements connector.Source. It opens the files, so that none is lost to a rotation
// while the job is being compiled. If no replica takes them over, the collector closes them.
func (f Followed) Prepare(ctx context.Context) (connector.Reading, error) {
	found, notes, err := Find(ctx, f.Pattern)
	if err != nil {
		return connector.Reading{}, err
	}
	in, whole := &followedInput{source: f.Source}, files.Input{}
	for _, file := range found {
		t, err := openTail(&f.Source, file.Name, func(note string) { notes = append(notes, note) })
		if err == nil {
			in.tails = append(in.tails, t)
			_, err = t.peek(ctx)
		}
		if err != nil {
			closeTails(in.tails)
			return connector.Reading{}, err
		}
		whole.Files = append(whole.Files, t.input.Files...)
	}
	if f.Header != nil {
		f.Header.Learn(&whole)
	}
	return connector.Reading{Input: in, Notes: notes, InSession: true}, nil
}

type followedInput struct {
	source Source

	mu    sync.Mutex
	tails []*tail // for the first reader
}

// A liveReplica is what the engine's replicas offer a source that watches for the job's Stop itself.
type liveReplica interface {
	files.Replica
	Note(message string)
	Draining() <-chan struct{}
}

// Drains tells the engine that a reader ends by itself, when it has read all that was written before the job's Stop.
func (in *followedInput) Drains() {}

func (in *followedInput) Open(r connector.Replica) (connector.Reader, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	f := &follower{source: &in.source, replica: r.(liveReplica), tails: in.tails}
	in.tails = nil
	for _, t := range f.tails {
		t.note = f.replica.Note
	}
	return f, nil
}

const (
	pollEvery = 25 * time.Millisecond
	// lingering is how long a file may be both idle and without its name before it is closed.
	// Its writer may not have noticed yet.
	lingering = time.Minute
)

// A follower goes through its files in passes, and reads each as far as it went when the pass began.
type follower struct {
	source  *Source
	replica liveReplica
	tails   []*tail // the oldest first

	pass     []*tail // those that are left in this one
	isLast   bool
	idle     bool // this pass has found nothing so far
	nextLook time.Time
	rows     connector.Reader // of the latest stretch, unless that is done
}

func (f *follower) Read(rows any) (int, error) {
	// A pass may take long, and a file that comes and goes meanwhile must be opened while it has its name.
	if len(f.pass) > 0 && !f.isLast {
		if err := f.lookIfDue(); err != nil {
			return 0, err
		}
	}
	switch {
	case f.rows != nil:
		n, err := f.rows.Read(rows)
		if errors.Is(err, io.EOF) {
			err, f.rows = f.rows.Close(), nil
		}
		return n, err
	case len(f.pass) > 0:
		return 0, f.nextStretch()
	case f.isLast:
		for _, t := range f.tails {
			t.noteUnfinished()
		}
		return 0, io.EOF
	}
	return 0, f.nextPass()
}

func (f *follower) nextStretch() error {
	s, err := f.pass[0].take(f.replica.Context())
	if err != nil {
		return err
	}
	if s == nil {
		f.pass = f.pass[1:]
		return nil
	}
	f.idle = false
	f.rows, err = s.open(f.replica)
	return err
}

func (f *follower) nextPass() error {
	if f.idle {
		time.Sleep(pollEvery)
	}
	select {
	case <-f.replica.Draining():
		f.isLast = true
	default:
	}
	f.tails = slices.DeleteFunc(f.tails, (*tail).closeIfSpent)
	if err := f.lookIfDue(); err != nil {
		return err
	}
	// A file is measured after its successor, so that all of it is read first if that has any rows.
	for _, t := range slices.Backward(f.tails) {
		if err := t.measure(); err != nil {
			return err
		}
	}
	f.pass, f.idle = slices.Clone(f.tails), true
	return nil
}

// lookIfDue spends at most a tenth of the time on searching folders.
func (f *follower) lookIfDue() error {
	start := time.Now()
	if !f.isLast && start.Before(f.nextLook) {
		return nil
	}
	names, searched := matching(f.replica.Context(), f.source.Pattern)
	err := f.look(names)
	if searched {
		f.nextLook = start.Add(10 * time.Since(start))
	}
	return err
}

// look takes the names that match the pattern now.
func (f *follower) look(names []string) error {
	for _, t := range f.tails {
		t.matches = false
	}
	for _, name := range names {
		info, err := os.Stat(name)
		if err != nil || !info.Mode().IsRegular() || f.claim(info) {
			continue
		}
		t, err := openTail(f.source, name, f.replica.Note)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case f.claim(t.identity): // it has been renamed in between
			t.file.Close()
		default:
			f.add(t)
		}
	}
	return nil
}

// claim reports whether a file that matches is being read already.
func (f *follower) claim(info fs.FileInfo) bool {
	i := slices.IndexFunc(f.tails, func(t *tail) bool { return os.SameFile(t.identity, info) })
	if i >= 0 {
		f.tails[i].matches = true
	}
	return i >= 0
}

func (f *follower) add(t *tail) {
	for _, earlier := range f.tails {
		if earlier.name == t.name && earlier.successor == nil {
			earlier.successor = t
		}
	}
	f.tails = append(f.tails, t)
}

// matching is Find for a tree that is changing. What it misses for a fault, the next search finds.
func matching(ctx context.Context, pattern string) (names []string, searched bool) {
	path, s := files.ExpandHome(pattern), search{ctx: ctx}
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		s.folders = []string{path}
	case err == nil || !isGlob(path):
		return []string{path}, false
	default:
		_ = s.glob(path)
	}
	if len(s.names) == 0 {
		for _, folder := range s.folders {
			_ = s.gather(folder, nil)
		}
	}
	slices.Sort(s.names)
	return s.names, true
}

func (f *follower) Close() error {
	if f.rows != nil {
		f.rows.Close()
	}
	closeTails(f.tails)
	return nil
}

func closeTails(tails []*tail) {
	for _, t := range tails {
		t.file.Close()
	}
}
