package engine_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/renoir-go/renoir/cluster"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/common/tempdir"
	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp"
)

// A configuration is a way to run jobs. All must give the same results.
type configuration struct {
	name string
	interp.Config
	// pipelines is the number of random ones that it runs.
	pipelines int
}

var configurations = []configuration{
	{"interpret", interp.Config{Mode: engine.Interpret, Cores: 3}, 120},
	{"native", interp.Config{Mode: engine.Native, Cores: 3}, 4},
	{"peers-interpret", interp.Config{Mode: engine.Interpret, Cores: 1, Cluster: cluster.Config{LocalPeers: 2}}, 15},
	{"peers", interp.Config{Mode: engine.Native, Cores: 1, Cluster: cluster.Config{LocalPeers: 2}}, 4},
}

func TestMain(m *testing.M) {
	interp.RunChildRole()
	_ = os.Setenv("TZ", "UTC") // the zone of the kept fixture
	cache, err := os.MkdirTemp("", "renoir-test-cache-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	if os.Getenv(gotool.CacheVariable) == "" {
		_ = os.Setenv(gotool.CacheVariable, cache)
	}
	_ = os.Setenv("GORACE",
		"atexit_sleep_ms=0 "+os.Getenv("GORACE")) // or each job would wait a second for its peers' processes
	m.Run()
}

// A session is a real one, whose output a test reads cell by cell.
type session struct {
	view.Output
	t       testing.TB
	session *interp.Session
	stdout  *os.File
	read    int

	mu    sync.Mutex
	notes []string
	// onNote, if not nil, hears each note as it comes.
	onNote func(string)
}

// startSession also sees to it that the session leaves no goroutine, process or temporary file.
func startSession(t testing.TB, config interp.Config) *session {
	t.Helper()
	if _, err := gotool.Path(); err != nil && config.Mode == engine.Native {
		t.Skip(err)
	}
	temporary := t.TempDir()
	t.Setenv(tempdir.Variable, temporary)
	stdout, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	if err != nil {
		t.Fatal(err)
	}
	before, realStdout := goleak.IgnoreCurrent(), os.Stdout
	os.Stdout = stdout
	s := &session{Output: view.Writers(stdout, os.Stderr), t: t, stdout: stdout}
	t.Cleanup(func() {
		os.Stdout = realStdout
		if s.session != nil {
			if err := s.session.Close(); err != nil {
				t.Error(err)
			}
		}
		stdout.Close()
		goleak.VerifyNone(t, before)
		if left, _ := os.ReadDir(temporary); len(left) > 0 {
			t.Errorf("temporary files are left: %v", left)
		}
		if left := children(); len(left) > 0 {
			t.Errorf("processes are left: %v", left)
		}
	})
	s.session, err = interp.New(config, s)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// children lists the ids of this process's children, where the system tells.
func children() (ids []string) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", os.Getpid()))
	for _, list := range lists {
		text, _ := os.ReadFile(list)
		ids = append(ids, strings.Fields(string(text))...)
	}
	return ids
}

func (s *session) Note(message string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notes = append(s.notes, message)
	if s.onNote != nil {
		s.onNote(message)
	}
}

// An outcome is all that a cell has given.
type outcome struct {
	output string
	notes  []string
	err    error
}

func (s *session) runCell(ctx context.Context, cell interp.Cell) outcome {
	o := outcome{err: s.session.Run(ctx, cell)}
	all, err := os.ReadFile(s.stdout.Name())
	if err != nil {
		s.t.Fatal(err)
	}
	o.output, s.read = strings.TrimRight(string(all[s.read:]), "\n"), len(all)
	s.mu.Lock()
	defer s.mu.Unlock()
	o.notes, s.notes = s.notes, nil
	return o
}

func (s *session) try(text string) outcome {
	return s.runCell(s.t.Context(), interp.Cell{File: "cell", Line: 1, Text: text})
}

// run ends the test if the cell fails.
func (s *session) run(text string) outcome {
	s.t.Helper()
	o := s.try(text)
	if o.err != nil {
		s.t.Fatalf("%v\nin the cell\n%s", o.err, text)
	}
	return o
}
