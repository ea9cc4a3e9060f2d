package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/renoir-go/renoir/engine/internal/build"
	"github.com/renoir-go/renoir/engine/internal/process"
	"github.com/renoir-go/renoir/internal/gotool"
)

// runNative compiles the job's closures, and runs them in job processes.
func (j *Job) runNative() error {
	if err := j.plan.Pack(); err != nil {
		return fmt.Errorf("this job cannot be compiled: %w; %%mode auto or %%mode interpret will run it", err)
	}
	b := j.startBuild()
	defer b.cancel()
	err := j.await(b)
	if j.wasNotPacked(err) {
		j.noteNotPacked(err)
		return j.runInterpreted()
	}
	if errors.Is(err, gotool.ErrMissing) {
		return fmt.Errorf("native mode needs a Go toolchain for a job that has not been built before, but %w", err)
	}
	if err != nil {
		return fmt.Errorf("this job cannot be compiled: %w", err)
	}
	return j.runCompiled(b.exe)
}

// A pendingBuild compiles a packed job in the background.
type pendingBuild struct {
	started time.Time
	done    chan struct{}
	stop    context.CancelFunc
	exe     build.Executable
	err     error
	took    time.Duration
}

func (j *Job) startBuild() *pendingBuild { return j.startBuildOf(j.plan.program) }

func (j *Job) startBuildOf(program build.Program) *pendingBuild {
	ctx, stop := context.WithCancel(j.ctx)
	b := &pendingBuild{started: time.Now(), done: make(chan struct{}), stop: stop}
	platforms := j.platforms()
	j.runner.stopWarming()
	go func() {
		defer close(b.done)
		for _, platform := range slices.Backward(platforms) { // this machine's last
			var built bool
			b.exe, built, b.err = j.runner.builder.Find(program, platform)
			if b.err == nil && !built {
				started := time.Now()
				b.exe, b.err = j.runner.builder.Build(ctx, program, platform)
				b.took += time.Since(started)
			}
			if b.err != nil {
				return
			}
		}
	}()
	return b
}

func (b *pendingBuild) cancel() {
	b.stop()
	<-b.done
}

func (j *Job) await(b *pendingBuild) error {
	for {
		select {
		case <-b.done:
			j.building += b.took
			return b.err
		case <-time.After(progressEvery):
			j.showBuild(b, Progress{Fraction: -1})
		}
	}
}

func (j *Job) showBuild(b *pendingBuild, p Progress) {
	p.Compiling = true
	j.audience.progress(p)
	if j.mode == Auto && time.Since(b.started) > build.Long && j.runner.builder.IsCold() {
		j.audience.note("compiling this job; a first build takes longest, until Go's cache has its packages")
	}
}

// keepInSession has the session run the sources and sinks whose packages the program lacks.
func (j *Job) keepInSession(unlinked []string) {
	for _, n := range j.plan.Nodes {
		if !slices.ContainsFunc(n.Packages, func(path string) bool { return slices.Contains(unlinked, path) }) {
			continue
		}
		n.InSession = true
		if !j.runner.missedModule.Swap(true) {
			j.audience.note(n.Label + " runs in the session, which is slower, " +
				"because Go's module cache lacks a module " +
				"that it needs; run `go mod download` in Renoir's source folder, and start a new session")
		}
	}
}

// runCompiled gives this machine's replicas to a job process.
func (j *Job) runCompiled(exe build.Executable) error {
	j.keepInSession(exe.Unlinked)
	p, err := process.Start(exec.Command(exe.Path), os.Stderr)
	if err != nil {
		return fmt.Errorf("the job process cannot start: %w", err)
	}
	l := newLink(p, func(cause error) error { return j.explainDeath(p, cause) })
	l.compiled = true
	a, err := j.startEverywhere(l, false)
	if err != nil {
		return err
	}
	return a.finish(a.wait())
}
