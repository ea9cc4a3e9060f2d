//go:build unix

package engine_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/interp"
)

const sortingJob = "rows.SortedBy(func(a, b Row) int { return a.N - b.N }).Count()"

// expectNoSpillFile also looks among the open files, where the system lists those: a spill file has no name.
func expectNoSpillFile(t *testing.T) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("RENOIR_TMPDIR"), "*"))
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, descriptor := range descriptors {
		path, _ := os.Readlink(descriptor)
		paths = append(paths, path)
	}
	for _, path := range paths {
		if strings.Contains(path, "renoir-spill") {
			t.Errorf("%s is left", path)
		}
	}
}

// A limit on the size of files makes a write fail halfway, as a full disk does.
func TestAFullDiskFailsTheJobAndLeavesNoFile(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2, Memory: 16 << 20})
	s.run(largeJobs)
	var usual syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	tight := usual
	tight.Cur = 4 << 20
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &tight); err != nil {
		t.Skip(err)
	}
	failure := s.try(sortingJob).err
	if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	for _, part := range []string{"SortedBy", "cannot be kept on disk", "RENOIR_TMPDIR", syscall.EFBIG.Error()} {
		if failure == nil || !strings.Contains(failure.Error(), part) {
			t.Errorf("the failure does not say %q: %v", part, failure)
		}
	}
	expectNoSpillFile(t)
	if got := s.run(sortingJob); got.output != "3000" {
		t.Errorf("with room on the disk, the job gives %+v", got)
	}
}

func TestAnInterruptInMidSpillLeavesNoFile(t *testing.T) {
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2, Memory: 16 << 20})
	s.run(largeJobs)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s.onNote = func(note string) {
		if strings.Contains(note, "spills to disk") {
			interrupt()
		}
	}
	// The last element never comes, so the job cannot end first.
	const stuck = "rows = rows.Filter(func(r Row) bool { if r.N == count-7 { time.Sleep(time.Hour) }; return true })\n"
	got := s.runCell(ctx, interp.Cell{File: "cell", Line: 1, Text: stuck + sortingJob})
	if got.err == nil || !strings.Contains(got.err.Error(), "interrupted") {
		t.Errorf("the job gives %+v", got)
	}
	expectNoSpillFile(t)
}
