package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/internal/job"
)

// pruningPrelude writes rows that rise from file to file, so that filters can rule out row groups.
// The model of a job is a loop over those rows, which cannot have left anything out.
const pruningPrelude = `
type Place struct{ City string }
type Row struct {
	Place
	ID    int
	Small int32
	Price float64
	Name  string
	At    time.Time
	Tip   *int
	Tags  []string
}
func (r Row) Twice() int { return 2 * r.ID }
func nameOf(r *Row) string { return r.Name }
func day(n int) time.Time { return time.Date(2024, 1, 1+n, 0, 0, 0, 0, time.UTC) }
edge := day(30)
var rows []Row
for file := range 6 {
	for i := 10 * file; i < 10*file+10; i++ {
		r := Row{Place{fmt.Sprint("city", i%3)}, i, int32(30 - i), float64(i) / 2, fmt.Sprintf("n%02d", i), day(i), nil, []string{"t"}}
		if i%4 > 0 {
			r.Tip = &i
		}
		if i%17 == 16 {
			r.Price = math.NaN()
		}
		rows = append(rows, r)
	}
	renoir.Slice(rows[10*file:]).WriteParquet(fmt.Sprintf("%s/%d.parquet", folder, file))
}
func agree(job *renoir.Stream, model func(Row) (string, bool), got *[]string) func() bool {
	job.Collect(got)
	return func() bool {
		var want []string
		for _, r := range rows {
			if text, kept := model(r); kept {
				want = append(want, text)
			}
		}
		slices.Sort(want)
		slices.Sort(*got)
		return slices.Equal(*got, want)
	}
}
`

// randomCondition often lands on the edge of a row group.
func randomCondition(r *rand.Rand, depth int) string {
	if depth > 0 && r.IntN(3) > 0 {
		form := pick(r, "(%s && %s)", "(%s || %s)", "!(%s && %s)", "!(%s || %s)")
		return fmt.Sprintf(form, randomCondition(r, depth-1), randomCondition(r, depth-1))
	}
	n := 10*r.IntN(7) + r.IntN(3) - 1
	form := pick(r,
		"r.ID ? #", "# ? r.ID", "r.Small ? 30-(#)", "r.Price ? #/2.0", `r.Name ? "n#"`, "r.Twice() ? 2*#",
		"r.At.Before(day(#))", "r.At.After(day(#))", "r.At.Equal(day(#))",
		"r.At.Compare(edge) ? 0", "!r.At.Before(edge)",
		"(r.Tip != nil && *r.Tip ? #)", "r.Tip == nil", `r.City ? "city1"`, "r.ID ? limit", "len(r.Tags) ? 1")
	return strings.NewReplacer("?", pick(r, "<", "<=", "==", "!=", ">=", ">"), "#", fmt.Sprint(n)).Replace(form)
}

// randomPrunedJob returns a call of agree.
func randomPrunedJob(r *rand.Rand) string {
	job, model := `renoir.Parquet(folder+"/*.parquet", Row{})`, ""
	for range r.IntN(4) {
		condition := randomCondition(r, 2)
		switch r.IntN(6) {
		case 0:
			change := pick(r, "r.ID += 10", "r.Name = r.City", "r.Price = float64(r.Small)", "r = Row{ID: r.ID}")
			job += ".Map(func(r Row) Row { " + change + "; return r })"
			model += change + "\n"
		case 1:
			job += pick(r, ".Shuffle()", ".UniqueBy(func(r Row) int { return r.ID })",
				".SortedBy(func(a, b Row) int { return cmp.Compare(a.Small, b.Small) })")
		default:
			job += ".Filter(func(r Row) bool { return " + condition + " })"
			model += "if !(" + condition + `) { return "", false }` + "\n"
		}
	}
	text := pick(r, "r.Name", "r.City", "nameOf(&r)", "fmt.Sprint(r.Twice())", "fmt.Sprint(r.Place, r.Price, r.Tags)",
		"r.At.String()", `"row"`, "fmt.Sprint(r.Tip != nil && *r.Tip > 30)",
		"func() string { r.Tip = nil; return fmt.Sprint(r) }()")
	return fmt.Sprintf("agree(%s.Map(func(r Row) string { return %s }),\nfunc(r Row) (string, bool) {\n%sreturn %[2]s, true }, new([]string))",
		job, text, model)
}

func skipsGroups(b job.BlockStats) bool { return strings.Contains(b.Unread, "row groups") }

func TestRandomJobsAgreeWithAModelThatLeavesNothingOut(t *testing.T) {
	const perCell = 20
	for _, c := range configurations[:2] {
		t.Run(c.name, func(t *testing.T) {
			s := startSession(t, c.Config)
			s.run(fmt.Sprintf("folder, limit := %q, 29", t.TempDir()) + pruningPrelude)
			cells := map[engine.Mode]int{engine.Interpret: 5, engine.Native: 1}[c.Mode]
			for seed := *firstSeed; seed < *firstSeed+max(cells, *pipelines/perCell); seed++ {
				r := rand.New(rand.NewPCG(uint64(seed), uint64(c.Mode)))
				jobs := make([]string, perCell)
				for i := range jobs {
					jobs[i] = randomPrunedJob(r)
				}
				verdicts := strings.Fields(s.run(`var checks []func() bool
					renoir.Execute(func() { checks = []func() bool{` + strings.Join(jobs, ",\n") + `} })
					for _, check := range checks { fmt.Println(check()) }`).output)
				if !slices.ContainsFunc(lastStats().Blocks, skipsGroups) {
					t.Errorf("seed %d: no job has skipped a row group", seed)
				}
				for i, job := range jobs {
					if verdicts[i] != "true" {
						t.Errorf("seed %d: the job and its model differ:\n%s", seed, job)
					}
				}
			}
		})
	}
}
