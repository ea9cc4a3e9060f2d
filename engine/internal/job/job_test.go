package job_test

import (
	"context"
	"errors"
	"reflect"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
	"github.com/renoir-go/renoir/internal/linkage"
)

// startRelay starts a job that passes one channel's numbers to another.
func startRelay(ctx context.Context, t *testing.T, r *job.Runner, from, to chan int) *job.Job {
	source := &plan.Node{Label: "from", Local: operator.Chan(reflect.ValueOf(from))}
	source.Output = plan.Output{Value: reflect.TypeFor[int](), Replication: plan.One, Endless: true}
	source.Batching = plan.Batching{Size: 1}
	sink := source.Then("to", linkage.Position{})
	sink.Local = func(*flow.Context) flow.Operator {
		return flow.Operator{Push: func(b *batch.Batch) { to <- batch.Values[int](&b.Values)[0] }}
	}
	p, err := r.NewPlan(plan.NewJob([]*plan.Node{sink}, nil))
	if err != nil {
		t.Fatal(err)
	}
	return r.Start(ctx, p, job.Options{})
}

func TestJobsRunAtOnceAndEndOneByOne(t *testing.T) {
	r, err := job.NewRunner(job.Config{Cores: 1})
	if err != nil {
		t.Fatal(err)
	}
	a, b, c, d := make(chan int), make(chan int), make(chan int), make(chan int)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	first := startRelay(ctx, t, r, a, b)
	second := startRelay(t.Context(), t, r, b, c)
	third := startRelay(t.Context(), t, r, c, d)
	passes := func(into chan int, n int) {
		t.Helper()
		into <- n
		if got := <-d; got != n {
			t.Fatalf("%d came out as %d", n, got)
		}
	}
	passes(a, 1) // through all three

	interrupt()
	if err := first.Wait(); !errors.Is(err, job.ErrInterrupted) {
		t.Errorf("the job that was interrupted gave %v", err)
	}
	passes(b, 2)

	close(b)
	if err := second.Wait(); err != nil || second.Stats().Blocks[0].Replicas[0].In != 2 {
		t.Errorf("the job whose source ended gave %v and %+v", err, second.Stats())
	}
	passes(c, 3)

	if err := errors.Join(r.Close(), third.Wait()); !errors.Is(err, job.ErrInterrupted) {
		t.Errorf("the job whose runner was closed gave %v", err)
	}
	if err := startRelay(t.Context(), t, r, c, d).Wait(); err == nil {
		t.Error("a closed runner has run a job")
	}
}
