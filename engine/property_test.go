package engine_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/interp"
)

var (
	firstSeed = flag.Int("seed", 1, "the seed of the first random pipeline")
	pipelines = flag.Int("pipelines", 0, "the number of random pipelines in each configuration, if not its own")
)

// TestRandomPipelines compares jobs with a sequential model, on several core counts,
// with batches, channels and buffers so small that a deadlock or a lost batch would show.
func TestRandomPipelines(t *testing.T) {
	for _, c := range configurations {
		t.Run(c.name, func(t *testing.T) {
			s := startSession(t, c.Config)
			s.run(modelPrelude)
			if *pipelines > 0 {
				c.pipelines = *pipelines
			}
			for seed := *firstSeed; seed < *firstSeed+c.pipelines && !t.Failed(); seed++ {
				checkPipeline(t, s, seed)
			}
		})
	}
}

func checkPipeline(t *testing.T, s *session, seed int) {
	g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
	source := g.source()
	trunk := source.then(g.pipeline(source.ordered, 3))
	branches := []step{trunk}
	cell := "trunk := " + trunk.code + "\nvar got [3][]int\nrenoir.Execute(func() {\n\ttrunk.Collect(&got[0])\n"
	for i := 1; i <= 2; i++ {
		branch := g.pipeline(trunk.ordered, 2)
		branches = append(branches, trunk.then(branch))
		cell += fmt.Sprintf("\t%s.Collect(&got[%d])\n", branch.on("trunk"), i)
	}
	cell += "})\n"
	for i, branch := range branches {
		if !branch.ordered {
			cell += fmt.Sprintf("slices.Sort(got[%d])\n", i)
		}
		cell += fmt.Sprintf("fmt.Println(got[%d])\n", i)
	}

	for range 2 {
		cores, tuning := 1+g.IntN(5), randomTuning(g.Rand)
		d := experiment.Current()
		d.Tune(tuning)
		if err := d.SetCores(cores); err != nil {
			t.Fatal(err)
		}
		g.replicas = d.Place().Layout.Replicas()
		var want []string
		for _, branch := range branches {
			values := slices.Clone(branch.model(nil))
			if !branch.ordered {
				slices.Sort(values)
			}
			want = append(want, fmt.Sprint(values))
		}
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute) // a deadlock
		got := s.runCell(ctx, interp.Cell{File: "cell", Line: 1, Text: cell})
		cancel()
		if want := strings.Join(want, "\n"); got.err != nil || got.output != want {
			t.Fatalf("-seed %d, %d cores, %+v:\n%s\ngave %v\n%.2000s\nand not\n%.2000s", seed, cores, tuning, cell, got.err, got.output, want)
		}
	}
}

func randomTuning(r *rand.Rand) job.Tuning {
	return job.Tuning{
		Batching: plan.Batching{Size: pick(r, 1, 2, 7, 1024), MaxDelay: pick(r, 0, time.Millisecond, time.Hour)},
		Limits:   flow.Limits{Credits: pick(r, 1, 1, 8), Backlog: pick[int64](r, 0, 1<<20), Memory: pick[int64](r, 0, 2000, 1<<30)},
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }
