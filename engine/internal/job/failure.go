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
		return fmt.Errorf("the job failed%s: %s", circumstances, f.Message)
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
	return plan.ErrorAt(at, "%s%s: %s", node.Label, circumstances, f.Message)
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
