package job

import (
	"fmt"
	"os"
	"reflect"
	"time"

	"github.com/renoir-go/renoir/engine/internal/plan"
)

// An Observer hears what jobs have to say. Jobs may run at the same time, but
// each makes its calls one at a time, and waits for them.
type Observer interface {
	// Note passes on one line of advice, without its line end.
	Note(message string)
	// Print passes on whole lines that closures have printed, on a peer or, if
	// that is empty, on the session's machine.
	Print(peer string, lines []byte)
	// Job announces a job. The result may be nil.
	Job() JobObserver
	// Background announces a job that goes on after its cell, and is called in that cell.
	Background(number int) BackgroundObserver
}

// A BackgroundObserver takes the Observer's place for one job in the background, and for the loops that this needs.
type BackgroundObserver interface {
	Observer
	// Status says in a line how far the job has got, or is empty.
	Status() string
	// End is called last. The outcome is "finished", "stopped" or "failed".
	End(outcome string, err error)
}

// A JobObserver follows one job from its start to its end. A job that starts
// again, compiled or on other hosts, is the same job and repeats no round.
type JobObserver interface {
	// Progress is called some ten times a second, once the job has run that long.
	Progress(Progress)
	Round(Round)
	// End is called last, with the job's failure if it has one.
	End(err error)
}

// Progress says how far a job's sources have got.
type Progress struct {
	// Elements counts what the sources have emitted.
	Elements int64
	// Late counts those that have come too late for a window, Reorder or IntervalJoin.
	Late int64
	// Fraction runs from 0 to 1. It is negative if a source does not know its size.
	Fraction float64
	// Compiling says that the job's program is being built.
	Compiling bool
	// Hosts counts the machines that run the job. If there are several, Slowest
	// names the one that is furthest behind with its sources, where that is known.
	Hosts   int
	Slowest string
}

// A Round is one finished round of an outermost loop.
type Round struct {
	// Loop tells a job's loops apart.
	Loop int
	// Number runs from 1 to at most Max.
	Number, Max int
	Took        time.Duration
	// State is a copy of the state after the round, for observers to keep but not to change.
	State reflect.Value
	// Bytes is about the memory that State takes.
	Bytes int
	// Stop is "condition" or "max" in the loop's last round, and otherwise empty.
	Stop    string
	Metrics []plan.Measure
}

// Stats describes a job that has ended.
type Stats struct {
	// Mode is how the job ran in the end: Interpret or Native.
	Mode Mode
	// Took is the whole job's time, of which Build went to the compiler.
	Took, Build time.Duration
	Blocks      []BlockStats
}

// BlockStats describes one of a job's blocks.
type BlockStats struct {
	Operators []string
	// Unread says what its source left out, as in "7 of 9 fields".
	Unread   string
	Replicas []ReplicaStats
}

// ReplicaStats describes one of a block's replicas.
type ReplicaStats struct {
	Host string
	// In counts the elements that it received or, as a source, made; Out those that it sent on.
	In, Out int64
	// Busy is the time for which it did not wait for other replicas.
	Busy time.Duration
}

// console is the observer of an engine that was given none.
type console struct{}

func (console) Note(message string)                 { fmt.Fprintln(os.Stderr, "note:", message) }
func (console) Print(_ string, lines []byte)        { _, _ = os.Stdout.Write(lines) }
func (c console) Background(int) BackgroundObserver { return c }
func (console) Status() string                      { return "" }
func (console) End(string, error)                   {}
func (console) Job() JobObserver                    { return nil }
