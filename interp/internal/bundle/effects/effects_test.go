package effects

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// The closures under test share these declarations. Globals stand for all captured variables.
const declarations = `
type Point struct{ X, Y float64 }
type Model struct { W []float64; Bias *float64; Next *Model; Name string }
type Matrix struct { cols int; data []float64 }
func (m *Matrix) Row(i int) []float64 { return m.data[i*m.cols:][:m.cols] }
type Counter struct{ n int }
func (c *Counter) Add(n int) { c.n += n }
func (c *Counter) Get() int { return c.n }
type Adder interface{ Add(int) }
type Memo struct{ text *string }
func (m Memo) String() string { *m.text = "x"; return "" }
type Lazy struct{ done bool }
func (l *Lazy) MarshalJSON() ([]byte, error) { l.done = true; return nil, nil }
type Heap []int
func (h Heap) Len() int { return len(h) }
func (h Heap) Less(i, j int) bool { return h[i] < h[j] }
func (h Heap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *Heap) Push(x any) { *h = append(*h, x.(int)) }
func (h *Heap) Pop() any { x := (*h)[len(*h)-1]; *h = (*h)[:len(*h)-1]; return x }
func (m Model) clone() Model { m.W = slices.Clone(m.W); return m }
func (m *Model) step() { m.W[0]++ }
func addTo(dst, src []float64) []float64 { for i := range dst { dst[i] += src[i] }; return dst }
func same[T any](x T) T { return x }
func last(m *Model) *Model { if m.Next == nil { return m }; return last(m.Next) }
func bump() { total++ }
func apply(f func()) { f() }
`

var globals = []string{
	"total int", "xs []float64", "ints []int", "table [][]float64", "counts map[string]int", "groups map[string][]int",
	"model *Model", "matrix Matrix", "counter Counter", "memo []Memo",
	"lazy []Lazy", "queue Heap", "data []byte", "grid [4]Point",
	"re *regexp.Regexp", "rng *rand.Rand", "big1 *big.Int",
	"builder strings.Builder", "events chan int", "start time.Time",
	"hits atomic.Int64", "mutex sync.Mutex", "sentinel error", "words []string",
}

var imports = []string{
	"bytes", "bufio", "container/heap", "container/list", "crypto/sha256",
	"encoding/binary", "encoding/hex", "encoding/json", "errors", "fmt",
	"hash/fnv", "log", "log/slog", "maps", "math", "math/big",
	"math/rand", "os", "reflect", "regexp", "slices", "sort", "strconv", "strings", "sync",
	"sync/atomic", "time", "unsafe",
}

func analyze(t testing.TB, body bool, closures ...string) []Answer {
	t.Helper()
	var source strings.Builder
	source.WriteString("package main\n")
	for _, path := range imports {
		fmt.Fprintf(&source, "import %q\n", path)
	}
	source.WriteString(declarations)
	var addresses []string
	for _, global := range globals {
		fmt.Fprintf(&source, "var %s\n", global)
		addresses = append(addresses, "&"+strings.Fields(global)[0])
	}
	question := linkage.Question{Body: body}
	for i, closure := range closures {
		fmt.Fprintf(&source, "func %s%d() (any, []any) { return %s, nil }\n", linkage.FactoryPrefix, i, closure)
		question.Roots = append(question.Roots, i)
	}
	fmt.Fprintf(&source, "func %s() (_, _, _ []any) { return nil, []any{%s}, nil }\n",
		linkage.TableFunc, strings.Join(addresses, ", "))

	files := library.NewFileSet()
	file, err := parser.ParseFile(files, linkage.SourceFile, source.String(), parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	config := types.Config{Importer: library.Importer(), Error: func(err error) {
		if !strings.Contains(err.Error(), "not used") {
			t.Fatal(err)
		}
	}}
	info := library.NewInfo()
	pkg, _ := config.Check("main", files, []*ast.File{file}, info)
	program, err := Build(files, file, pkg, info)
	if err != nil {
		t.Fatal(err)
	}
	return program.Analyze(question)
}

func written(answer Answer) string {
	var names []string
	for _, access := range answer.Accesses {
		names = append(names, strings.Fields(globals[access.Slot.Index])[0])
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

func TestWrites(t *testing.T) {
	for _, c := range []struct{ want, code string }{
		{"total", `total++`},
		{"total", `bump()`},
		{"total", `apply(bump)`},
		{"total", `p := &total; q := &p; **q = 1`},
		{"total", `defer func() { total = 1 }()`},
		{"total", `go bump()`},
		{"total", `for total = range 3 {}`},
		{"total", `for range slices.Values(xs) { total++ }`},
		{"total", `slices.IndexFunc(xs, func(float64) bool { total++; return false })`},
		{"total", `fmt.Sscan("1", &total)`},
		{"total", `var x any = &total; *x.(*int) = 1`},
		{"total", `m := map[string]*int{"a": &total}; for _, p := range m { *p = 1 }`},
		{"total", `m := map[*int]bool{&total: true}; for p := range m { *p = 1 }`},
		{"total", `c := make(chan *int, 1); c <- &total; select { case p := <-c: *p = 1; default: }`},
		{"total", `defer func() { *recover().(*int) = 1 }(); panic(&total)`},
		{"total", `*(*int64)(unsafe.Pointer(&total)) = 1`},
		{"total", `reflect.ValueOf(&total).Elem().SetInt(1)`},
		{"total", `l := list.New(); l.PushBack(&total); *l.Front().Value.(*int) = 1`},
		{"total", `sync.OnceFunc(bump)()`},
		{"total", `var wg sync.WaitGroup; wg.Go(bump); wg.Wait()`},
		{"xs", `xs[0] = 1`},
		{"xs", `addTo(xs, make([]float64, 3))`},
		{"xs", `same(xs)[0] = 1`},
		{"xs", `_ = append(xs[:1], 2)`},
		{"xs", `copy(xs, table[0])`},
		{"xs", `clear(xs)`},
		{"xs", `sort.Float64s(xs)`},
		{"xs", `sort.Slice(xs, func(i, j int) bool { return xs[i] < xs[j] })`},
		{"xs", `sort.Sort(sort.Reverse(sort.Float64Slice(xs)))`},
		{"xs", `slices.Reverse(xs)`},
		{"xs", `(*[1]float64)(xs)[0] = 1`},
		{"xs", `for part := range slices.Chunk(xs, 2) { part[0] = 0 }`},
		{"xs", `slices.Grow(xs, 0)[0] = 1`},
		{"xs", `m := Model{W: xs}; m.step()`},
		{"xs", `m := Model{}; p := &m; m.W = make([]float64, 1); apply(func() { p.W = xs }); m.W[0] = 1`},
		{"xs", `m := Model{W: xs}; for range 2 { m.W[0] = 1; m.W = nil }`},
		{"xs", `m := Model{W: xs}; if total > 0 { m.W = slices.Clone(m.W) }; m.W[0] = 1`},
		{"xs", `var a [2][]float64; a[0] = xs; a[1] = nil; a[0][0] = 1`},
		{"xs", `m := Model{}; f := func() { m.W[0] = 1 }; m.W = xs; f(); m.W = nil`},
		{
			"xs",
			`func() (m Model) { defer func() { recover() }(); m.W = xs; _ = ints[9]; m.W = nil; return }().W[0] = 1`,
		},
		{"table", `slices.Clone(table)[0][0] = 1`},
		{"", `c := slices.Clone(table); for i := range c { c[i] = slices.Clone(c[i]) }; c[0][0] = 1`},
		{"", `c := slices.Clone(table); for i, row := range c { c[i] = append([]float64{}, row...) }; c[0][0] = 1`},
		{"", `func(t [][]float64) [][]float64 { c := slices.Clone(t); for i := range t { c[i] = slices.Clone(t[i]) }; return c }(table)[0][0] = 1`},
		{"table", `c := slices.Clone(table); for i := range c { c[i] = c[i][1:] }; c[0][0] = 1`},
		{"table", `c := slices.Clone(table); for i := range c { c[i][0] = 1; c[i] = nil }`},
		{"table", `c := slices.Clone(table); for i := range c { if i > 0 { c[i] = nil } }; c[0][0] = 1`},
		{"table", `c := slices.Clone(table); for i := range c { if i == 0 { continue }; c[i] = nil }; c[0][0] = 1`},
		{"table", `c := slices.Clone(table); for i := range c { c[i] = nil; if i == 0 { break } }; c[1][0] = 1`},
		{"table", `c := slices.Clone(table); for i := range c[1:] { c[i] = nil }; c[1][0] = 1`},
		{"table", `c := slices.Clone(table); for i := range c { c[i] = nil; same(c)[1][0] = 1 }`},
		{"table", `c := slices.Clone(table); if total > 0 { for i := range c { c[i] = nil } }; c[0][0] = 1`},
		{"table", `c := slices.Clone(table); p := &c[0]; row := *p; for i := range c { c[i] = nil }; row[0] = 1`},
		{"table", `rows := append([][]float64(nil), table...); rows[0][0] = 1`},
		{"table", `slices.MaxFunc(table, func(a, b []float64) int { return 0 })[0] = 1`},
		{"table", `slices.ContainsFunc(table, func(r []float64) bool { r[0] = 1; return true })`},
		{"table", `var rows [][]float64; rows = slices.Insert(rows, 0, table[0]); rows[0][0] = 1`},
		{"counts", `counts["a"]++`},
		{"counts", `delete(counts, "a")`},
		{"counts", `maps.Copy(counts, map[string]int{})`},
		{"counts", `json.Unmarshal(data, &counts)`},
		{"groups", `for g := range maps.Values(groups) { g[0] = 1 }`},
		{"groups", `slices.Collect(maps.Values(groups))[0][0] = 1`},
		{"groups", `mine := map[string][]int{}; maps.Copy(mine, groups); mine["a"][0] = 1`},
		{"model", `*last(model).Bias = 1`},
		{"model", `c := model.clone(); *c.Bias = 1`},
		{"model", `f := model.step; f()`},
		{"model", `(*Model).step(model)`},
		{"matrix", `matrix.Row(0)[0] = 1`},
		{"grid", `grid[1].X = 1`},
		{"counter", `var a Adder = &counter; a.Add(1)`},
		{"counter", `var a Adder = struct{ *Counter }{&counter}; a.Add(1)`},
		{"memo", `_ = fmt.Sprint(memo)`},
		{"lazy", `json.Marshal(lazy)`},
		{"queue", `heap.Push(&queue, 1)`},
		{"queue", `sort.Sort(queue)`},
		{"data", `bytes.Fields(data)[0][0] = 1`},
		{"data", `binary.LittleEndian.PutUint32(data, 1)`},
		{"data", `strconv.AppendInt(data[:0], 1, 10)`},
		{"data", `sha256.New().Sum(data[:0])`},
		{"data", `strings.NewReader("x").Read(data)`},
		{"data", `bytes.NewBuffer(data).WriteString("x")`},
		{"re", `re.Longest()`},
		{"rng", `rng.Intn(3)`},
		{"big1", `big1.Add(big1, big.NewInt(1))`},
		{"big1", `c := *big1; c.SetInt64(1)`},
		{"big1", `new(big.Int).DivMod(big.NewInt(1), big.NewInt(1), big1)`},
		{"builder", `fmt.Fprint(&builder, 1)`},
		{"builder", `w := bufio.NewWriter(&builder); w.WriteString("x"); w.Flush()`},
		{"events", `events <- 1`},
		{"hits", `hits.Add(1)`},
		{"mutex", `mutex.Lock()`},
		{"sentinel", `errors.As(errors.New("x"), &sentinel)`},

		{"", `n := total; n++`},
		{"", `addTo(make([]float64, 3), xs)[0] = 1`},
		{"", `_ = same(xs); same(make([]float64, 1))[0] = 1`},
		{"", `mine := Matrix{1, make([]float64, 1)}; addTo(mine.Row(0), matrix.Row(0))`},
		{"", `pair := struct{ a, b []float64 }{xs, make([]float64, 1)}; pair.b[0] = pair.a[0]`},
		{"", `c := slices.Clone(xs); slices.Sort(c); c[0] = 1`},
		{"", `c := xs; c = slices.Clone(c); sort.Slice(c, func(i, j int) bool { return c[i] < c[j] })`},
		{"", `c := append([]float64(nil), xs...); c[0] = 1`},
		{"", `c := append(xs[:0:0], xs...); c[0] = 1`},
		{"", `c := append(xs[:len(xs):len(xs)], 1); c[0] = 1`},
		{"", `c := append(slices.Clip(xs), 1); c[0] = 1`},
		{"", `c := make([]float64, 3); copy(c, xs); c[0] = 1`},
		{"", `c := model.clone(); c.W[0] = 1; c.step()`},
		{"", `c := *model; c.W = slices.Clone(c.W); c.step()`},
		{"", `g := grid; g[0].X = 1`},
		{"", `rows := slices.Clone(table); slices.SortFunc(rows, func(a, b []float64) int { return len(a) - len(b) }); rows[0] = nil`},
		{"", `var rows [][]float64; rows = append(rows, table[0]); rows[0] = nil`},
		{"", `c := maps.Clone(counts); c["a"]++`},
		{"", `keys := slices.Sorted(maps.Keys(counts)); keys[0] = ""`},
		{"", `_ = slices.Contains(xs, 1) && slices.Equal(xs, xs) && slices.Max(xs) > math.Sqrt(2); sort.SearchFloat64s(xs, 1); slices.BinarySearch(xs, 1)`},
		{"", `_ = counter.Get(); _ = last(model).Name`},
		{"", `_ = fmt.Sprint(xs, model, counts, &counter, big1, start, lazy); fmt.Println(strings.Join(words, ""))`},
		{"", `json.Marshal(model); var m Model; json.Unmarshal(data, &m); m.W[0] = 1`},
		{"", `found := re.FindAllString("a", -1); sort.Strings(found); re.ReplaceAll(data, nil)[0] = 1; re.MatchString("")`},
		{"", `z := new(big.Int).Mul(big1, big1); z.Add(z, big1).Mod(z, big1); big1.Cmp(z)`},
		{"", `_ = start.Add(time.Hour).Sub(start); _ = start.Format(time.RFC3339)`},
		{"", `h := fnv.New64a(); h.Write(data); h.Sum64(); hex.EncodeToString(h.Sum(nil)); sha256.Sum256(data)`},
		{"", `var b bytes.Buffer; b.Write(data); b.Bytes()[0] = 1; binary.BigEndian.Uint64(data)`},
		{"", `s := bufio.NewScanner(bytes.NewReader(data)); s.Scan()`},
		{"", `_ = errors.Is(fmt.Errorf("%w", sentinel), sentinel); _ = reflect.DeepEqual(model, model)`},
		{"", `l := list.New(); l.PushBack(model); _ = l.Remove(l.Front()).(*Model).Name`},
		{"", `binary.Write(new(bytes.Buffer), binary.BigEndian, data)`},
		{"", `h := slices.Clone(queue); heap.Init(&h); heap.Push(&h, total); heap.Pop(&h)`},
		{"", `r := rand.New(rand.NewSource(int64(total))); _ = xs[r.Intn(len(xs))]`},
	} {
		if got := written(analyze(t, false, "func() { "+c.code+" }")[0]); got != c.want {
			t.Errorf("%s\n\twrites %q, want %q", c.code, got, c.want)
		}
	}
}

func TestAccumulatorsCarryCapturedMemory(t *testing.T) {
	const merge = `func(a *[]float64, b []float64) { addTo(*a, b) }`
	for fold, want := range map[string]string{
		`func(a *[]float64, i int) { *a = table[i] }`:               "table",
		`func(a *[]float64, i int) { *a = slices.Clone(table[i]) }`: "",
		`func(a *[]float64, i int) { addTo(*a, table[i]) }`:         "",
	} {
		if got := written(analyze(t, false, fold, merge)[1]); got != want {
			t.Errorf("after %s the merge writes %q, want %q", fold, got, want)
		}
	}
}

func TestReducersGetTheirResultsBack(t *testing.T) {
	const reducer = `func(a, b []float64) []float64 { if b == nil { return xs }; return addTo(a, b) }`
	if got := written(analyze(t, false, reducer)[0]); got != "xs" {
		t.Errorf("writes %q, want xs", got)
	}
}

func TestArguments(t *testing.T) {
	for _, c := range []struct {
		closure string
		writes  []bool
		shares  bool
	}{
		{`func(r []float64) []float64 { r[0] = xs[0]; return r }`, []bool{true}, false},
		{`func(m Model) Model { m.Name = "x"; return m }`, []bool{false}, false},
		{`func(a *[]float64, m Model) { *a = append(*a, m.W...) }`, []bool{true, false}, false},
		{
			`func(a *[]float64, r []float64) { if *a == nil { *a = r } else { addTo(*a, r) } }`,
			[]bool{true, true},
			false,
		},
		{`func(x any) { x.([]int)[0] = 1 }`, []bool{true}, false},
		{`func(x any) string { return fmt.Sprint(x) }`, []bool{false}, false},
		{`func(i int) []float64 { return table[i] }`, []bool{false}, true},
		{`func(i int, emit func(Model)) { emit(Model{W: xs}) }`, []bool{false, false}, true},
		{`func(m *Model) { m.W = xs }`, []bool{true}, true},
		{`func(i int) ([]float64, time.Time) { return slices.Clone(xs), start }`, []bool{false}, false},
		{`strings.Fields`, []bool{false}, false},
		{`slices.Sort[[]int]`, []bool{true}, false},
	} {
		got := analyze(t, false, c.closure)[0]
		if !slices.Equal(got.WritesArgument, c.writes) || got.SharesCaptured != c.shares || len(got.Accesses) > 0 {
			t.Errorf("%s\n\twrites arguments %v and %q, shares %v; want %v, nothing, %v",
				c.closure, got.WritesArgument, written(got), got.SharesCaptured, c.writes, c.shares)
		}
	}
}

func TestBehaviour(t *testing.T) {
	for code, want := range map[string]string{
		`_ = fmt.Sprint(total); os.ReadFile("x")`: "",
		`fmt.Println()`:                       "prints",
		`log.Panic()`:                         "prints",
		`println()`:                           "effects prints",
		`fmt.Fprintln(os.Stderr)`:             "effects prints",
		`os.Stdout.WriteString("x")`:          "effects prints",
		`log.Print()`:                         "effects prints",
		`slog.Info("x")`:                      "effects prints",
		`os.WriteFile("x", data, 0)`:          "effects",
		`time.Now()`:                          "varies",
		`rand.Intn(2)`:                        "varies",
		`rand.New(rand.NewSource(1)).Intn(2)`: "",
		`_ = os.Args[0]`:                      "os.Args",
		`os.Getenv("x")`:                      "os.Getenv",
		`time.Local = nil`:                    "time.Local",
		`addTo(nil, nil)`:                     "loops",
		`last(nil)`:                           "loops",
	} {
		answer := analyze(t, false, "func() { "+code+" }")[0]
		words := strings.Fields(answer.Needs)
		for word, holds := range map[string]bool{
			"prints": answer.Prints, "effects": answer.Effects, "varies": answer.Nondeterministic,
			"loops": answer.Loops,
		} {
			if holds {
				words = append(words, word)
			}
		}
		slices.Sort(words)
		if got := strings.Join(words, " "); got != want {
			t.Errorf("%s: got %q, want %q", code, got, want)
		}
	}
}

func TestBodies(t *testing.T) {
	const untouched = linkage.AccessKind(255)
	for code, want := range map[string]linkage.AccessKind{
		`_ = func() float64 { return state.W[0] }`:                        untouched,
		`_ = same(state); f := state.step; _ = f`:                         untouched,
		`_ = func(m *Model) func() { return func() { m.step() } }(state)`: untouched,
		`total = len(state.W)`:                                            linkage.Read,
		`fmt.Println(state)`:                                              linkage.Read,
		`f := state.clone; f()`:                                           linkage.Read,
		`apply(func() { total = len(state.Name) })`:                       linkage.Read,
		`state.Name = "x"`:                                                linkage.Write,
		`p := &state.Name; _ = func() string { return *p }`:               linkage.Point,
		`model = state`:                                                   linkage.Keep,
	} {
		got := untouched
		for _, access := range analyze(t, true, "func(state *Model) { "+code+" }")[0].Accesses {
			if access.Slot.Factory == linkage.Parameter {
				got = min(got, access.Kind)
			}
		}
		if got != want {
			t.Errorf("%s: access of kind %d, want %d", code, got, want)
		}
	}
}

// Each level doubles the chains of calls, until frames are shared.
func TestManyChainsOfCalls(t *testing.T) {
	code := "f0 := func(r []float64) { r[0] = 1 };"
	for i := 1; i <= 30; i++ {
		code += fmt.Sprintf("f%d := func(r []float64) { f%d(r); f%[2]d(r) };", i, i-1)
	}
	if got := written(analyze(t, false, "func() {"+code+"f30(xs) }")[0]); got != "xs" {
		t.Errorf("writes %q, want xs", got)
	}
}
