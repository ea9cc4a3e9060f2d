package build

import (
	"time"

	"github.com/renoir-go/renoir/engine/internal/schedule"
)

// Auto mode finds out how long a job takes by trying it.
//
// The job starts interpreted, on trial: what it prints is held back, and the
// operators that have effects stay behind a shut gate. So it can be abandoned
// without a trace. If it is still running after a moment and its program has
// been built before, it starts again compiled. Otherwise, after a longer moment, a
// build starts and races it. A race slows both, so there is none if the outcome is
// plain: no build starts for a trial that is about to end, and a trial that cannot win
// pauses. It does not stop, since the build may be a long one, if Go's own cache is cold.
//
// If instead the trial runs out of work that it may do, the gate decides: open it
// and stay interpreted for good, or start again compiled. Only that choice is a
// guess, made from what lies behind the gate.
const (
	// LookUpAfter is about what it costs to start a job process.
	LookUpAfter = 4 * time.Millisecond
	// StartAfter is small beside a build, and beyond what feels instant.
	StartAfter = 50 * time.Millisecond
	// InterpreterStart is about what it costs another host to load a bundle.
	InterpreterStart = 150 * time.Millisecond
	// ManyElements would keep a trial busy for much longer than LookUpAfter.
	ManyElements = 50_000
	// Long is more than a build takes once the go command has cached what all jobs share.
	Long = 2 * time.Second

	// interpretedCall is the time of a small closure.
	interpretedCall = 2 * time.Microsecond
	// buildTime is that of a small job.
	buildTime = 300 * time.Millisecond
)

// An Outlook says how a trial would fare against a build.
type Outlook struct {
	Elapsed time.Duration
	// Read is a fraction of the sources, and Done one of the whole job, if its loop
	// runs every round that it may. Neither is positive if it is unknown.
	Read, Done float64
}

// isLong reports whether the rest of some work will outlast a build, at the pace so far.
func (o Outlook) isLong(fraction float64) bool {
	return fraction > 0 && float64(o.Elapsed)*(1-fraction) >= float64(buildTime)*fraction
}

// Promising reports whether the trial should end before a build would.
// One that goes on when it seems done has work that the outlook knows nothing of.
func (o Outlook) Promising() bool {
	return o.Done > 0 && o.Done < 1 && !o.isLong(o.Done) && o.Elapsed < 2*buildTime
}

// Hopeless reports whether the trial will lose, and so should leave the cores to the compiler.
// Rounds do not count, since a loop may stop after any.
func (o Outlook) Hopeless() bool { return o.Elapsed > buildTime || o.isLong(o.Read) }

// A Gain says what it is worth to have some work compiled.
type Gain int

// The gains.
const (
	NoGain Gain = iota
	WorthAProcess
	WorthABuild
)

// GainBehindGate guesses at the work that a trial could not try, given how long it took to reach the gate.
func GainBehindGate(untried schedule.Untried, elapsed time.Duration) Gain {
	guess := untried.Calls*float64(interpretedCall) + (untried.Rounds-1)*float64(elapsed)
	switch {
	case untried.Loops || untried.Endless || guess > float64(buildTime):
		return WorthABuild
	case guess >= float64(LookUpAfter):
		return WorthAProcess
	}
	return NoGain
}
