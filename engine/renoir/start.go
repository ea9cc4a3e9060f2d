package renoir

import (
	"fmt"

	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/internal/handle"
)

// A Job runs in the background. Shown, it gives its progress or its loop's rounds.
//
//	job := renoir.Start(func() { rows.WriteParquet("rows.parquet") })
//	job.Wait()
type Job handle.To[*experiment.Background]

// Start is Execute that returns at once, and leaves the job to run beside later cells. The job has its own copy of
// the variables and functions that its closures use, so a closure that writes to a variable is refused.
//
//	var final Model
//	job := renoir.Start(func() { states.Last(&final) })
func Start(f func()) *Job {
	c := newCall("Start")
	if f == nil {
		c.refuse("takes a func(); this is nil")
	}
	c.outsideExecute()
	sinks := c.gather(f)
	if len(sinks) == 0 {
		c.refuse("has nothing to run: its function must call a sink, such as Collect, Last or WriteCSV")
	}
	b, err := experiment.Current().StartInBackground(c.at, sinks)
	check(err)
	return (*Job)(handle.New(b))
}

func (j *Job) started() *experiment.Background {
	if j == nil {
		return nil
	}
	return *(*handle.To[*experiment.Background])(j).Value()
}

func (j *Job) background(name string) *experiment.Background {
	b := j.started()
	if b == nil {
		newCall(name).refuse("needs a job that Start has returned; this one is nil or was never set")
	}
	return b
}

// Wait waits for the job to end, and returns its failure or nil. Only then are the targets of its sinks
// filled, once. Interrupting the cell that waits leaves the job running.
//
//	if err := job.Wait(); err == nil {
//		fmt.Println(final)
//	}
func (j *Job) Wait() error {
	b := j.background("Wait")
	check(b.Await())
	err := b.Outcome()
	if err != nil && experiment.Current().WouldRepeat("") {
		panic(err) // nobody sees the result under %rerun, and the targets must stay stale
	}
	return job.WithCause(err)
}

// Stop ends the job's sources, or its loop after the round, so that windows close and files are finished.
// Then it waits as Wait does. The loop goes on from there when it is next needed.
//
//	job.Stop()
func (j *Job) Stop() error {
	j.background("Stop").Stop()
	return j.Wait()
}

// Done reports whether the job has ended, so that Wait would return at once.
//
//	fmt.Println(job.Done())
func (j *Job) Done() bool { return j.background("Done").Done() }

// Loop returns a record of the rounds that the job's loop has finished so far, or nil before a loop has started.
//
//	display.Compare(job.Loop(), yesterday)
func (j *Job) Loop() *Loop {
	r := j.background("Loop").Loop()
	if r == nil {
		return nil
	}
	return (*Loop)(r.Labelled())
}

// String names the job and its state.
//
//	job.String() // "job 1: running"
func (j *Job) String() string {
	b := j.started()
	if b == nil {
		return "no job"
	}
	status := b.Status()
	return fmt.Sprintf("job %d: %s", status.Number, status.State)
}
