package record

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

type model struct {
	W     [2]float32
	Loss  float64
	Seen  map[int]string
	At    time.Time
	Next  *model
	cells map[[2]int8][]bool
	big   uint64
	z     complex128
}

var history = []model{
	{W: [2]float32{0, 1.5}, Loss: math.Inf(1)},
	{
		W: [2]float32{0.1, float32(math.Inf(-1))}, Loss: math.NaN(), Seen: map[int]string{-1: `NaN "x"`, 7: ""},
		At:    time.Date(2024, 3, 1, 10, 30, 0, 0, time.FixedZone("", 3600)),
		Next:  &model{Loss: 1e-300, Seen: map[int]string{}},
		cells: map[[2]int8][]bool{{1, 2}: {true}}, big: math.MaxUint64, z: 1 - 2i,
	},
}

// fixture is never to be changed: files like it are in users' hands.
const fixture = "testdata/version1.jsonl"

func load(path string, t reflect.Type) (saved Saved, states []reflect.Value, took []time.Duration, err error) {
	saved, err = Load(path, t, func(r Round) error {
		states, took = append(states, r.State), append(took, r.Took)
		return nil
	})
	return saved, states, took, err
}

func TestVersion1Loads(t *testing.T) {
	saved, states, took, err := load(fixture, reflect.TypeFor[model]())
	if err != nil || saved != (Saved{Max: 9, Stop: "failed", Rounds: 1}) || took[1] != 250*time.Millisecond {
		t.Fatal(saved, took, err)
	}
	for i, want := range history {
		if changes := Diff(reflect.ValueOf(want), states[i]); changes != nil {
			t.Errorf("round %d: %v", i, changes)
		}
	}
}

func TestVersion1LoadsWithMetrics(t *testing.T) {
	var got []map[string]float64
	_, err := Load("testdata/version1-metrics.jsonl", reflect.TypeFor[int](), func(r Round) error {
		got = append(got, r.Metrics)
		return nil
	})
	if err != nil || fmt.Sprint(got) != "[map[] map[loss:0.5 test error:NaN]]" {
		t.Error(got, err)
	}
}

func saveHistory[S any](path string, states []S) error {
	return Save(path, Saved{Max: 9, Stop: "failed", Rounds: len(states) - 1}, func(i int) (Round, error) {
		return Round{State: reflect.ValueOf(&states[i]).Elem(), Took: time.Duration(i) * 250 * time.Millisecond}, nil
	})
}

func TestSaveReplacesAFileOnlyOnSuccess(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "loop.jsonl")
	if err := saveHistory(path, history); err != nil {
		t.Fatal(err)
	}
	cycle := &model{}
	cycle.Next = cycle
	for want, err := range map[string]error{
		"in round 1, JSON cannot hold a cycle": saveHistory(path, []*model{nil, cycle}),
		"the type of the int in an interface":  saveHistory(path, []any{1}),
		"not UTF-8":                            saveHistory(path, []string{"\xff"}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	got, _ := os.ReadFile(path)
	want, _ := os.ReadFile(fixture)
	if files, _ := os.ReadDir(filepath.Dir(path)); string(got) != string(want) || len(files) != 1 {
		t.Errorf("%d files, and\n%s", len(files), got)
	}
}

func TestSaveWritesThroughALink(t *testing.T) {
	folder := t.TempDir()
	target, link := filepath.Join(folder, "target"), filepath.Join(folder, "link")
	if err := errors.Join(os.WriteFile(target, nil, 0o600), os.Symlink(target, link)); err != nil {
		t.Skip("this system makes no links:", err)
	}
	if err := saveHistory(link, history); err != nil {
		t.Fatal(err)
	}
	if _, states, _, err := load(target, reflect.TypeFor[model]()); len(states) != len(history) {
		t.Errorf("the link's target has %d states, %v", len(states), err)
	}
}

func TestLoadNamesWhatIsWrong(t *testing.T) {
	whole, _ := os.ReadFile(fixture)
	text, path := string(whole), filepath.Join(t.TempDir(), "loop.jsonl")
	failure := func(text string, as reflect.Type) string {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, _, _, err := load(path, as)
		return fmt.Sprint(err)
	}
	for end := 1; end < len(text)-1; end++ {
		if got := failure(text[:end], reflect.TypeFor[model]()); !strings.Contains(got, "cut short") {
			t.Fatalf("cut after %d bytes: %s", end, got)
		}
	}
	for changed, want := range map[string]string{
		"":                                   "it is empty",
		"a,b\n1,2\n":                         "not a loop that Save has written",
		"[\n":                                "not a loop that Save has written",
		strings.ReplaceAll(text, "\n", "\r"): "more follows the round",
		strings.Replace(text, `"failed"`, `"Failed"`, 1): `stop is "Failed"`,
		strings.Replace(text, `"max":9`, `"max":"9"`, 1): "line 1: it is damaged",
		text + text: "line 3: it is damaged",
		strings.Replace(text, `"renoir_loop":1`, `"renoir_loop":2`, 1): "version 2 of the format",
		strings.Replace(text, `"big":0`, `"big":-1`, 1):                "-1 is no uint64",
		"\ufeff" + strings.ReplaceAll(text, "\n", "\r\n\r\n"):          "<nil>",
	} {
		if got := failure(changed, reflect.TypeFor[model]()); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := failure(text, reflect.TypeFor[float64]()); !strings.Contains(got, "another type") {
		t.Errorf("got %s", got)
	}
}

func TestDiff(t *testing.T) {
	from := model{W: [2]float32{1, 2}, Loss: math.NaN(), Seen: map[int]string{1: "a", 10: "b"}, Next: &model{Loss: 1}}
	to := model{
		W:    [2]float32{1, 3},
		Loss: math.NaN(),
		Seen: map[int]string{2: "c", 10: "b"},
		Next: &model{Loss: 1 + 1e-12},
		big:  4,
	}
	const rough = "[W[1]: 2 -> 3 Seen[1]: a -> none Seen[2]: none -> c big: 0 -> 4]"
	if got := fmt.Sprint(DiffBeyondRounding(reflect.ValueOf(from), reflect.ValueOf(to))); got != rough {
		t.Errorf("got %s", got)
	}
	if got := Diff(reflect.ValueOf(from), reflect.ValueOf(to)); len(got) != 5 ||
		fmt.Sprint(got[3]) != "Next.Loss: 1 -> 1.000000000001" {
		t.Errorf("got %s", got)
	}
}

func TestDiffOfAGraph(t *testing.T) {
	type vertex struct {
		Rank  int
		Edges []*vertex
	}
	complete := func(lastRank int) reflect.Value {
		all := make([]*vertex, 30)
		for i := range all {
			all[i] = &vertex{Edges: all}
		}
		all[len(all)-1].Rank = lastRank
		return reflect.ValueOf(all)
	}
	if got := Diff(complete(1), complete(2)); len(got) != 1 || got[0].From != "1" || got[0].To != "2" {
		t.Errorf("got %s", got)
	}
}

func TestDiffOfInterfaces(t *testing.T) {
	first := func() any { type mark struct{ N int }; return mark{1} }()
	second := func() any { type mark struct{ N int }; return mark{2} }()
	got := fmt.Sprint(Diff(reflect.ValueOf([]any{first, 1}), reflect.ValueOf([]any{second, 1.0})))
	if got != "[state[0].N: 1 -> 2 state[1]: int(1) -> float64(1)]" {
		t.Errorf("got %s", got)
	}
}

func TestStatesSpillAndAreCutBack(t *testing.T) {
	archive := &Archive{NewPath: func() (string, error) { return filepath.Join(t.TempDir(), "states"), nil }}
	states := archive.NewStates(reflect.TypeFor[string]())
	var want []string
	for _, keep := range []int{300, 1000, 0, 700} {
		for len(want) < 1000 {
			want = append(want, fmt.Sprintf("%500d", len(want)+keep))
			if err := states.AddValue(reflect.ValueOf(want[len(want)-1]), 0); err != nil {
				t.Fatal(err)
			}
		}
		got := batch.NewColumn(batch.TypeOf(reflect.TypeFor[string]()))
		err := states.Read(&got, 0, states.Len())
		if err != nil || !reflect.DeepEqual(got.Reflect().Interface(), want) {
			t.Fatalf("before keeping %d: %v", keep, err)
		}
		states.Truncate(keep)
		want = want[:keep]
	}
	if !archive.Overfull() {
		t.Error("nothing was spilled")
	}
}
