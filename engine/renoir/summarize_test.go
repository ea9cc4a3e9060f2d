package renoir_test

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/renoir"
)

// openWith starts an engine that has so many bytes for its buffers.
func openWith(t *testing.T, cores int, memory int64) {
	e, err := engine.Open(engine.Config{Cores: cores})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	tuning := job.DefaultTuning
	tuning.Limits.Memory = memory
	experiment.Current().Tune(tuning)
}

type reading struct {
	Site  *string
	Depth int
	Level *float64
	Count int8
}

type siteSummary struct {
	Site     *string
	Depth    int      `by:"Depth,10"`
	Rows     int      `agg:"count"`
	Levels   int      `agg:"count(Level)"`
	Distinct int      `agg:"distinct(Level)"`
	Total    int      `agg:"sum(Count)"`
	Sum      float64  `agg:"sum(Level)"`
	Mean     float64  `agg:"mean(Level)"`
	Std      *float64 `agg:"std(Level)"`
	Min      *float64 `agg:"min(Level)"`
	Max      float64  `agg:"max(Level)"`
	First    *float64 `agg:"first(Level)"`
	Last     *float64 `agg:"last(Level)"`
	Median   *float64 `agg:"median(Level)"`
	High     float64  `agg:"quantile(Level, 0.9)"`
	Top      float64  `agg:"quantile(Level, 1)"`
}

// plainSummary is the model: it sorts the readings into groups, and works each result out from a list.
func plainSummary(readings []reading) (rows []siteSummary) {
	floor := func(r reading) int { return 10 * int(math.Floor(float64(r.Depth)/10)) }
	compare := func(a, b reading) int {
		none := new("")
		return cmp.Or(cmp.Compare(*cmp.Or(a.Site, none), *cmp.Or(b.Site, none)), floor(a)-floor(b))
	}
	for rest := slices.SortedStableFunc(slices.Values(readings), compare); len(rest) > 0; {
		first := rest[0]
		row := siteSummary{Site: first.Site, Depth: floor(first), Max: math.NaN(), High: math.NaN(), Top: math.NaN()}
		var levels []float64
		for ; len(rest) > 0 && compare(rest[0], first) == 0; rest = rest[1:] {
			row.Rows, row.Total = row.Rows+1, row.Total+int(rest[0].Count)
			if level := rest[0].Level; level != nil && !math.IsNaN(*level) {
				levels, row.Sum = append(levels, *level), row.Sum+*level
			}
		}
		n := len(levels)
		row.Levels, row.Mean = n, row.Sum/float64(n)
		if n > 0 {
			sorted := slices.Sorted(slices.Values(levels))
			quantile := func(q float64) float64 {
				low, high := math.Floor(q*float64(n-1)), math.Ceil(q*float64(n-1))
				return sorted[int(low)] + (sorted[int(high)]-sorted[int(low)])*(q*float64(n-1)-low)
			}
			row.First, row.Last, row.Min, row.Max = &levels[0], &levels[n-1], new(sorted[0]), sorted[n-1]
			row.Median, row.High, row.Top = new(quantile(0.5)), quantile(0.9), quantile(1)
			row.Distinct = len(slices.Compact(sorted))
		}
		if n > 1 {
			squares := 0.0
			for _, level := range levels {
				squares += (level - row.Mean) * (level - row.Mean)
			}
			row.Std = new(math.Sqrt(squares / float64(n-1)))
		}
		rows = append(rows, row)
	}
	return rows
}

// alike compares rows field by field, and floats to within rounding.
func alike(a, b siteSummary) bool {
	for i := range reflect.TypeOf(a).NumField() {
		x, y := reflect.Indirect(reflect.ValueOf(a).Field(i)), reflect.Indirect(reflect.ValueOf(b).Field(i))
		if x.CanFloat() && y.CanFloat() {
			if math.IsNaN(x.Float()) != math.IsNaN(y.Float()) || math.Abs(x.Float()-y.Float()) > 1e-7 {
				return false
			}
		} else if !x.Equal(y) {
			return false
		}
	}
	return true
}

func TestSummarizeAgreesWithAPlainModel(t *testing.T) {
	for seed := range uint64(36) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			// With little memory, the larger inputs are handed on in parts, and their groups are sorted on disk.
			openWith(t, 1+int(seed%3)*2, []int64{1 << 30, 1 << 10}[seed/6%2])
			readings := make([]reading, []int{0, 1, 9, 300, 5000, 30_000}[seed%6])
			sites, depths, levels := 1+random.IntN(3), []int{1, 30, 50_000}[seed/12], 1<<random.IntN(16)
			for i := range readings {
				r := reading{Depth: random.IntN(depths) - depths/2, Count: int8(random.IntN(256))}
				if site := random.IntN(sites); site > 0 {
					r.Site = new(strings.Repeat("s", site))
				}
				switch random.IntN(6) {
				case 0:
				case 1:
					r.Level = new(math.NaN())
				default:
					r.Level = new(float64(random.IntN(levels)-levels/3) / 8)
				}
				readings[i] = r
			}
			var got []siteSummary
			renoir.Slice(readings).Summarize(siteSummary{}).Collect(&got)
			want := plainSummary(readings)
			if len(got) != len(want) {
				t.Fatalf("%d rows, want %d", len(got), len(want))
			}
			for i := range want {
				if !alike(got[i], want[i]) {
					t.Fatalf("row %d is\n%+v, want\n%+v", i, got[i], want[i])
				}
			}
		})
	}
}

// outcome returns a stream's elements as text, or how it fails.
func outcome[T any](stream func() *renoir.Stream) (text string) {
	defer func() {
		if cause := recover(); cause != nil {
			text = fmt.Sprint(cause)
		}
	}()
	var rows []T
	stream().Collect(&rows)
	return fmt.Sprint(rows)
}

func summarized[Row, T any](elements ...T) string {
	return outcome[Row](func() *renoir.Stream { return renoir.Slice(elements).Summarize(*new(Row)) })
}

func TestSummarizeAtItsEdges(t *testing.T) {
	openWith(t, 3, 1<<30)
	type totals struct {
		N    int      `agg:"count"`
		Sum  int64    `agg:"sum(Value)"`
		Mean float64  `agg:"mean(Value)"`
		Min  *int64   `agg:"min(Value)"`
		Mid  *float64 `agg:"-"`
	}
	type smallSum struct {
		Value int8
		Sum   int8 `agg:"sum(Value)"`
	}
	type checksum struct {
		Sum uint64 `agg:"sum(Value)"`
	}
	type tenths struct {
		Value float64 `by:",0.1"`
		N     int     `agg:"count"`
	}
	type days struct {
		Day time.Time `by:"Value,24h"`
		N   int       `agg:"count"`
	}
	type weekdays struct {
		Day time.Weekday `by:"Weekday"`
	}
	type hours struct {
		Hour int `by:"UTC.Hour,12"`
		Year int `agg:"max(Year)"`
	}
	type seconds struct {
		Mean float64 `agg:"mean(Value.Seconds)"`
	}
	rome, err := time.LoadLocation("Europe/Rome")
	if err != nil {
		t.Skip("no time zones: ", err)
	}
	clocksChange := time.Date(2025, 3, 30, 0, 30, 0, 0, rome)
	for _, c := range [][2]string{
		{summarized[totals, int64](), "[{0 0 NaN <nil> <nil>}]"},
		{summarized[totals, int64](math.MaxInt64, math.MaxInt64, -math.MaxInt64, -math.MaxInt64+4), "[{4 4 1 "},
		{
			summarized[totals, int64](math.MaxInt64, 1),
			"Sum is 9223372036854775808, which does not fit in its type, int64",
		},
		{summarized[totals, int64](math.MinInt64, -1), "which does not fit in its type, int64"},
		{summarized[smallSum, int8](1, 100, 100), "Sum is 200 for Value 100, which does not fit in its type, int8"},
		{summarized[checksum, uint64](math.MaxUint64, 3), "[{2}]"},
		{summarized[tenths](0.3, 0.39, -0.01, 0.7, math.NaN(), math.NaN()), "[{NaN 2} {-0.1 1} {0.3 2} {0.7 1}]"},
		{summarized[tenths](math.Copysign(0, -1), 0.05), "[{0 2}]"},
		{summarized[hours](clocksChange, clocksChange.Add(time.Hour)), "[{0 2025} {12 2025}]"},
		{summarized[seconds](new(time.Second), nil, new(2*time.Second)), "[{1.5}]"},
		{summarized[days](clocksChange, clocksChange.Add(20*time.Hour)), "[{2025-03-30 00:00:00 +0100 CET 2}]"},
		{summarized[weekdays](clocksChange, clocksChange.AddDate(0, 0, -1)), "[{Sunday} {Saturday}]"},
		{summarized[struct{ Depth int }](&reading{}, nil), "an element is nil"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

type article struct {
	Shop  string
	Price int
}

type order struct {
	article
	Units int
	Err   error
}

func (o order) Price() int { return o.article.Price * o.Units }

func TestSummarizeFindsNamesAsGoDoes(t *testing.T) {
	openWith(t, 2, 1<<30)
	orders := []order{{article{"a", 2}, 3, io.EOF}, {article{"a", 5}, 2, nil}, {article{"b", 1}, 1, io.EOF}}
	type prices struct {
		Method int `agg:"sum(Price)"`
		Field  int `agg:"sum(article.Price)"`
	}
	type shop struct{ Shop string }
	type embedding struct {
		shop
		prices
		Nested prices
	}
	type structAsKey struct{ article }
	type wrong struct {
		Inner struct {
			N int `agg:"sum(Unit)"`
		}
	}
	type failures struct {
		N    int    `agg:"count(Err.Error)"`
		Last string `agg:"last(Err.Error)"`
	}
	type messages struct {
		Text string `by:"Err.Error"`
	}
	type months struct {
		Name string `by:"String"`
	}
	for _, c := range [][2]string{
		{summarized[prices](orders...), "[{17 8}]"},
		{summarized[embedding](orders...), "[{{a} {16 7} {16 7}} {{b} {1 1} {1 1}}]"},
		{summarized[structAsKey](orders...), "[{{a 2}} {{a 5}} {{b 1}}]"},
		{summarized[wrong](orders...), "wrong.Inner.N: renoir_test.order has no field or method Unit; did you mean"},
		{summarized[failures](orders...), "[{2 EOF}]"},
		{summarized[messages](orders...), "its type must be *string"},
		{summarized[months, fmt.Stringer](time.May, time.April, time.May), "[{April} {May}]"},
		{summarized[months, fmt.Stringer](time.May, nil), "an element is nil"},
	} {
		if !strings.Contains(c[0], c[1]) {
			t.Errorf("got %s, want %s", c[0], c[1])
		}
	}
}

func TestSummarizeOfLongListsLosesNoValue(t *testing.T) {
	openWith(t, 2, 1<<30)
	type thirds struct {
		Value    int     `by:",3001"`
		Distinct int     `agg:"distinct(Value)"`
		Median   float64 `agg:"median(Value)"`
	}
	got := outcome[thirds](func() *renoir.Stream { return renoir.Range(0, 9003).Summarize(thirds{}) })
	if want := "[{0 3001 1500} {3001 3001 4501} {6002 3001 7502}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSummarizeRefusesWrongTagsAtTheCall(t *testing.T) {
	openWith(t, 1, 1<<30)
	number, text := reflect.TypeFor[int](), reflect.TypeFor[string]()
	for want, field := range map[string]reflect.StructField{
		"has no field or method Lewel; did you mean Level?":        {Type: number, Tag: `agg:"count(Lewel)"`},
		"is a key, but renoir_test.reading has no field or method": {Type: number},
		"has no field or method Altitude; there is Site, Depth":    {Type: number, Tag: `by:"Altitude"`},
		"there is no function avg; did you mean mean?":             {Type: number, Tag: `agg:"avg(Depth)"`},
		"its type must be float64, not int":                        {Type: number, Tag: `agg:"mean(Depth)"`},
		"its type must be *string, not string":                     {Type: text, Tag: `by:"Site"`},
		"sum takes numbers or bools; Site is string":               {Type: number, Tag: `agg:"sum(Site)"`},
		"sum takes a field":                                        {Type: number, Tag: `agg:"sum"`},
		"a fraction from 0 to 1":                                   {Type: number, Tag: `agg:"quantile(Depth, 95)"`},
		`must be a whole number above zero, not "0.5"`:             {Type: number, Tag: `by:"Depth,0.5"`},
		"`aggr:\"count\"` is not well formed":                      {Type: number, Tag: `aggr:"count"`},
		"is not well formed":                                       {Type: number, Tag: `agg:count`},
	} {
		field.Name = "X"
		row := reflect.Zero(reflect.StructOf([]reflect.StructField{field})).Interface()
		got := outcome[int](func() *renoir.Stream {
			renoir.Slice([]reading{}).Summarize(row)
			return renoir.Range(0, 0)
		})
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

type event struct{ Key, Time, ID int }

func randomEvents(random *rand.Rand, n, keys int) []event {
	events := make([]event, n)
	for i := range events {
		events[i] = event{random.IntN(keys), random.IntN(n/4 + 2), i}
	}
	return events
}

func keyOf(e event) int  { return e.Key }
func timeOf(e event) int { return e.Time }

func TestAsOfJoinAgreesWithASearch(t *testing.T) {
	openWith(t, 3, 1<<10)
	for seed := range uint64(9) {
		random := rand.New(rand.NewPCG(seed, 1))
		sizes := []int{0, 20, 3500}
		lefts, rights := randomEvents(random, sizes[seed%3], 4), randomEvents(random, sizes[seed/3], 3)
		var got, want [][2]int
		for _, l := range lefts {
			best := event{Time: -1, ID: -1}
			for _, r := range rights {
				if r.Key == l.Key && r.Time <= l.Time && r.Time >= best.Time {
					best = r
				}
			}
			want = append(want, [2]int{l.ID, best.ID})
		}
		renoir.Slice(lefts).AsOfJoin(renoir.Slice(rights), keyOf, keyOf, timeOf,
			timeOf, func(l event, r *event) [2]int {
				return [2]int{l.ID, cmp.Or(r, &event{ID: -1}).ID}
			}).SortedBy(func(a, b [2]int) int { return a[0] - b[0] }).Collect(&got)
		if !slices.Equal(got, want) {
			t.Errorf("seed %d: the pairs differ", seed)
		}
	}
}

func TestKeyedSortedLimitByKeepsEachKeysFirst(t *testing.T) {
	openWith(t, 3, 1<<20)
	byTime := func(a, b event) int { return a.Time/50 - b.Time/50 }
	for _, keys := range []int{1, 40, 9000} {
		events := randomEvents(rand.New(rand.NewPCG(2, 2)), 20_000, keys)
		var got map[int][]event
		renoir.Slice(events).GroupBy(keyOf).SortedLimitBy(byTime, 3).
			Fold([]event{}, func(list *[]event, e event) { *list = append(*list, e) }).Collect(&got)
		want := map[int][]event{}
		for _, e := range slices.SortedStableFunc(slices.Values(events), byTime) {
			if len(want[e.Key]) < 3 {
				want[e.Key] = append(want[e.Key], e)
			}
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("with %d keys, key 0 has %v, want %v", keys, got[0], want[0])
		}
	}
}

func TestSkipCountsAcrossReplicas(t *testing.T) {
	openWith(t, 3, 1<<30)
	for n, want := range map[int]string{0: "[0 1 2 3 4 5 6]", 4: "[4 5 6]", 7: "[]", 99: "[]", -1: "at least 0"} {
		got := outcome[int](func() *renoir.Stream { return renoir.Range(0, 7).Skip(n) })
		if !strings.Contains(got, want) {
			t.Errorf("Skip(%d) gives %s, want %s", n, got, want)
		}
	}
}

func TestKeyedSinks(t *testing.T) {
	openWith(t, 3, 1<<30)
	type place struct{ Depth int }
	events := renoir.Slice([]event{{10, 1, 0}, {9, 2, 1}, {10, 3, 2}})
	written := func(write func(string, ...renoir.Option)) string {
		path := filepath.Join(t.TempDir(), "out")
		write(path)
		text, _ := os.ReadFile(path)
		return string(text)
	}
	places := events.KeyBy(keyOf).Map(func(_ int, e event) *place { return &place{e.Time} })
	for want, got := range map[string]string{
		"Key,Value\n9,1\n10,2\n":       written(events.GroupByCount(keyOf).WriteCSV),
		"Key,Depth\n9,2\n10,1\n10,3\n": written(places.WriteCSV),
		`{"Key":9,"Depth":2}`:          written(places.WriteJSONLines),
		"Key.Depth,Value.Key,Value.Time,Value.ID\n1,10,1,0\n": written(
			events.KeyBy(func(e event) place { return place{e.Time} }).WriteCSV),
	} {
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	path := filepath.Join(t.TempDir(), "out.parquet")
	places.WriteParquet(path)
	type row struct{ Key, Depth int }
	read := func() *renoir.Stream { return renoir.Parquet(path, row{}) }
	if got := outcome[row](read); got != "[{9 2} {10 1} {10 3}]" {
		t.Errorf("the Parquet file holds %s", got)
	}
	type deepest struct {
		Depth int `agg:"max(Depth)"`
	}
	if got := outcome[deepest](func() *renoir.Stream { return read().Summarize(deepest{}) }); got != "[{3}]" {
		t.Errorf("a summary of one of its columns gives %s", got)
	}
	seen := make(chan int, 3)
	places.ForEach(func(key int, p *place) { seen <- key * p.Depth })
	if sum := <-seen + <-seen + <-seen; sum != 58 || places.Count() != 3 {
		t.Errorf("ForEach saw %d, and Count gives %d", sum, places.Count())
	}
}

func TestExtremesOfStringsAndTimes(t *testing.T) {
	openWith(t, 3, 1<<30)
	events := renoir.Slice([]event{{0, 9, 0}, {0, -5, 1}, {0, 10, 2}, {0, -5, 3}, {0, 10, 4}})
	text := func(e event) string { return fmt.Sprint(e.Time) }
	instant := func(e event) *time.Time { return new(time.Unix(0, int64(e.Time))) }
	for i, c := range []struct {
		extremes *renoir.Keyed
		want     int
	}{
		{events.GroupByMinElement(keyOf, text), 1}, {events.GroupByMaxElement(keyOf, text), 0},
		{events.GroupByMinElement(keyOf, instant), 1}, {events.GroupByMaxElement(keyOf, instant), 2},
	} {
		var got map[int]event
		c.extremes.Collect(&got)
		if got[0].ID != c.want {
			t.Errorf("case %d gives element %d, want %d", i, got[0].ID, c.want)
		}
	}
}
