package interp_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var notebookSeeds = flag.Int("notebooks", 8, "how many random notebooks to edit")

// A notebookCell can be written in several ways, all of which fit the other cells.
type notebookCell struct {
	write func(edit *rand.Rand) string
	probe string // an expression that shows what it makes
}

// A notebookMaker adds cells that use the names of earlier ones. Each variable is set once.
type notebookMaker struct {
	*rand.Rand
	cells []notebookCell
	names map[string][]string // by kind
}

const notebookPrelude = `
func list(s *renoir.Stream) (all []string) {
	s.Map(func(x any) string { return fmt.Sprint(x) }).Collect(&all)
	return all
}
func add(sum *int, n int) { *sum += n % 1000 }
func always(*int) bool { return true }`

// notebookForms holds the ways to write each kind of cell. @ is the cell's number, # a small number that each edit
// draws anew, and <kind> an earlier name of that kind.
var notebookForms = []struct {
	kind, name, probe string
	texts             []string
}{
	{"const", "k@", "k@", []string{"const k@ = #", "const (k@ = #; unused@ = #)"}},
	{"int", "v@", "v@", []string{"v@ := #"}},
	{"func", "f@", "f@(2)", []string{
		"func f@(n int) int { return n*<const> + # }", "func f@(m int) int { return m + <int> }",
	}},
	{"stream", "s@", "list(s@)", []string{"s@ := renoir.Range(0, <const>).Map(<func>)"}},
	{"row", "Row@", "Row@{N: 1}", []string{
		"type Row@ struct{ N int }\nfunc (r Row@) Size() int { return r.N + # }",
		"type Row@ struct{ N int; Pad [<const>]int }\nfunc (r Row@) Size() int { return r.N + len(r.Pad) }",
	}},
	{"mapper", "m@", "m@(3)", []string{
		"func m@(n int) int { return n + # }", "func m@(n int) string { return fmt.Sprint(n, <const>) }",
		"func m@(n int) <row> { return <row>{N: n} }",
	}},
	{"other", "t@", "list(t@)", []string{"t@ := <stream>.Map(<mapper>)"}},
	{"const", "k@", "k@", []string{"const k@ = <const> + #"}},
	{"func", "f@", "f@(2)", []string{"func f@(n int) int { return <row>{N: n}.Size() + <func>(#) }"}},
	{"func", "g@[int]", "g@(2)", []string{"func g@[T int | uint](n T) T { return n*<const> + T(<func>(#)) }"}},
	{"func", "h@", "h@(2)", []string{"h@ := func(n int) int { return n + <const>*# + <int> }"}},
	{"func", "h@", "h@(2)", []string{
		"func make@(by int) func(int) int { return func(n int) int { return n*by + <const> + # } }\nh@ := make@(<int>)",
	}},
	{"other", "t@", "list(t@)", []string{"t@ := <stream>.Map(func(n int) <row> { return <row>{N: n + #} })"}},
	{"stream", "s@", "list(s@)", []string{
		"s@ := <stream>.Map(func(n int) int { return <func>(n) % (7 + <const>) })",
		"s@ := <stream>.Filter(func(n int) bool { return n != <int> }).Limit(<const>)",
	}},
	{"stream", "s@", "list(s@)", []string{"s@ := <stream>.Map(<func>).Cache()", "s@ := renoir.Slice([]int{<int>, #})"}},
	{"helper", "build@", "list(build@(renoir.Range(0, 2)))", []string{
		"func build@(s *renoir.Stream) *renoir.Stream { return s.Map(<func>).Limit(<const> + #) }",
		"func build@(s *renoir.Stream) *renoir.Stream { return s.Map(func(n int) int { return n + <const> + <int> }) }",
		"func build@(s *renoir.Stream) *renoir.Stream { return renoir.Range(0, s.Count()+#) }",
	}},
	{"stream", "s@", "list(s@)", []string{"s@ := <helper>(<stream>)"}},
	{"stream", "s@", "list(s@)", []string{
		"s@, _ := <stream>.Iterate(2, #,\n" +
			"func(s *renoir.Stream, _ *int) *renoir.Stream { return s.Map(<func>) }, add, add, always)",
	}},
	{"int", "v@", "v@", []string{"v@ := <func>(<int>) % 5", "v@ := <stream>.Count() + <const>"}},
	{"slice", "xs@", "xs@", []string{"var xs@ []int\n<stream>.Map(func(n int) int { return n + # }).Collect(&xs@)"}},
	{"int", "v@", "v@", []string{"v@ := len(<slice>)"}},
	{"stream", "s@", "list(s@)", []string{"s@ := renoir.Slice(<slice>).Map(<func>)"}},
	{"other", "r@", "r@", []string{"r@ := <row>{N: <int>}"}},
}

// addCell does nothing if the form needs a kind of name that the notebook lacks.
func (m *notebookMaker) addCell(index int) {
	form := notebookForms[index]
	replacements := []string{"@", fmt.Sprint(len(m.cells))}
	for _, kind := range slices.Sorted(maps.Keys(m.names)) {
		names := m.names[kind]
		replacements = append(replacements, "<"+kind+">", names[m.IntN(len(names))])
	}
	fill := strings.NewReplacer(replacements...).Replace
	if strings.Contains(fill(strings.Join(form.texts, "")), "<") {
		return
	}
	m.names[form.kind] = append(m.names[form.kind], fill(form.name))
	m.cells = append(m.cells, notebookCell{probe: fill(form.probe), write: func(edit *rand.Rand) string {
		text := fill(form.texts[edit.IntN(len(form.texts))])
		for strings.Contains(text, "#") {
			text = strings.Replace(text, "#", fmt.Sprint(1+edit.IntN(3)), 1)
		}
		return text
	}})
}

func randomNotebook(random *rand.Rand) []notebookCell {
	m := &notebookMaker{Rand: random, names: map[string][]string{}}
	const firstForms = 7
	for i := range firstForms {
		m.addCell(i)
	}
	for len(m.cells) < 17 {
		m.addCell(random.IntN(len(notebookForms)))
	}
	return m.cells
}

// A reading is what a probe showed while the notebook had some text.
type reading struct {
	texts        []string
	probe, value string
	stale        bool
}

func (r *recorder) read(t *testing.T, texts []string, probe string) reading {
	shown := r.run(t, "fmt.Println("+probe+")")
	var value strings.Builder
	for line := range strings.Lines(shown) {
		if !strings.HasPrefix(line, "note: ") {
			value.WriteString(line)
		}
	}
	return reading{slices.Clone(texts), probe, value.String(), strings.Contains(shown, "stale")}
}

func (r *recorder) runAfresh(t *testing.T, texts []string) {
	r.run(t, "%reset\n"+notebookPrelude)
	for _, text := range texts {
		if err := r.Run(t.Context(), r.cell(text)); err != nil {
			t.Fatal(err)
		}
	}
}

// TestEditedNotebooks holds each result to that of a fresh session on the same text, unless it is noted as stale.
func TestEditedNotebooks(t *testing.T) {
	r := record(t)
	for seed := range uint64(*notebookSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			readings := editRandomly(t, r, rand.New(rand.NewPCG(seed, 0)))
			var fresh []string
			for _, got := range readings {
				if got.stale {
					continue
				}
				if !slices.Equal(fresh, got.texts) {
					fresh = got.texts
					r.runAfresh(t, fresh)
				}
				if want := r.read(t, fresh, got.probe); got.value != want.value || want.stale {
					t.Fatalf("%s showed %s and in a fresh session %s", got.probe, got.value, want.value)
				}
			}
		})
	}
}

func editRandomly(t *testing.T, r *recorder, random *rand.Rand) (readings []reading) {
	cells := randomNotebook(random)
	var texts []string
	for _, cell := range cells {
		texts = append(texts, cell.write(random))
	}
	t.Log("the notebook:\n" + strings.Join(texts, "\n"))
	r.runAfresh(t, texts)
	for round := range 3 {
		for range 2 + random.IntN(5) {
			i := random.IntN(len(cells))
			if random.IntN(4) > 0 {
				texts[i] = cells[i].write(random)
			}
			t.Log(texts[i] + "\n" + r.run(t, texts[i]))
		}
		for _, i := range random.Perm(len(cells))[:len(cells)/2] {
			readings = append(readings, r.read(t, texts, cells[i].probe))
		}
		if round == 0 {
			continue
		}
		t.Log("%rerun\n" + r.run(t, "%rerun"))
		i := random.IntN(len(cells))
		if shown := r.run(t, texts[i]); strings.Contains(shown, "stale") {
			t.Fatalf("running %s again gave a false alarm: %s", texts[i], shown)
		}
		for _, cell := range cells {
			got := r.read(t, texts, cell.probe)
			if got.stale {
				t.Fatalf("%s is stale after %%rerun: %s", cell.probe, r.run(t, "%stale"))
			}
			readings = append(readings, got)
		}
	}
	return readings
}
