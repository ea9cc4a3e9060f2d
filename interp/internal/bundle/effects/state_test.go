package effects

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/library"
)

func surveyed(t *testing.T, inFolder bool, source string) *required.Package {
	t.Helper()
	fset, info := token.NewFileSet(), library.NewInfo()
	file, err := parser.ParseFile(fset, "p.go", "package p\n"+source, 0)
	if err != nil {
		t.Fatal(err)
	}
	config := types.Config{Importer: importer.Default()}
	pkg, err := config.Check("p", fset, []*ast.File{file}, info)
	if err != nil {
		t.Fatal(err)
	}
	program := ssa.NewProgram(fset, ssa.BuildSerially|ssa.BareInits)
	for _, imported := range pkg.Imports() {
		program.CreatePackage(imported, nil, nil, true)
	}
	code := program.CreatePackage(pkg, []*ast.File{file}, info, false)
	code.Build()
	p := &required.Package{Path: "p", Importable: true, InFolder: inFolder}
	survey := NewSurvey()
	survey.Add(p, code)
	survey.Conclude()
	return p
}

// wantMembers compares the names of the members whose behaviour passes a test.
func wantMembers(t *testing.T, p *required.Package, test func(required.Behaviour) bool, want string) {
	t.Helper()
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(p.Behaviours)), func(name string) bool {
		return !test(p.Behaviours[name])
	})
	if got := strings.Join(names, " "); got != want {
		t.Errorf("found %s\n  not %s", got, want)
	}
}

func binds(b required.Behaviour) bool { return b.Does&required.NeedsSession != 0 || len(b.Sets) > 0 }

func TestOnlyAMemoIsLeftToEachProcess(t *testing.T) {
	p := surveyed(t, false, `
import ("strings"; "sync"; "sync/atomic")

var ids, numbers, counts, firsts, lengths, stored = table(), table(), table(), table(), table(), table()
var last, calls int
var serial atomic.Int64
var seen, uppers sync.Map
var names []string

func table() map[string]int { return map[string]int{} }

func ID(s string) int       { if _, ok := ids[s]; !ok { ids[s] = len(ids) }; return ids[s] }
func IDs(a, b string) int   { return ID(a) + ID(b) }
func Number(s string) int   { if numbers[s] == 0 { last++; numbers[s] = last }; return numbers[s] }
func Count(s string) int    { counts[s]++; return counts[s] }
func Next() int64           { return serial.Add(1) }
func Seen(s string) bool    { _, was := seen.LoadOrStore(s, true); return was }
func Add(s string) int      { names = append(names, s); return len(names) }
func First(s string, n int) int { if firsts[s] == 0 { firsts[s] = n }; return firsts[s] }
func Put(s string) bool     { stored[s] = len(s); return true }
func Get(s string) int      { return stored[s] }

type interner struct{ ids map[string]int }

var standard = &interner{table()}

func (i *interner) id(s string) int { if i.ids[s] == 0 { i.ids[s] = len(i.ids) + 1 }; return i.ids[s] }
func Intern(s string) int           { return standard.id(s) }

func Forget() { clear(lengths) }
func Length(s string) int { calls++; if lengths[s] == 0 { lengths[s] = len(s) }; return lengths[s] }
func Upper(s string) any  { upper, _ := uppers.LoadOrStore(s, strings.ToUpper(s)); return upper }

var vowels map[rune]bool
var squares = []int{0}

func addVowel(r rune) { vowels[r] = true }
func IsVowel(r rune) bool {
	if vowels == nil { vowels = map[rune]bool{}; addVowel('a') }
	return vowels[r]
}
func Square(n int) int {
	for len(squares) <= n { squares = append(squares, len(squares)*len(squares)) }
	return squares[n]
}`)
	wantMembers(t, p, binds, "Add Count First ID IDs Intern Next Number Put Seen")
}

func TestAStoreInAFolderCountsThroughAnIndirectCall(t *testing.T) {
	p := surveyed(t, true, `
import "sync"

type counting struct{}

var applied, level, prepared int
var rules = map[string]interface{ apply() }{"count": counting{}}
var commands = map[string]func(int){"level": func(n int) { level = n }}
var prepare = sync.OnceFunc(func() { prepared = 1 })
var hook = func() {}

func (counting) apply()     { applied++ }
func Apply(name string)     { rules[name].apply() }
func Do(name string, n int) { commands[name](n) }
func Renoir_lifted(renoir_f *func(int)) { (*renoir_f)(1) }
func Defer(n int)           { defer func() { level = n }() }
func Prepared() int         { prepare(); hook(); return prepared + level }`)
	wantMembers(t, p, binds, "Apply Defer Do")
}

func TestAnotherModulesInternalsInAFolderAreNoSettings(t *testing.T) {
	p := surveyed(t, true, `
import "internal/cpu"

var tables [1]cpu.CacheLinePad
var own [1]int

func Reflect() int { tables[0] = cpu.CacheLinePad{}; return 1 }
func Own() int     { own[0] = 1; return 1 }`)
	wantMembers(t, p, binds, "Own")
}

func TestWhatAnInitTakesFromOutsideStaysInTheSession(t *testing.T) {
	p := surveyed(t, true, `
import ("encoding/json"; "hash/maphash"; "log"; "os"; "sync"; "time")

var region, seed, Started = os.Getenv("REGION"), maphash.MakeSeed(), time.Now()
var home = sync.OnceValue(func() string { return os.Getenv("HOME") })
var logger = log.New(os.Stderr, os.Getenv("PREFIX"), 0)
var config struct{ Rate int }
var level, fixed int
var clocks = map[string]func() time.Time{"now": func() time.Time { return time.Now() }}

func init() {
	load()
	if os.Getenv("DEBUG") != "" { level = 1 }
	fixed = 2
}
func load() { text, _ := os.ReadFile("config"); json.Unmarshal(text, &config) }

type reader interface{ read() int }
type file struct{}
type text struct{}

func (file) read() int   { return len(os.Getenv("FILE")) }
func (text) read() int   { return 1 }
func parse(r reader) int { return r.read() }

var parsed = parse(text{})

func Parsed() int          { return parsed }
func Region() string       { return region }
func Hash(s string) uint64 { return maphash.String(seed, s) }
func Home() string         { return home() }
func Rate() int            { return config.Rate }
func Level() int           { return level }
func Fixed() int           { logger.Print(); return fixed + len(clocks) }`)
	wantMembers(t, p, binds, "Hash Home Level Rate Region Started")
}

func TestTheFunctionsThatMakeKeptObjectsAreKnown(t *testing.T) {
	for _, inFolder := range []bool{false, true} {
		p := surveyed(t, inFolder, `
import "sync"

type symbol struct{ name string }
type Symbol struct{ p *symbol }
type Unit struct{ Name string }
type Order struct{ Cents int }

var symbols = map[string]*symbol{}
var units = map[string]*Unit{"kg": {"kg"}}
var orders = map[int]*Order{}

func Of(s string) Symbol {
	if symbols[s] == nil { symbols[s] = &symbol{s} }
	return Symbol{symbols[s]}
}

type Shape interface{ Sides() int }
type polygon struct{ sides int }

var shapes = map[int]Shape{}
var shared sync.Map

func (p *polygon) Sides() int { return p.sides }
func ShapeOf(n int) Shape {
	if shapes[n] == nil { shapes[n] = &polygon{n} }
	return shapes[n]
}
func Shared(s string) Symbol { p, _ := shared.LoadOrStore(s, &symbol{s}); return Symbol{p.(*symbol)} }

func Register(s string)     { units[s] = &Unit{s} }
func Lookup(s string) *Unit { return units[s] }
func Book(id int)           { orders[id] = &Order{id} }
func Cents(id int) int      { return orders[id].Cents }`)
		wantMembers(t, p, func(b required.Behaviour) bool { return len(b.Interns) > 0 }, "Of Register ShapeOf Shared")
		if len(p.Interned) > 0 {
			t.Errorf("%v count before any cell has made one", p.Interned)
		}
	}
}
