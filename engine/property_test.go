package engine_test

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine"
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
			s.run(modelPrelude + valuesPrelude)
			for seed := *firstSeed; seed < *firstSeed+cmp.Or(*pipelines, c.pipelines); seed++ {
				p := newPipeline(seed)
				s.checkPipelines(p.alone(), p)
			}
		})
	}
}

// TestRandomPipelinesInOneBuild spares the compiler's time by making many pipelines one job.
// To look into a failure, give its -seed to this test or the one above, with -pipelines 1.
func TestRandomPipelinesInOneBuild(t *testing.T) {
	const perBuild = 40
	for i, c := range configurations {
		if c.Mode != engine.Native {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			s := startSession(t, c.Config)
			s.run(modelPrelude + valuesPrelude)
			s.run(togetherPrelude)
			first := *firstSeed
			if *pipelines == 0 {
				first += 1000 * i // so that the configurations try different ones
			}
			var all []*pipeline
			for seed := first; len(all) < cmp.Or(*pipelines, perBuild); seed++ {
				if p := newPipeline(seed); !p.loops() || !p.calls("AddTimestamps") { // which no body may call
					all = append(all, p)
				}
			}
			for some := range slices.Chunk(all, perBuild) {
				s.checkPipelines(together(some), some...)
			}
		})
	}
}

// A pipeline has three results: its trunk's, and those of two branches from that.
type pipeline struct {
	*generator
	seed     int
	trunk    step
	branches []step // the first is the trunk itself
}

func newPipeline(seed int) *pipeline {
	g := &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 0))}
	source := g.source()
	trunk := source.then(g.pipeline(source.ordered, 3))
	itself := step{input, unchanged.model, trunk.ordered}
	return &pipeline{g, seed, trunk, []step{itself, g.pipeline(trunk.ordered, 2), g.pipeline(trunk.ordered, 2)}}
}

// declare returns statements that make the pipeline, and hand each result to a function of the cell.
func (p *pipeline) declare(take string) string {
	code := fmt.Sprintf("{\ntrunk := %s\n", p.trunk.code)
	for i, branch := range p.branches {
		code += fmt.Sprintf("%s(%s, %d, %d)\n", take, branch.on("trunk"), p.seed, i)
	}
	return code + "}"
}

// alone returns a cell that prints a line for each result.
func (p *pipeline) alone() string {
	return `var got [3][]int
collect := func(s *renoir.Stream, _, branch int) { s.Collect(&got[branch]) }
renoir.Execute(func() ` + p.declare("collect") + `)
for _, values := range got { fmt.Println(values) }`
}

// togetherPrelude makes pipelines that have loops in another loop's body, since each would otherwise be a job and
// a build of its own. They do not depend on that loop, so they run outside it, as they would alone.
const togetherPrelude = `
type Result struct {
	Seed, Branch int
	Values       []int
}

type Take func(s *renoir.Stream, seed, branch int)

func runTogether(seeds []int, plain, looping []func(Take)) {
	var streams []*renoir.Stream
	take := func(s *renoir.Stream, seed, branch int) {
		streams = append(streams, s.Fold(Result{seed, branch, nil}, func(r *Result, n int) { r.Values = append(r.Values, n) }))
	}
	for _, declare := range plain {
		declare(take)
	}
	_, items := renoir.Slice([]Result{}).Replay(1, 0, func(all *renoir.Stream, _ *int) *renoir.Stream {
		for _, declare := range looping {
			declare(take)
		}
		for _, s := range streams {
			all = all.Merge(s)
		}
		return all
	}, func(*int, Result) {}, add, func(*int) bool { return true })
	var results []Result
	items.Collect(&results)
	values := map[[2]int][]int{}
	for _, r := range results {
		values[[2]int{r.Seed, r.Branch}] = r.Values
	}
	for i := range 3 * len(seeds) {
		fmt.Println(values[[2]int{seeds[i/3], i % 3}])
	}
}
`

func (p *pipeline) calls(method string) bool { return strings.Contains(p.declare(""), method+"(") }

func (p *pipeline) loops() bool { return p.calls("Iterate") || p.calls("Replay") }

func together(all []*pipeline) string {
	var seeds []int
	var plain, looping string
	for _, p := range all {
		seeds = append(seeds, p.seed)
		function := "func(take Take) " + p.declare("take") + ",\n"
		if p.loops() {
			looping += function
		} else {
			plain += function
		}
	}
	return fmt.Sprintf("runTogether(%#v, []func(Take){\n%s}, []func(Take){\n%s})", seeds, plain, looping)
}

// checkPipelines runs a cell that prints the pipelines' results, with two tunings.
func (s *session) checkPipelines(cell string, all ...*pipeline) {
	for range 2 {
		cores, tuning := 1+all[0].IntN(5), randomTuning(all[0].Rand)
		d := experiment.Current()
		d.Tune(tuning)
		if err := d.SetCores(cores); err != nil {
			s.t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(s.t.Context(), 5*time.Minute) // a deadlock
		got := s.runCell(ctx, interp.Cell{File: "cell", Line: 1, Text: cell})
		cancel()
		lines := strings.Split(got.output, "\n")
		if got.err != nil || len(lines) != 3*len(all) {
			s.t.Fatalf("-seed %d -pipelines %d, %d cores, %+v:\n%.5000s\ngave %v\n%.2000s",
				all[0].seed, len(all), cores, tuning, cell, got.err, got.output)
		}
		for i, p := range all {
			p.replicas = d.Place().Layout.Replicas()
			if err := p.compare(lines[3*i:]); err != nil {
				s.t.Fatalf("-seed %d, %d cores, %+v:\n%s\n%v", p.seed, cores, tuning, p.alone(), err)
			}
		}
	}
}

func (p *pipeline) compare(lines []string) error {
	for i, branch := range p.branches {
		got := strings.Fields(strings.Trim(lines[i], "[]"))
		var want []string
		for _, n := range p.trunk.then(branch).model(nil) {
			want = append(want, strconv.Itoa(n))
		}
		if !branch.ordered {
			slices.Sort(got)
			slices.Sort(want)
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("result %d is\n%.2000s\nand not\n%.2000s", i, fmt.Sprint(got), fmt.Sprint(want))
		}
	}
	return nil
}

func randomTuning(r *rand.Rand) job.Tuning {
	return job.Tuning{
		Batching: plan.Batching{Size: pick(r, 1, 2, 7, 1024), MaxDelay: pick(r, 0, time.Millisecond, time.Hour)},
		Limits: flow.Limits{
			Credits: pick(r, 1, 1, 8), Backlog: pick[int64](r, 0, 1<<20), Memory: pick[int64](r, 0, 2000, 1<<30),
		},
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }
