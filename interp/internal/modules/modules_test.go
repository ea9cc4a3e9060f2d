package modules

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/renoir-go/renoir/internal/gotool"
	"github.com/renoir-go/renoir/internal/required"
)

// examineIn does all of a build that comes before linking, for a session that starts in a folder of the archive.
func examineIn(t *testing.T, archive, home string, packages ...string) *required.Manifest {
	t.Helper()
	b := builderIn(t, archive, home, packages...)
	all, err := b.load(t.Context())
	if err == nil {
		_, err = b.examine(t.Context(), all)
	}
	if err != nil {
		t.Fatal(err)
	}
	return b.manifest
}

func builderIn(t *testing.T, archive, home string, packages ...string) *builder {
	t.Helper()
	if _, err := gotool.Path(); err != nil {
		t.Skip(err)
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv(gotool.CacheVariable, t.TempDir())
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOWORK", "")
	root := t.TempDir()
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	check(err)
	check(os.CopyFS(root, files))

	b, err := newBuilder(t.Context(), Request{
		Command: "cmd/renoir-repl", Home: filepath.Join(root, home), Packages: packages,
	}, func(string) {})
	check(err)
	check(b.openWork())
	return b
}

func TestAnEditInAVendorFolderIsRefused(t *testing.T) {
	const archive = `
-- a/go.mod --
module a
go 1.26
require c.test/c v1.0.0
replace c.test/c => ../c
exclude d.test/d v1.1.0
-- a/a.go --
package a
import _ "c.test/c"
-- c/go.mod --
module c.test/c
-- c/c.go --
package c
-- a/vendor/modules.txt --
-- a/vendor/c.test/c/c.go --
package c
`
	t.Setenv("GOFLAGS", "-buildvcs=false") // with no -mod
	if goMod := examineIn(t, archive, "a", "a").GoMod; !regexp.MustCompile(`exclude "?d.test/d"? v1.1.0`).Match(goMod) {
		t.Errorf("an exclusion is missing from:\n%s", goMod)
	}
	_, err := builderIn(t, archive+"const Edited = true", "a", "a").load(t.Context())
	if err == nil || !strings.Contains(err.Error(), "c.go differs") {
		t.Errorf("the edit gives %v", err)
	}
}

func TestAWorkspaceAndItsReplacementsCount(t *testing.T) {
	manifest := examineIn(t, `
-- go.work --
go 1.26
use ./a
use ./b
replace c.test/c => ./fork
-- a/go.mod --
module a.test/a/v2
go 1.26
require c.test/c v1.0.0
replace c.test/c => ../nowhere
-- a/notebooks/empty --
-- a/a.go --
package a
import (_ "b"; _ "c.test/c")
-- b/go.mod --
module b
-- b/b.go --
package b
-- fork/go.mod --
module c.test/c
-- fork/c.go --
package c
`, "a/notebooks", "a.test/a/v2")
	for path, folder := range map[string]string{"a.test/a/v2": "a", "b": "b", "c.test/c": "fork"} {
		if p := manifest.Packages[path]; p == nil || filepath.Base(p.Dir) != folder {
			t.Errorf("%s is %+v", path, p)
		}
	}
}

func TestAFunctionsBehaviourIsReadFromItsSource(t *testing.T) {
	p := examineIn(t, `
-- go.mod --
module p
go 1.26
-- p.go --
package p

import (
	"fmt"
	"os"
	"slices"
	"sync"
	"time"
)

type Matrix struct{ data []float64 }

func (m *Matrix) At(i int) float64     { return m.data[i] }
func (m *Matrix) Set(i int, x float64) { m.row()[i] = x }
func (m *Matrix) row() []float64       { return m.data }
func (m Matrix) Sort()                 { slices.Sort(m.data) }
func (m *Matrix) Sorted() *Matrix      { c := &Matrix{slices.Clone(m.data)}; c.Sort(); return c }
func Copy(from, to *Matrix)            { copy(to.data, from.data) }
func Clear(m *Matrix) {
	for i := range slices.All(m.data) {
		m.data[i] = 0
	}
}

type Store interface{ Save() }
type disk struct{}

func (disk) Save()       { os.Remove("x") }
func SaveAll(s Store)    { s.Save() }
func Each[T any](_ []T)  { fmt.Println() }
func Age() time.Duration { return time.Since(time.Time{}) }
func Home() string       { return os.Getenv("HOME") }

var Hook = func(string, int) { os.Remove("x") }

func Fire() { Hook("", 0) }

var (
	count int
	once  sync.Once
	table []int
)

func Next() int   { count++; return count }
func Lookup() int { once.Do(func() { table = []int{1} }); return table[0] }
func Init(n int)  { once.Do(func() { table = []int{n} }) }

var shared, hidden []int

func Shared() []int { return get() }
func get() []int    { return shared }
func Reset()        { get()[0] = 0 }
func Hidden() int   { return hidden[0] }

func (m *Matrix) Raw() []float64 { return m.row() }
func (m *Matrix) View() *Matrix  { return &Matrix{m.data} }
func Fill(dst []int, n int) []int {
	if dst == nil {
		dst = make([]int, n)
	}
	return dst
}
func Scale(x []float64) { scale(2, x) }
func Add(x, y []float64) { add(y, x) }
func scale(by float64, x []float64)
func add(from, dst []float64)
-- p.s --
`, ".", "p").Packages["p"]
	if !slices.Equal(p.Watched, []string{"Hook", "count", "shared"}) {
		t.Errorf("the watched variables are %v", p.Watched)
	}
	for name, want := range map[string]required.Behaviour{
		"Matrix.Sorted": {MakesResults: true}, "Shared": {}, "Matrix.Raw": {Returns: 1},
		"Matrix.View": {MakesResults: true, Returns: 1}, "Fill": {MakesResults: true, Returns: 1},
	} {
		if got := p.Behaviours[name]; !reflect.DeepEqual(got, want) {
			t.Errorf("%s has %+v, want %+v", name, got, want)
		}
	}
	const acts = required.Acts | required.Varies
	for name, want := range map[string]required.Behaviour{
		"Matrix.At": {}, "Lookup": {}, "Scale": {Writes: 1}, "Add": {Writes: 1},
		"Matrix.Set": {Writes: 1}, "Matrix.Sort": {Writes: 1}, "Clear": {Writes: 1}, "Copy": {Writes: 2},
		"Store.Save": {Does: acts}, "SaveAll": {Does: acts}, "Fire": {Does: acts}, "Hook": {Does: required.Acts},
		"Each": {Does: required.Prints},
		"Age":  {Does: required.Varies | required.Observes},
		"Home": {Does: required.NeedsSession | required.Observes},
		"Next": {Sets: []string{"p"}}, "Init": {Sets: []string{"p"}}, "Reset": {Sets: []string{"p"}},
	} {
		if got := p.Behaviours[name]; !reflect.DeepEqual(got, want) {
			t.Errorf("%s has %+v, want %+v", name, got, want)
		}
	}
}
