package driver

import (
	"errors"
	"fmt"
	"time"

	"github.com/renoir-go/renoir/engine/internal/build"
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
	// lookUpAfter is about what it costs to start a job process.
	lookUpAfter = 4 * time.Millisecond
	// buildAfter is small beside a build, and beyond what feels instant.
	buildAfter = 50 * time.Millisecond
	// interpreterStart is about what it costs a peer to load a bundle.
	interpreterStart = 150 * time.Millisecond
	// interpretedCall is the time of a small closure.
	interpretedCall = 2 * time.Microsecond
	// buildTime is that of a small job.
	buildTime = 300 * time.Millisecond
	// manyElements would keep a trial busy for much longer than lookUpAfter.
	manyElements = 50_000
	// mostHeld bounds the bytes that a trial holds back.
	mostHeld = 16 << 20
)

type trial struct {
	job     *job
	attempt *attempt
	build   *pendingBuild // nil until one starts
	started time.Time
}

func (j *job) runAuto() error {
	t := &trial{job: j}
	defer func() {
		if t.build != nil {
			t.build.cancel()
		}
	}()
	var headStart time.Duration
	if len(j.busyPeers()) > 0 {
		// A trial costs a process on each peer, and peers have no gate: only the session's own operators can wait.
		behindGate := j.schedule.Untried().Any
		switch ready, err := t.programReady(); {
		case err != nil && behindGate:
			j.noteObstacle(err)
			return j.runInterpreted()
		case ready || behindGate:
			return t.compile()
		}
		headStart = interpreterStart
	} else if j.schedule.SourceElements() > manyElements {
		if ready, _ := t.programReady(); ready {
			return t.compile()
		}
	}
	var err error
	if t.attempt, err = j.startEverywhere(nil, true); err != nil {
		return err
	}
	t.started = time.Now().Add(headStart)
	return t.run()
}

func (t *trial) run() error {
	j, a := t.job, t.attempt
	timer := time.NewTimer(lookUpAfter)
	defer timer.Stop()
	var built <-chan struct{}
	for {
		select {
		case <-a.local.Done():
			return a.finish(nil)
		case err := <-a.failed:
			return a.finish(err)
		case <-j.ctx.Done():
			return a.finish(ErrInterrupted)
		case <-a.stalled:
			return t.decideAtGate()
		case <-built:
			if t.build.err != nil {
				return t.stay(t.build.err)
			}
			return t.restart()
		case <-timer.C:
		}

		ready, err := t.programReady()
		switch elapsed := time.Since(t.started); {
		case ready || t.build != nil && a.holding() > mostHeld:
			return t.restart()
		case t.build != nil:
			j.showBuild(t.build, a.progress())
		case elapsed < buildAfter:
			timer.Reset(buildAfter - elapsed)
			continue
		case t.outlook().promising():
			timer.Reset(buildAfter)
			continue
		case err != nil:
			return t.stay(err)
		default:
			t.build = j.startBuild()
			built = t.build.done
		}
		a.local.Pause(t.outlook().hopeless() && time.Since(t.build.started) < longBuild)
		timer.Reset(progressEvery)
	}
}

func (t *trial) outlook() outlook {
	o := outlook{elapsed: time.Since(t.started), read: t.attempt.progress().Fraction}
	switch planned := t.job.plan; planned.Running {
	case 0:
		o.done = t.attempt.leastRead()
	case 1: // the first round reads the sources
		o.done = max(t.attempt.leastRead(), float64(t.attempt.local.Rounds(0))) / float64(planned.Rounds[0].Max-planned.Rounds[0].Done)
	}
	return o
}

// programReady reports whether the job's program has been built, or else why it cannot be.
func (t *trial) programReady() (bool, error) {
	j := t.job
	if t.build != nil {
		return false, nil
	}
	if err := j.pack(); err != nil {
		return false, err
	}
	for _, platform := range j.platforms() {
		_, built, err := j.driver.builder.Find(j.packed.program, platform)
		if err == nil && !built {
			_, err = build.Toolchain()
		}
		if !built {
			return false, err
		}
	}
	return true, nil
}

func (t *trial) decideAtGate() error {
	untried := t.job.schedule.Untried()
	if !untried.Any {
		return t.stay(nil)
	}
	guess := untried.Calls*float64(interpretedCall) + (untried.Rounds-1)*float64(time.Since(t.started))
	slow := untried.Loops || untried.Endless || guess > float64(buildTime)
	if !slow && guess < float64(lookUpAfter) {
		return t.stay(nil)
	}
	ready, err := t.programReady()
	switch {
	case ready || t.build != nil:
	case !slow:
		return t.stay(nil)
	case err != nil:
		return t.stay(err)
	}
	return t.restart()
}

// stay lets the interpreted attempt run to its end. The obstacle, if there is one, is why the job is not compiled.
func (t *trial) stay(obstacle error) error {
	if t.build != nil {
		t.build.cancel()
	}
	t.job.noteObstacle(obstacle)
	t.attempt.local.Pause(false)
	t.attempt.confirm()
	return t.attempt.finish(t.attempt.wait())
}

// restart abandons the trial for the compiled program.
func (t *trial) restart() error {
	t.attempt.stop()
	return t.compile()
}

func (t *trial) compile() error {
	j := t.job
	if t.build == nil {
		t.build = j.startBuild()
	}
	if err := j.await(t.build); err != nil {
		j.noteObstacle(err)
		return j.runInterpreted()
	}
	if t.build.took > 0 {
		j.audience.note(fmt.Sprintf("compiled this job in %.1f s", t.build.took.Seconds()))
	}
	return j.runCompiled(t.build.exe)
}

func (j *job) noteObstacle(obstacle error) {
	switch {
	case obstacle == nil || j.ctx.Err() != nil:
	case !errors.Is(obstacle, build.ErrNoToolchain):
		j.audience.note(fmt.Sprintf("interpreting this job, which is slow, because it cannot be compiled: %v", obstacle))
	case j.driver.firstTime("toolchain"):
		j.audience.note(fmt.Sprintf("%v, so large jobs are interpreted, which is often 50 times slower; install Go to have them compiled", obstacle))
	}
}
