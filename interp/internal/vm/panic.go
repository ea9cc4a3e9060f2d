package vm

import (
	"fmt"
	"slices"

	"github.com/renoir-go/renoir/interp/internal/catalog"
)

// maxTrace bounds the places that a Panic remembers.
const maxTrace = 8

// A Panic is how a panic looks outside interpreted code: its value, and where it came from.
type Panic struct {
	Value any
	// Raised is set if a cell called panic itself.
	Raised bool
	// Trace lists distinct places in cells, innermost first.
	Trace []catalog.Position

	packagePlace string
	// fatal marks what would end a compiled program. Cells cannot recover from it.
	fatal bool
	// pending is the task that expects this panic to be recovered or reported.
	pending *Task
}

func (p *Panic) Error() string { return fmt.Sprint(p.Value) }

// Unwrap returns the value if it is an error.
func (p *Panic) Unwrap() error {
	err, _ := p.Value.(error)
	return err
}

// Where returns the innermost place in a cell, or the place that the value itself names.
func (p *Panic) Where() (file string, line, column int) {
	if placed, ok := p.Value.(interface{ Where() (string, int, int) }); ok {
		file, line, column = placed.Where()
		if file != "" {
			return file, line, column
		}
	}
	if len(p.Trace) > 0 {
		return p.Trace[0].Where()
	}
	return "", 0, 0
}

// PackagePlace returns the FILE:LINE at which a package of the user's has caused it, or "".
func (p *Panic) PackagePlace() string { return p.packagePlace }

// Fatal reports whether the panic stands for what ends a compiled program, such as os.Exit.
// Whoever recovers it should raise it again.
func (p *Panic) Fatal() bool { return p.fatal }

// passThrough adds a place to the trace.
func (p *Panic) passThrough(at catalog.Position) {
	if at.IsValid() && len(p.Trace) < maxTrace && !slices.Contains(p.Trace, at) {
		p.Trace = append(p.Trace, at)
	}
}

// markUnsettled tells the task that deferred calls are about to run. One of them may let the cell finish
// (wg.Done), and the cell should still fail with this panic.
func (p *Panic) markUnsettled(t *Task) {
	if p != nil && p.pending == nil {
		p.pending = t
		t.unsettled.Add(1)
	}
}

// settle undoes markUnsettled, once p has been recovered, replaced or reported.
func (p *Panic) settle() {
	if p != nil && p.pending != nil {
		p.pending.unsettled.Add(-1)
		p.pending = nil
	}
}

// An Exit is the value of the Panic that stands for os.Exit.
type Exit struct{ Code int }

func (e *Exit) Error() string { return fmt.Sprintf("os.Exit(%d) was called", e.Code) }

func (p *Panic) isExit() bool {
	if p == nil {
		return false
	}
	_, is := p.Value.(*Exit)
	return is
}

func exit(code int) { panic(&Panic{Value: &Exit{code}, fatal: true}) }
