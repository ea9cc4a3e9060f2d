package engine_test

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/interp"
)

var makeKeepFixture = flag.String("keep-fixture", "", "write the kept loops and cache to this folder, for a new format")

// keptLoops is never to be changed, and nor is testdata/keep-version1, which it has made: users have folders like it.
const keptLoops = `
type Point struct {
	Name string
	X    *float64
	At   time.Time
}
type Model struct {
	Sum  float64
	Seen map[string][]int
}
rate := 2.0
func point(n int) Point { fmt.Println("made"); return Point{fmt.Sprint("p", n), new(float64(n)), time.Unix(int64(n), 0).UTC()} }
func train(rounds int) (states, items *renoir.Stream) {
	return renoir.Range(0, 4).Map(point).Cache(renoir.Keep(dir)).Iterate(rounds, Model{},
		func(s *renoir.Stream, _ *Model) *renoir.Stream {
			return s.Map(func(p Point) Point { return Point{p.Name, new(*p.X + rate), p.At} }).Metric("x", func(p Point) float64 { return *p.X })
		},
		func(sum *float64, p Point) { *sum += *p.X },
		func(m *Model, sum float64) { m.Sum += sum; m.Seen = map[string][]int{"sum": {int(sum)}} },
		func(*Model) bool { fmt.Println("round"); return true }, renoir.SumDeltas, renoir.Keep(dir))
}
func describe(s *renoir.Stream) (all []string) {
	s.Map(func(p Point) string { return fmt.Sprint(p.Name, ":", *p.X, ":", p.At.Unix()) }).Collect(&all)
	return all
}`

func keptSession(t *testing.T, dir string, cores int) *session {
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: cores})
	s.run(fmt.Sprintf("const dir = %q", dir) + keptLoops)
	return s
}

func copyOfKeepFixture(t *testing.T) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/keep-version1")); err != nil {
		t.Fatal(err)
	}
	return dir
}

func contents(t *testing.T, dir string) map[string]string {
	all := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var text []byte
			text, err = os.ReadFile(path)
			all[path] = string(text)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestWhatIsKeptOpensInAnotherSession(t *testing.T) {
	fresh := *makeKeepFixture
	if fresh == "" {
		fresh = t.TempDir()
	}
	t.Run("first", func(t *testing.T) {
		keptSession(t, fresh, 2).
			run("short, _ := train(3); short.Count(); long, _ := train(2000); long.Limit(2).Count()")
	})
	for name, dir := range map[string]string{"today's": fresh, "version 1": copyOfKeepFixture(t)} {
		if *makeKeepFixture != "" {
			return
		}
		t.Run(name, func(t *testing.T) {
			s, before := keptSession(t, dir, 3), contents(t, dir)
			got := s.run(`states, items := train(3)
				loop := states.Loop()
				var last Model
				loop.State(3, &last)
				fmt.Println(loop, last, loop.Metric("x"), describe(items), describe(loop.Items(1)))`)
			const want = "loop of Model: 3 rounds, stopped by max {66 map[sum:[30]]} [3.5 5.5 7.5] " +
				"[p0:6:0 p1:7:1 p2:8:2 p3:9:3] [p0:2:0 p1:3:1 p2:4:2 p3:5:3]"
			if got.output != want || !hasNote(got, "which is kept in") || !maps.Equal(before, contents(t, dir)) {
				t.Errorf("a finished record gave %+v", got)
			}
			got = s.run("long, _ := train(2000); long.Limit(3).Last(&last); fmt.Println(last)")
			if got.output != "round\n{66 map[sum:[30]]}" || !hasNote(got, "going on with the Iterate after round 2") {
				t.Errorf("an unfinished one gave %+v", got)
			}
			got = s.run("rate = 10; _, forked := loop.Fork(2, nil, 1); fmt.Println(describe(forked))")
			if got.output != "round\n[p0:14:0 p1:15:1 p2:16:2 p3:17:3]" {
				t.Errorf("a fork gave %+v", got)
			}
			got = s.run("states.Last(&last); fmt.Println(last.Sum)")
			if !strings.HasSuffix(got.output, "round\n258") ||
				!hasNote(got, "anew, because the variable rate has changed") {
				t.Errorf("another rate gave %+v", got)
			}
			if got := s.run("rate = 2; states.Last(&last); fmt.Println(last.Sum)"); got.output != "66" {
				t.Errorf("the first rate again gave %+v", got)
			}
		})
	}
}

func TestABadFolderIsNamedAndLeftAlone(t *testing.T) {
	dir := copyOfKeepFixture(t)
	s := keptSession(t, dir, 2)
	refused := func(path, content, want string) {
		t.Helper()
		good, _ := os.ReadFile(path)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		defer os.WriteFile(path, good, 0o600) //nolint:errcheck // the next case would fail
		before := contents(t, dir)
		got := s.try("short, _ := train(3); short.Count(); long, _ := train(2000); long.Limit(2).Count()")
		if got.err == nil || !strings.Contains(got.err.Error(), want) || !maps.Equal(before, contents(t, dir)) {
			t.Errorf("with a bad %s, got %+v", path, got)
		}
	}
	for path, content := range contents(t, dir) {
		if content != "" {
			refused(path, content[:len(content)/2], "damaged")
			refused(path, content[:len(content)-4]+string([]byte{content[len(content)-4] ^ 1})+content[len(content)-3:],
				"damaged")
		}
	}
	marker := filepath.Join(dir, "renoir-keep.json")
	refused(marker, `{"renoir_keep":2}`, "version 2 of Keep's format")
	if err := os.Remove(marker); err != nil {
		t.Fatal(err)
	}
	refused(filepath.Join(dir, "notes.txt"), "mine", "holds other files than Keep's")
}

func TestKeepSaysWhenItReplacesFilesWithoutAManifest(t *testing.T) {
	dir := copyOfKeepFixture(t)
	manifests, _ := filepath.Glob(filepath.Join(dir, "*", "manifest.json"))
	for _, path := range manifests {
		if err := os.Remove(path); err != nil {
			t.Fatal(err)
		}
	}
	s := keptSession(t, dir, 2)
	for _, isFirst := range []bool{true, false} {
		got := s.run("short, _ := train(3); fmt.Println(short.Count())")
		if !strings.HasSuffix(got.output, "3") || hasNote(got, "no manifest.json") != isFirst {
			t.Errorf("got %+v, where the note is wanted: %v", got, isFirst)
		}
	}
}

func TestKeepTellsCodeValuesAndInputApart(t *testing.T) {
	dir := t.TempDir()
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
	s.run(fmt.Sprintf("dir, path := %q, %q", filepath.Join(dir, "kept"), filepath.Join(dir, "in.txt")) + `
		os.WriteFile(path, []byte("a\nbb\n"), 0o600)
		table, data, limit := map[string]*int{"a": new(1), "bb": new(2)}, []string{"a"}, 9
		func weigh(word string) int { return *table[word] }
		func total() (sum int) {
			renoir.Lines(path).Merge(renoir.Slice(data)).Limit(limit).Map(weigh).Cache().Cache(renoir.Keep(dir)).
				Reduce(func(a, b int) int { return a + b }).Last(&sum)
			return sum
		}`)
	for _, c := range []struct{ change, want, note string }{
		{"", "4", ""},
		{`table = map[string]*int{"bb": new(2), "a": new(1)}`, "4", "reading the Cache from"},
		{`*table["bb"] = 5`, "7", "anew"},
		{`data[0] = "bb"`, "11", "anew"},
		{`limit = 10`, "11", "anew"},
		{`os.WriteFile(path, []byte("a\n"), 0o600)`, "6", "anew"},
		{`func weigh(word string) int { return -*table[word] }`, "-6", "anew"},
	} {
		got := s.run(c.change + "\nfmt.Println(total())")
		if got.output != c.want || c.note != "" && !hasNote(got, c.note) {
			t.Errorf("after %s, got %+v", c.change, got)
		}
	}
	for stream, want := range map[string]string{
		"renoir.Chan(make(chan int))":                       "what Chan gives cannot be compared",
		"renoir.Slice([]any{1})":                            "holds values in interfaces",
		"renoir.Range(0, 1).Inspect(func(int) { limit++ })": "a closure writes to limit",
	} {
		got := s.try(stream + ".Cache(renoir.Keep(dir))")
		if got.err == nil || !strings.Contains(got.err.Error(), want) {
			t.Errorf("%s gave %+v", stream, got)
		}
	}
}

func TestKeepSeesWhatOnlyAnotherSessionCanChange(t *testing.T) {
	const cells = `
		type Small int%[2]d
		type Tagged struct{ N int "json:\"n%[2]d\"" }
		zone := time.FixedZone("here", %[2]d*3600)
		for _, f := range []func(int) string{
			func(n int) string { return fmt.Sprint(int(Small(n))) },
			func(n int) string { text, _ := json.Marshal(Tagged{n}); return string(text) },
			func(n int) string { return time.Unix(0, 0).In(zone).Format("15") },
		} {
			renoir.Range(200, 201).Map(f).Cache(renoir.Keep(%[1]q)).ForEach(func(s string) { fmt.Println(s) })
		}
		_ = renoir.Range(0, 1).Map(func(int) int { return len(os.Args) }).Cache(renoir.Keep(%[1]q))`
	dir := t.TempDir()
	for i, c := range []struct {
		bits int
		want string
	}{{8, `-56 {"n8":200} 08`}, {16, `200 {"n16":200} 16`}} {
		t.Run(fmt.Sprint(c.bits), func(t *testing.T) {
			s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 1})
			got := s.run(fmt.Sprintf(cells, dir, c.bits))
			if strings.ReplaceAll(got.output, "\n", " ") != c.want || hasNote(got, "Keep cannot see") != (i > 0) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestKeepLeavesOutARunWhoseInputWasCutShort(t *testing.T) {
	const loops = `
		func add(sum *int, n int) { *sum += n }
		func always(*int) bool    { return true }
		func total(s *renoir.Stream, rounds int) *renoir.Stream {
			same := func(s *renoir.Stream, _ *int) *renoir.Stream { return s }
			states, _ := s.Replay(rounds, 0, same, add, func(s *int, sum int) { *s = sum }, always,
				renoir.SumDeltas, renoir.Keep(dir))
			return states
		}
		_, items := renoir.Range(0, 2).Iterate(3, 0, func(s *renoir.Stream, _ *int) *renoir.Stream {
			return s.Map(func(n int) int { return n + 1 })
		}, add, add, always)
		chained := total(items, 2)
		live := total(renoir.Seq(func(yield func(int) bool) {
			for n := 0; n < 100 && yield(1); n++ {
				time.Sleep(2 * time.Millisecond)
			}
		}), 1)
		var sums, others []int`
	setUp := fmt.Sprintf("dir := %q", t.TempDir()) + loops
	t.Run("stopped", func(t *testing.T) {
		s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
		s.run(setUp)
		s.run("renoir.Start(func() { chained.Collect(&sums) }).Stop(); renoir.Start(func() { live.Collect(&sums) }).Stop()")
		got := s.run(`long := total(renoir.Range(0, 1), math.MaxInt)
			renoir.Start(func() { long.Collect(&sums); renoir.Range(0, 5000).Collect(&others) }).Stop()
			fmt.Println(len(others))`)
		if got.output != "5000" {
			t.Errorf("beside a loop that was stopped, a source gave %+v", got)
		}
		got = s.run(`endless := total(renoir.Seq(func(yield func(int) bool) { for yield(1) {} }), 1)
			renoir.Start(func() { endless.Collect(&sums) }).Stop()
			endless.Count()`)
		if !hasNote(got, "only the input that came before Stop") {
			t.Errorf("the record of a part of the input gave %+v", got)
		}
	})
	s := startSession(t, interp.Config{Mode: engine.Interpret, Cores: 2})
	s.run(setUp)
	got := s.run("chained.Collect(&sums); live.Collect(&others); fmt.Println(sums, others)")
	if got.output != "[7 7] [100]" {
		t.Errorf("the next session got %+v", got)
	}
}
