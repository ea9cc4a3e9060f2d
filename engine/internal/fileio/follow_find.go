package fileio

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// A finder opens the files that come to match a followed pattern. It has a goroutine of its own, since a file must
// be opened while it has its name, even if the job is still being compiled or is busy with earlier rows.
type finder struct {
	source *Source
	ctx    context.Context
	cancel context.CancelFunc

	mu       sync.Mutex
	opened   []*tail // and not yet taken, the oldest first
	matching listing // at the latest look
	err      error
	nextLook time.Time
}

// startFinder takes over the files that are open already.
func startFinder(source *Source, opened []*tail) *finder {
	f := &finder{source: source, opened: opened, matching: listing{}}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	for _, t := range opened {
		f.matching[t.name] = t.identity
	}
	go func() {
		for f.ctx.Err() == nil {
			time.Sleep(pollEvery)
			f.look(false)
		}
	}()
	return f
}

// look spends at most a tenth of the time on searching folders, unless it is urgent.
func (f *finder) look(urgent bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	start := time.Now()
	if f.err != nil || f.ctx.Err() != nil || !urgent && start.Before(f.nextLook) {
		return
	}
	names, searched := matching(f.ctx, f.source.Pattern)
	f.err = f.openNew(names)
	if searched {
		f.nextLook = start.Add(10 * time.Since(start))
	}
}

func (f *finder) openNew(names []string) error {
	earlier := f.matching
	f.matching = make(listing, len(names))
	for _, name := range names {
		info, err := os.Stat(name)
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		if earlier.has(name, info) {
			f.matching[name] = info
			continue
		}
		t, err := openTail(f.source, name, nil)
		switch {
		case err == nil:
			f.opened, f.matching[name] = append(f.opened, t), t.identity
		case !errors.Is(err, fs.ErrNotExist):
			return err
		}
	}
	return nil
}

// A listing has files by their names.
type listing map[string]fs.FileInfo

// has finds a file under any name. It tries the likely one first, since a folder may have thousands.
func (l listing) has(likelyName string, file fs.FileInfo) bool {
	if os.SameFile(l[likelyName], file) {
		return true
	}
	for _, other := range l {
		if os.SameFile(other, file) {
			return true
		}
	}
	return false
}

// take hands over the files that have been opened, of which the caller may have some under other names.
func (f *finder) take() (opened []*tail, matching listing, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	opened, f.opened = f.opened, nil
	return opened, f.matching, f.err
}

func (f *finder) stop() {
	f.cancel()
	opened, _, _ := f.take()
	closeTails(opened)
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
