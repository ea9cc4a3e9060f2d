package bundle

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/program"
)

const nearestCell = `type Point struct{ X, Y float64 }
func (p Point) distance(q Point) float64 {
	return math.Hypot(p.X-q.X, p.Y-q.Y)
}
func nearest(centres []Point) func(Point) Point {
	return func(p Point) Point {
		return slices.MinFunc(centres, func(a, b Point) int { return cmp.Compare(p.distance(a), p.distance(b)) })
	}
}
f := nearest([]Point{{1, 2}})`

// linked runs a cell and links the func value that it calls f.
func linked(t testing.TB, p *program.Program, file, text string) linkage.Linker {
	t.Helper()
	if err := p.Run(t.Context(), &catalog.Source{File: file, Line: 1, Text: text}); err != nil {
		t.Fatal(err)
	}
	l := New(p).NewLinker()
	if _, err := l.AddFunc(p.Catalog().Lookup("f").Address.Elem()); err != nil {
		t.Fatal(err)
	}
	return l
}

func sourceOf(t *testing.T, l linkage.Linker) linkage.Source {
	t.Helper()
	source, err := l.Source()
	if err != nil {
		t.Fatal(err)
	}
	return source
}

func TestSourceDependsOnCodeOnly(t *testing.T) {
	p := program.New(program.Options{})
	defer p.Close()
	first := sourceOf(t, linked(t, p, "cell 1", nearestCell))
	second := sourceOf(t, linked(t, p, "cell 2", "unrelated := 1\n"+nearestCell+"\nf = nearest(nil)"))
	if !bytes.Equal(first.Text, second.Text) {
		t.Errorf("the text changed from\n%s\nto\n%s", first.Text, second.Text)
	}
	before, _, _ := bytes.Cut(second.Text, []byte("math.Hypot"))
	at, _ := second.Position(1 + bytes.Count(before, []byte("\n")))
	if at != (linkage.Position{File: "cell 2", Line: 4}) {
		t.Errorf("the call of Hypot is at %+v", at)
	}
}

func TestLoadInterpretsASource(t *testing.T) {
	p := program.New(program.Options{})
	defer p.Close()
	source := sourceOf(t, linked(t, p, "cell", "var f func(int) int\noffset := 0\nfor k := range 1 { f = func(n int) int { return n*k + offset } }"))
	table, err := New(p).Load(source)
	if err != nil {
		t.Fatal(err)
	}
	fn, variables := table.Factories[0]()
	*variables[0].(*int), *table.Globals[0].(*int) = 10, 3
	if got := fn.(func(int) int)(2); got != 23 {
		t.Errorf("got %d, want 23", got)
	}
}

func TestDeclarationsAreThoseThatMayRun(t *testing.T) {
	p := program.New(program.Options{})
	defer p.Close()
	l := linked(t, p, "cell", nearestCell+"\nfunc (p Point) String() string { return os.Args[0] }")
	behaviours, err := l.Analyze(linkage.Question{Roots: []int{0}})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, declaration := range behaviours[0].Declarations {
		names = append(names, declaration.Name)
	}
	if want := []string{"method Point.distance"}; !reflect.DeepEqual(names, want) || behaviours[0].Needs != "" {
		t.Errorf("it uses %q and needs %q, want %q and nothing", names, behaviours[0].Needs, want)
	}
}

// BenchmarkAnalyze compares a closure's first job with its later ones.
func BenchmarkAnalyze(b *testing.B) {
	p := program.New(program.Options{})
	defer p.Close()
	warm := linked(b, p, "cell", nearestCell).(*linker).code
	for name, code := range map[string]func() linkage.Code{
		"first":  func() linkage.Code { return New(p) },
		"cached": func() linkage.Code { return warm },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				l := code().NewLinker()
				if _, err := l.AddFunc(p.Catalog().Lookup("f").Address.Elem()); err != nil {
					b.Fatal(err)
				}
				if _, err := l.Analyze(linkage.Question{Roots: []int{0}}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
