package fileio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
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

// Prepare implements connector.Source. It opens the files and starts to look for more,
// so that none is lost to a rotation while the job is being compiled.
func (f Followed) Prepare(ctx context.Context) (connector.Reading, error) {
	found, notes, err := Find(ctx, f.Pattern)
	if err != nil {
		return connector.Reading{}, err
	}
	var tails []*tail
	var whole files.Input
	for _, file := range found {
		t, err := openTail(&f.Source, file.Name, func(note string) { notes = append(notes, note) })
		if err == nil {
			tails = append(tails, t)
			_, err = t.peek(ctx)
		}
		if err != nil {
			closeTails(tails)
			return connector.Reading{}, err
		}
		whole.Files = append(whole.Files, t.input.Files...)
	}
	if f.Header != nil {
		f.Header.Learn(&whole)
	}
	in, started := &followedInput{source: &f.Source}, startFinder(&f.Source, tails)
	in.finder.Store(started)
	in.abandon = runtime.AddCleanup(in, (*finder).stop, started)
	return connector.Reading{Input: in, Notes: notes, InSession: true}, nil
}

type followedInput struct {
	source *Source
	finder atomic.Pointer[finder] // for the first reader
	// abandon stops that finder, if the job never gets as far as a reader.
	abandon runtime.Cleanup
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
	found := in.finder.Swap(nil)
	if found == nil {
		found = startFinder(in.source, nil)
	} else {
		in.abandon.Stop()
	}
	return &follower{finder: found, replica: r.(liveReplica)}, nil
}

const (
	pollEvery = 25 * time.Millisecond
	// lingering is how long a file may be both idle and without its name before it is closed.
	// Its writer may not have noticed yet.
	lingering = time.Minute
)

// A follower goes through its files in passes, and reads each as far as it went when the pass began.
type follower struct {
	finder  *finder
	replica liveReplica
	tails   []*tail // the oldest first

	pass   []*tail // those that are left in this one
	isLast bool
	idle   bool             // this pass has found nothing so far
	rows   connector.Reader // of the latest stretch, unless that is done
}

func (f *follower) Read(rows any) (int, error) {
	if len(f.pass) > 0 && !f.isLast {
		f.finder.look(false) // a busy log may be rotated more often than the finder looks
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
	if err := f.adopt(); err != nil {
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

// adopt takes over the files that have come to match the pattern.
func (f *follower) adopt() error {
	f.finder.look(f.isLast)
	opened, matching, err := f.finder.take()
	for _, t := range opened {
		isKnown := slices.ContainsFunc(f.tails, func(known *tail) bool { return os.SameFile(known.identity, t.identity) })
		if isKnown {
			t.file.Close()
		} else {
			f.add(t)
		}
	}
	for _, t := range f.tails {
		t.matches = matching.has(t.name, t.identity)
	}
	return err
}

func (f *follower) add(t *tail) {
	for _, earlier := range f.tails {
		if earlier.name == t.name && earlier.successor == nil {
			earlier.successor = t
		}
	}
	t.note = f.replica.Note
	f.tails = append(f.tails, t)
}

func (f *follower) Close() error {
	if f.rows != nil {
		f.rows.Close()
	}
	f.finder.stop()
	closeTails(f.tails)
	return nil
}

func closeTails(tails []*tail) {
	for _, t := range tails {
		t.file.Close()
	}
}
