package job

import (
	"errors"
	"fmt"
	"time"

	"github.com/renoir-go/renoir/engine/internal/build"
	"github.com/renoir-go/renoir/internal/gotool"
)

// mostHeld bounds the bytes that a trial holds back.
const mostHeld = 16 << 20

// A trial is the interpreted attempt with which auto mode starts a job. build/auto.go has the policy.
type trial struct {
	job     *Job
	attempt *attempt
	build   *pendingBuild // nil until one starts
	started time.Time
}

func (j *Job) runAuto() error {
	t := &trial{job: j}
	defer func() {
		if t.build != nil {
			t.build.cancel()
		}
	}()
	var headStart time.Duration
	if j.plan.Detached || len(j.busyPeers()) > 0 {
		// Each other host must load the bundle, and has no gate: only the session's own operators can wait.
		behindGate := j.plan.Schedule.Untried().Any
		switch ready, err := t.programReady(); {
		case err != nil && behindGate:
			j.noteObstacle(err)
			return j.runInterpreted()
		case ready || behindGate, err == nil && len(j.busyPeers()) > 0 && len(j.plan.program.Required()) > 0:
			return t.compile()
		}
		headStart = build.InterpreterStart
	} else if j.plan.Schedule.SourceElements() > build.ManyElements {
		if ready, _ := t.programReady(); ready {
			return t.compile()
		}
	}
	var err error
	t.attempt, err = j.startInterpreted(true)
	if err != nil {
		return err
	}
	t.started = time.Now().Add(headStart)
	return t.run()
}

func (t *trial) run() error {
	j, a := t.job, t.attempt
	timer := time.NewTimer(build.LookUpAfter)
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
		case elapsed < build.StartAfter:
			timer.Reset(build.StartAfter - elapsed)
			continue
		case t.outlook().Promising():
			timer.Reset(build.StartAfter)
			continue
		case err != nil:
			return t.stay(err)
		default:
			t.build = j.startBuild()
			built = t.build.done
		}
		a.local.Pause(t.outlook().Hopeless() && time.Since(t.build.started) < build.Long)
		timer.Reset(progressEvery)
	}
}

func (t *trial) outlook() build.Outlook {
	o := build.Outlook{Elapsed: time.Since(t.started), Read: t.attempt.progress().Fraction}
	switch planned := t.job.plan; planned.Running {
	case 0:
		o.Done = t.attempt.leastRead()
	case 1: // the first round reads the sources
		done := max(t.attempt.leastRead(), float64(t.attempt.local.Rounds(0)))
		o.Done = done / float64(planned.Rounds[0].Max-planned.Rounds[0].Done)
	}
	return o
}

// programReady reports whether the job's program has been built, or else why it cannot be.
func (t *trial) programReady() (bool, error) {
	j := t.job
	if t.build != nil {
		return false, nil
	}
	if err := j.plan.Pack(); err != nil {
		return false, err
	}
	for _, platform := range j.platforms() {
		_, built, err := j.runner.builder.Find(j.plan.program, platform)
		if err == nil && !built {
			_, err = gotool.Path()
		}
		if !built {
			return false, err
		}
	}
	return true, nil
}

func (t *trial) decideAtGate() error {
	gain := build.GainBehindGate(t.job.plan.Schedule.Untried(), time.Since(t.started))
	if gain == build.NoGain {
		return t.stay(nil)
	}
	ready, err := t.programReady()
	switch {
	case ready || t.build != nil:
	case gain == build.WorthAProcess:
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
	t.attempt = nil // it holds copies of the loops' states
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

func (j *Job) noteObstacle(obstacle error) {
	switch {
	case obstacle == nil || j.ctx.Err() != nil:
	case j.wasNotPacked(obstacle):
		j.noteNotPacked(obstacle)
	case !errors.Is(obstacle, gotool.ErrMissing):
		j.audience.note(fmt.Sprintf("interpreting this job, which is slow, because it cannot be compiled: %v",
			obstacle))
	case !j.runner.missedToolchain.Swap(true):
		j.audience.note(obstacle.Error() + ", so large jobs are interpreted, which is often 50 times slower; " +
			"install Go to have them compiled")
	}
}
