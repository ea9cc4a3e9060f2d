package job

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/process"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/crash"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/required"
)

// explain words a host's failure, as in "Map panicked on the element 617 in round 3: ...".
func (j *Job) explain(f *flow.Failure, peer string) error {
	var circumstances string
	if f.Element != "" {
		circumstances += " on the element " + f.Element
	}
	if f.Key != "" {
		circumstances += " with the key " + f.Key
	}
	for i, round := range slices.Backward(f.Rounds) {
		if i == len(f.Rounds)-1 {
			circumstances += fmt.Sprintf(" in round %d", round)
		} else {
			circumstances += fmt.Sprintf(" of outer round %d", round)
		}
	}
	if peer != "" {
		circumstances += " on peer " + peer
	}
	if f.Node < 0 || f.Node >= len(j.plan.Nodes) {
		return fmt.Errorf("the job failed%s: %w", circumstances, reported{f.Message, f.Cause})
	}

	node := j.plan.Nodes[f.Node]
	at := linkage.Position{File: f.File, Line: f.Line, Column: f.Column}
	if at.Line == 0 || at.File == linkage.SourceFile { // compiled code, or a line that no cell wrote
		at = j.cellPosition(f.BundleLines, node.At)
	}
	switch {
	case f.Panic:
		circumstances = " panicked" + circumstances
	case circumstances != "":
		circumstances = " failed" + circumstances
	}
	if place := required.InFolders(f.Stack...); place != "" {
		f.Message += "\nraised at " + place
	}
	return plan.ErrorAt(at, "%s%s: %w", node.Label, circumstances, reported{f.Message, f.Cause})
}

// reported has a host's words for a failure, and what could be had of its cause. It does not wrap that, or else
// the engine would call users' Is and Unwrap methods, and might take their errors for its own.
type reported struct {
	message string
	cause   error
}

func (r reported) Error() string { return r.message }

// WithCause returns a job's outcome as users get it: wrapping the error that is behind it, if there is one.
func WithCause(outcome error) error {
	if r, ok := errors.AsType[reported](outcome); ok && r.cause != nil {
		return &caused{outcome, r.cause}
	}
	return outcome
}

type caused struct {
	error
	cause error
}

func (c *caused) Unwrap() error { return c.cause }

// Where returns the failure's place in a cell, if it has one.
func (c *caused) Where() (file string, line, column int) {
	var placed interface{ Where() (string, int, int) }
	if errors.As(c.error, &placed) {
		return placed.Where()
	}
	return "", 0, 0
}

// cellPosition returns the first of some lines of the bundle's source that comes from a cell.
func (j *Job) cellPosition(lines []int, otherwise linkage.Position) linkage.Position {
	for _, line := range lines {
		if j.plan.packed != nil {
			if at, ok := j.plan.packed.Source.Position(line); ok {
				return at
			}
		}
	}
	return otherwise
}

// explainDeath words the end of a job process that nobody had stopped.
func (j *Job) explainDeath(p *process.Process, cause error) error {
	if !errors.Is(cause, io.EOF) && !errors.Is(cause, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the connection to the job process failed: %w", cause)
	}
	why := p.Cause()
	return j.explainExit(why, p.Trace())
}

// explainExit names the place in a cell at which a job process crashed, if its report has one.
func (j *Job) explainExit(why, report string) error {
	at := j.cellPosition(crash.BundleLines(report), crash.Position(report))
	if advice := crash.Advice(why); advice != "" {
		why += ". " + advice
	}
	return plan.ErrorAt(at, "the job process %s", why)
}
