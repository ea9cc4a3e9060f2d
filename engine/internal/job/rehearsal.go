package job

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/renoir-go/renoir/engine/internal/build"
	"github.com/renoir-go/renoir/internal/gotool"
)

// Programs ties a runner to a packed script, or to one that is being packed.
type Programs struct {
	// Rehearsal, if set, is a folder that gets the program of every job that has one.
	Rehearsal string
	// Packed, if set, holds what a rehearsal has left there.
	Packed fs.FS
}

// rehearse builds and keeps the job's program, whatever the mode: with other arguments the job may be a large one.
func (j *Job) rehearse() error {
	folder := j.runner.programs.Rehearsal
	if folder == "" || j.runner.code == nil || !j.plan.Schedule.Compilable() && !j.mustCompile() {
		return nil
	}
	executables, err := j.buildAll()
	switch {
	case j.ctx.Err() != nil:
		return ErrInterrupted
	case errors.Is(err, gotool.ErrMissing):
		return fmt.Errorf("packing needs a Go toolchain to compile this job, but %w", err)
	case err != nil:
		j.audience.note(fmt.Sprintf("the packed script will interpret this job, "+
			"because it cannot be compiled: %v", err))
	}
	for _, exe := range executables {
		if len(exe.Unlinked) > 0 {
			return errors.New("this job cannot be packed, because Go's module cache lacks a module that it needs; " +
				"run `go mod download` in Renoir's source folder")
		}
		if err := exe.CopyTo(folder); err != nil {
			return fmt.Errorf("this job's program cannot be kept: %w", err)
		}
	}
	return nil
}

// buildAll returns the job's program for each of its platforms.
func (j *Job) buildAll() (executables []build.Executable, err error) {
	if err := j.plan.Pack(); err != nil {
		return nil, err
	}
	program := j.plan.program.ForAnyFiles()
	b := j.startBuildOf(program)
	defer b.cancel()
	if err := j.await(b); err != nil {
		return nil, err
	}
	for _, platform := range j.platforms() {
		exe, err := j.runner.builder.Build(j.ctx, program, platform)
		if len(exe.Unlinked) > 0 { // the job itself may not need those
			exe, err = j.runner.builder.Build(j.ctx, j.plan.program, platform)
		}
		if err != nil {
			return nil, err
		}
		executables = append(executables, exe)
	}
	return executables, nil
}

// Rehearse builds and keeps the call's program.
func (c *Call) Rehearse(ctx context.Context) error {
	if err := c.Build(ctx); err != nil {
		return err
	}
	exe, _, err := c.runner.builder.Find(c.plan.program, build.Here)
	if err != nil {
		return err
	}
	return exe.CopyTo(c.runner.programs.Rehearsal)
}

// wasNotPacked reports whether an obstacle to compiling is that of a job which a packed script has no program for.
func (j *Job) wasNotPacked(obstacle error) bool {
	return j.runner.programs.Packed != nil && errors.Is(obstacle, gotool.ErrMissing)
}

func (j *Job) noteNotPacked(obstacle error) {
	j.audience.note(fmt.Sprintf("this job is interpreted, which is slow, "+
		"because the rehearsal never reached it and %v; "+
		"pack the script again, with arguments that lead to it", obstacle))
}
