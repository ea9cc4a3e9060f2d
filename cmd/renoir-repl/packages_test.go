package main

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
	"golang.org/x/tools/txtar"
)

// A team has the modules of testdata/modules.txtar, some in folders and some behind a proxy.
type team struct {
	home
	env []string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTeam(t *testing.T) team {
	if runtime.GOOS == "windows" {
		t.Skip("the cells use a Unix shell")
	}
	tm := team{home: newHome(t)}
	archive, err := txtar.ParseFile("testdata/modules.txtar")
	must(t, err)
	files, err := txtar.FS(archive)
	must(t, err)
	must(t, os.CopyFS(tm.work, files))

	proxy := filepath.Join(tm.work, "proxy")
	published, _ := fs.Glob(files, "published/*/*@*")
	for _, folder := range published {
		path, version, _ := strings.Cut(strings.TrimPrefix(folder, "published/"), "@")
		m := module.Version{Path: path, Version: version}
		publish(t, filepath.Join(proxy, path, "@v"), m, filepath.Join(tm.work, folder))
	}
	// Renoir's own modules must come from the usual cache, or all of it would be compiled again. So the published
	// ones go there too, and are taken out afterwards.
	cache, err := exec.Command("go", "env", "GOMODCACHE").Output()
	must(t, err)
	t.Cleanup(func() {
		for _, folder := range []string{publisher, "cache/download/" + publisher} {
			must(t, os.RemoveAll(filepath.Join(strings.TrimSpace(string(cache)), folder)))
		}
	})
	tm.env = []string{
		"GOPROXY=file://" + proxy, "GONOSUMDB=*", "GOFLAGS=-modcacherw", "GOWORK=", "RENOIR_CACHE=" + t.TempDir(),
	}
	return tm
}

const publisher = "renoir.test"

func publish(t *testing.T, folder string, m module.Version, source string) {
	must(t, os.MkdirAll(folder, 0o700))
	archive, err := os.Create(filepath.Join(folder, m.Version+".zip"))
	must(t, err)
	must(t, zip.CreateFromDir(archive, m, source))
	must(t, archive.Close())
	earlier, _ := os.ReadFile(filepath.Join(folder, "list")) // the first version has none
	for name, text := range map[string]string{
		"list":              string(earlier) + m.Version + "\n",
		m.Version + ".mod":  "module " + m.Path + "\n\ngo 1.23\n",
		m.Version + ".info": `{"Version":"` + m.Version + `"}`,
	} {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
}

func (tm team) command(t *testing.T, folder string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), binary, append([]string{"-keep-going"}, args...)...)
	cmd.Dir, cmd.Env = filepath.Join(tm.work, folder), append(tm.home.command(t).Env, tm.env...)
	return cmd
}

// A step is a cell, and regular expressions for what it shows. One that starts with ! must not match.
type step []string

// run runs the steps as one script.
func run(t *testing.T, cmd *exec.Cmd, steps ...step) {
	t.Helper()
	const mark = "=====\n"
	var script []string
	for _, s := range steps {
		script = append(script, s[0], fmt.Sprintf("fmt.Print(%q)", mark))
	}
	cmd.Stdin = strings.NewReader(cells(script...))
	output, _ := cmd.CombinedOutput() // some steps fail
	shown := strings.Split(string(output), mark)
	if len(shown) != len(steps)+1 {
		t.Fatalf("the session ended after %d steps:\n%s", len(shown)-1, output)
	}
	for i, s := range steps {
		for _, pattern := range s[1:] {
			pattern, unwanted := strings.CutPrefix(pattern, "!")
			if regexp.MustCompile("(?m)"+pattern).MatchString(shown[i]) == unwanted {
				t.Errorf("%s\nshows:\n%s\nwhich must match /%s/: %v", s[0], shown[i], pattern, !unwanted)
			}
		}
	}
}

func digestOfFiles(t *testing.T, folder string) string {
	h := sha256.New()
	must(t, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(path) != ".go" {
			content, _ := os.ReadFile(path) // a folder has none
			fmt.Fprintln(h, path, string(content))
		}
		return err
	}))
	return string(h.Sum(nil))
}

const earlierWork = `
type Line struct{ Cents int; Tag any }
type Half struct{}
func (l Line) String() string { return fmt.Sprint("line ", l.Cents) }
func counter() func() int { n := 0; return func() int { n++; return n } }
lines := []Line{{100, Half{}}, {250, []int{1}}}
first, next, k := &lines[0], counter(), 3
next()
scaled := renoir.Slice(lines).Map(func(l Line) int { return l.Cents * k })
cached := scaled.Cache()
count := cached.Count()
ready := make(chan int, 1)
zero := math.Copysign(0, -1)
os.Setenv("KEPT", "yes")
fmt.Println("an effect")`

func TestASessionUnderAModuleGoesOnWithItsPackages(t *testing.T) {
	tm := newTeam(t)
	before := digestOfFiles(t, filepath.Join(tm.work, "shop"))
	run(t, tm.command(t, "shop", "-mode", "interpret", "-cores", "2", "-local-peers", "1"),
		step{earlierWork},
		step{`import ("shop/pricing"; "shop/flows"; _ "shop/plugin"; "shop/internal/fast"; "renoir.test/sets")
			import ("shop/rates"; "shop/plugin/kinds"; "renoir.test/money.v1")
			import ("renoir.test/money.v1/locale"; "renoir.test/money.v1/rounding")
			fmt.Println(lines, first == &lines[0], lines[0].Tag == Half{}, next(), count, zero, os.Getenv("KEPT"))`,
			`^\[line 100 line 250\] true true 2 2 -0 yes$`, `cached is stale.*%rerun`, `ready is stale.*a channel`,
			`!an effect`, `!(count|scaled|next) .*stale`},
		step{`k = 2; var all []int; scaled.Collect(&all); fmt.Println(all)`, `^\[200 500\]$`, `!stale`},
		step{"k = 3\n%rerun", `ran again what made cached and ready$`},
		step{"lines := []Line{{100, Half{}}, {250, []int{1}}}\n%stale", `up to date`},
		step{`%peers`, `alive`},

		step{`func (Half) Apply(m pricing.Money) pricing.Money { return pricing.Cents(1) }
			total := pricing.Total(lines, func(l Line) pricing.Money { return pricing.Cents(l.Cents) })
			fmt.Println(total.Taxed(), pricing.ApplyAll(total, Half{}), fast.Double(4), fast.Pair("a"))`,
			`^385c 1c 8 \[a a\]$`},
		step{`currencies, halves := pricing.Currencies(), sets.Of(Half{})
			same := any(currencies).(*sets.Set[string])
			fmt.Printf("%v %v %T %v\n", slices.Sorted(currencies.All()), halves, halves, same)`,
			`^\[EUR USD\] 1 members \*sets.Set\[main.Half\] 2 members$`},
		step{`flows.Squares(4).Collect(&all); fmt.Println(all)`, `^\[0 1 4 9\]$`, `!in the session`},
		step{`flows.Above(flows.Squares(4), 1).Count()`, `^2$`, `!in the session`},
		step{`flows.Running(5)`, `^20$`, `total may be written`},
		step{`fmt.Println(flows.Digits(4))`, `^0123$`},
		step{`flows.Inverses().Count()`, `divide by zero`, `^raised at .*flows.go:36$`},
		step{`%doc flows`, `Inverses`, `!Renoir_`},
		step{`type Ranked struct{ rates.Base }; rates.Rank(Ranked{rates.Base{4}})`, `^4$`},
		step{`rates.NewVector(1).At(2)`, `index out of range`, `^raised at .*rates.go:8$`},
		step{`units.Cent`, `undefined: units; import "units" to have that package`},
		step{`%doc pricing.Cents`, `func Cents\(n int\) Money`, `makes an amount`},
		step{`%require`, `^renoir.test/sets +v1.0.0 +sets$`, `^shop +=> .*shop +flows fast plugin kinds pricing rates$`},

		step{`table := pricing.NewTable()
			renoir.Range(0, 4).Map(func(n int) pricing.Money { return table.Price(n) }).Count()`,
			`^4$`, `without the peers`, `!in the session`},
		step{"%sh echo 'func Broken(' >> pricing/pricing.go; echo 'package other' > pricing/other.go\n%mode auto\n" + `
			log, _ := filepath.Abs("../log")
			var sum pricing.Money
			renoir.Range(0, 8).Map(func(n int) pricing.Money {
				pricing.Log(log)
				if !currencies.Has("EUR") || !halves.Has(Half{}) || len(pricing.Plugins) != 1 {
					panic("something is missing")
				}
				return table.Price(1).Plus(pricing.Cents(fast.Double(fast.Pair(n)[1])))
			}).Shuffle().ReduceAssoc(pricing.Money.Plus).Last(&sum)
			calls, _ := os.ReadFile(log)
			fmt.Println(sum, len(calls))`, `^96c 8$`, `compiled this job`, `!in the session`, `!without the peers`},
		step{`type Sums struct{ Cents int "agg:\"sum(Price.InCents)\"" }
			type Sale struct{ Price pricing.Money }
			renoir.Range(0, 4).Map(func(n int) Sale { plugin.Logger.Print(n); return Sale{pricing.Cents(n)} }).
				Summarize(Sums{})`, `^ +6$`, `^plugin: 3$`, `!plugin starts`, `!in the session`},
		step{`onPeers := renoir.Range(0, 6).Map(pricing.Cents).Cache()
			var amounts []pricing.Money
			onPeers.Collect(&amounts); fmt.Println(amounts)`, `^\[0c 1c 2c 3c 4c 5c\]$`, `!without the peers`},
		step{`euro := pricing.Euro`},
		step{`func usual() *pricing.Currency { for start := time.Now(); time.Since(start) < 1500*time.Millisecond; {}; return pricing.Euro }
			usual() == euro`, `^true$`, `pointers such as those of pricing.Euro`},
		step{`vector := rates.NewVector(1)
			var boxed []any
			renoir.Range(0, 8).Map(rates.Check).Shuffle().FlatMap(func(err error) []any {
				rates.NewVector(1).Add(vector)
				rates.Say("said\n")
				if rates.IsHidden(err) == (err == rates.ErrOdd) {
					panic("an error is not itself")
				}
				return []any{err, rates.Boxed(1), pricing.Euro}
			}).Collect(&boxed)
			times := map[any]int{}
			for _, v := range boxed { times[v]++ }
			fmt.Println(times[rates.Base{1}], times[rates.ErrOdd], times[rates.Check(0)], times[pricing.Euro])`,
			`^8 4 4 8$`, `(^said\n){8}`, `!in the session`},
		step{`type Row struct{ A money.Amount; Limit *big.Int }
			currency := []*money.Currency{money.EUR, money.Lookup("NOK"), money.Old("SEK")}
			locale.Twice("a")
			var rows []Row
			own := renoir.Range(0, 9).Map(func(n int) Row { return Row{money.In(currency[n%3]), money.Limit} }).
				Shuffle().Filter(func(r Row) bool {
					c := r.A.Currency
					isKnown := c == money.EUR || c == money.Lookup("NOK") || c == money.Old("SEK")
					return isKnown && r.A.IsIntact() && r.Limit == money.Limit &&
						euro == pricing.Euro && locale.Upper("b") == "Bone"
				})
			own.Collect(&rows)
			fmt.Println(len(slices.DeleteFunc(rows, func(r Row) bool {
				return !r.A.IsIntact() || !slices.Contains(currency, r.A.Currency)
			})))`, `^9$`, `!in the session`},
		step{`oslo := money.MarketOf("Oslo")
			renoir.Range(0, 8).Map(func(n int) int { return n }).
				Map(func(int) *money.Market { return money.MarketOf("Oslo") }).
				Shuffle().Filter(func(m *money.Market) bool { return m == oslo }).Count()`,
			`^8$`, `a \*money.Market, which its package may know by its address`},
		step{`renoir.Range(0, 8).Filter(func(int) bool { return money.MarketOf("Oslo") == oslo }).Count()`, `^8$`},
		step{`renoir.Range(0, 8).Map(func(int) money.Label { return money.LabelOf("a") }).
				Shuffle().Filter(func(l money.Label) bool { return l == money.LabelOf("a") }).Count()`,
			`^8$`, `a \*money.unit, which its package may know by its address`},
		step{`renoir.Slice([]string{"a", "a"}).Map(money.VenueOf).
				Shuffle().Filter(func(v money.Venue) bool { return v == money.VenueOf("a") }).Count()`,
			`^2$`, `a money.Venue, which its package may know by its address`},
		step{`var factory interface{ Make(string) *kinds.Kind } = kinds.Factory{}
			kind := factory.Make("a")
			renoir.Slice([]*kinds.Kind{kind}).Shuffle().Filter(func(k *kinds.Kind) bool { return k == kind }).Count()`,
			`^1$`},
		step{`renoir.Slice([]string{"x", "y"}).Filter(func(w string) bool { return locale.Word(w) > 0 }).Count()
			locale.Rank("x") + locale.Rank("y")`, `^3$`, `uses locale.Word, so`},
		step{`limit := money.Limit
			limit.SetInt64(8)
			var limits []*big.Int
			renoir.Range(0, 1).FlatMap(func(int) []*big.Int { return []*big.Int{limit, new(big.Int).Set(limit)} }).
				Collect(&limits)
			fmt.Println(limits, limits[0] == money.Limit)`, `^\[8 8\] true$`, `!in the session`},
		step{`func show(f func(int) string) { var s string; renoir.Range(0, 1).Map(f).Last(&s); fmt.Println(s) }
			locale.Word("w"); show(func(int) string { return fmt.Sprint(locale.Rank("w")) })`,
			`^3$`, `what locale.Word sets`},
		step{`locale.Speak("DE"); show(func(int) string { return locale.Language() })`,
			`^de$`, `what locale.Speak sets`},
		step{`locale.Default().Indent(2); show(func(int) string { return locale.Print("a") })`,
			`^>>a$`, `locale.standard`},
		step{`renoir.Slice([]string{"r"}).Map(locale.Rule).Count(); locale.Rules()`, `^"?r"?$`},
		step{`rounding.Prefer(rounding.Places(2)); show(func(int) string { return fmt.Sprint(rounding.Number(1)) })`,
			`^1.00$`, `what rounding.Prefer sets`},
		step{`orders := flows.Orders(5, func(id int) bool { return id != k }, map[int]int{1: 0, 2: 0, 3: 0})
			var got []int
			flows.Above(orders, 0).Map(flows.Plus).Collect(&got)
			slices.Sort(got); fmt.Println(got)`,
			`^\[12322 48842\]$`, `compiled this job`, `!in the session`, `!without the peers`},
		step{`tally := new(pricing.Tally)
			bumps := renoir.Range(0, 8).Map(func(n int) int { tally.Bump(); return n })
			bumps.Count()`, `pricing.Tally.Bump has written to tally.*run it again`},
		step{`bumps.Count(); tally.N`, `tally may be written`, `^8$`},
		step{`renoir.Range(0, 8).Replay(2, pricing.Tally{},
				func(s *renoir.Stream, t *pricing.Tally) *renoir.Stream {
					return s.Map(func(n int) int { t.Bump(); return n })
				},
				func(sum *int, n int) { *sum += n }, func(t *pricing.Tally, sum int) {},
				func(*pricing.Tally) bool { return true })`,
			`pricing.Tally.Bump has written to the loop's state`},
		step{"%mode interpret\n%leave\n" + `renoir.Range(0, 4).ForEach(func(n int) { table.Put(n, pricing.Cents(n)) })
			table.Price(3)`, `table may be written by pricing.Table.Put`, `3c`},
		step{`renoir.Range(0, 4).ForEach(func(n int) { vector.Raw()[0]++ }); vector.At(0)`, `vector is written`, `^4$`},
		step{`renoir.Range(1, 2).Map(vector.At).Count()`, `^raised at .*rates.go:8$`},
		step{`renoir.Range(0, 4).ForEach(func(int) { rates.ByCity["Oslo"] *= 1 })`, `uses rates.ByCity, so`},
		step{`rate := renoir.Range(0, 1).Map(func(int) int { return rates.Current().N + rates.ByCity["Oslo"] })
			rate.Count()`, `!in the session`},
		step{
			`rates.ByCity["Oslo"] = 2; rate.Count(); rates.ByCity["Oslo"] = 1`,
			`rates.ByCity, which a cell has changed`,
		},
		step{`rates.Current().N = 2; rate.Count()`, `rates.current, which a cell has changed`},
		step{`pricing.SetDiscount(3)
			renoir.Range(0, 1).Map(func(int) int { return pricing.Discount() }).Count()`,
			`pricing.SetDiscount.*in the session`},

		step{`taxed := renoir.Slice(lines).Map(func(l Line) string { return pricing.Cents(l.Cents).Taxed().String() })
			func tax() int { return pricing.Tax }`},
		step{"%require shop", `cannot require shop: .*pricing`},
		step{"%sh rm pricing/other.go\n" +
			"%sh cd pricing; sed -e '$d' -e 's/Tax = 10/Rate = 50/; s/+ Tax/+ Rate/' *.go > x\n" +
			"%sh cd pricing; sed 's/N int/M, N int/' x > pricing.go; rm x\n" +
			"%require shop",
			`total are stale: the code of shop has changed`, `tax is set aside.*pricing.Tax`,
			`tally is stale.*its type or its code has changed`,
			`set again: .*what pricing.SetDiscount sets`, `!(lines|count|next).* stale:`},
		step{`var texts []string; taxed.Collect(&texts); fmt.Println(texts, total)`,
			`^\[150c 375c\] 350c$`, `total is stale`},
		step{"%rerun\nfmt.Println(total.Taxed(), next())", `^525c 3$`},
		step{"%sh echo 'const Tax = 7' >> pricing/pricing.go\n%require shop\ntax()", `^7$`},
	)
	if digestOfFiles(t, filepath.Join(tm.work, "shop")) != before {
		t.Error("the module's files have changed")
	}
}

func TestABadRequirementLeavesTheSessionAsItWas(t *testing.T) {
	tm := newTeam(t)
	tm.write(t, "shop/go.sum", "renoir.test/sets v1.0.0 h1:"+strings.Repeat("A", 43)+"=\n")
	run(t, tm.command(t, "", "-mode", "interpret"),
		step{`ready := make(chan int, 1); ready <- 7`},
		step{`import "github.com/shopspring/decimal/sub"`, `first say %require github.com/shopspring/decimal$`},
		step{`import "shop/pricing"`, `%require shop => FOLDER`},
		step{`%require renoir.test/nothing`, `cannot require renoir.test/nothing: .*no such file`},
		step{`%require renoir.test/sets@v9.0.0`, `cannot require renoir.test/sets: .*v9.0.0`},
		step{`%require golang.org/x/text@v0.3.0`, `conflicts with Renoir's own v0`},
		step{`%require shop => nowhere`, `nowhere has no go.mod`},
		step{`%require shop => units`, `units holds the module units, not shop`},
		step{`%require shop => shop`, `checksum mismatch`},
		step{`%require broken => broken`, `broken does not compile:\n/.*broken.go:3:23: cannot use "one"`},
		step{`%require panicky => panicky`, `the init of panicky panicked at .*panicky.go:3: no configuration`},
		step{`os.Setenv("CGO_ENABLED", "0")` + "\n%require native => native\nimport \"native\"", `native needs cgo`},
		step{`os.Setenv("PATH", "")` + "\n%require units => units", `need a Go toolchain`},
		step{`<-ready`, `^7$`, `!stale`},
	)
}

func TestTheLatestVersionIsNotAnExcludedOne(t *testing.T) {
	run(t, newTeam(t).command(t, "picky"),
		step{`%require renoir.test/empty`, `required renoir.test/empty v1.0.0`},
		step{`%require renoir.test/empty@v1.1.0`, `required renoir.test/empty v1.1.0`})
}

func TestASavedScriptNamesExactVersions(t *testing.T) {
	tm := newTeam(t)
	const use = `sets.Of(1, 2).Has(2)`
	run(t, tm.command(t, ""),
		step{"nothing"},
		step{"%require renoir.test/sets\n" + use, `required renoir.test/sets v1.0.0`, `linked`, `^true$`},
		step{"%require renoir.test/sets", `!linked`},
		step{"%reset\n" + use + "\n%save saved.cells\n%sh cat saved.cells", `^%require renoir.test/sets@v1.0.0$`},
	)
	tm.write(t, "outer.cells", cells("nothing", "%load saved.cells\n1 + 1"))
	tm.env = append(tm.env, "GOPROXY=off")
	cmd := tm.command(t, "", "outer.cells")
	output, _ := cmd.CombinedOutput()
	ranAll, built := strings.HasSuffix(string(output), "true\n2\n"), strings.Contains(string(output), "linked")
	if !ranAll || built || cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("a later session, in which a cell fails first, ends with %v after:\n%s", cmd.ProcessState, output)
	}
}

func TestAnInterruptEndsABuildOrAShellCommand(t *testing.T) {
	tm := newTeam(t)
	real, err := exec.LookPath("go")
	must(t, err)
	const slow = "#!/bin/sh\nif [ $1 = list ]; then echo begun > %q; sleep 600; fi\nexec %q \"$@\"\n"
	begun := filepath.Join(tm.work, "begun")
	must(t, os.WriteFile(filepath.Join(tm.work, "go"), fmt.Appendf(nil, slow, begun, real), 0o700))
	tm.env = append(tm.env, "PATH="+tm.work+string(os.PathListSeparator)+os.Getenv("PATH"))
	for _, cell := range []string{"%require units => units", "%sh echo begun > begun; sleep 600 | cat"} {
		cmd := tm.command(t, "", "-mode", "interpret", "-e", "x := 7", "-e", cell, "-e", "%require\nx")
		output, err := cmd.StdoutPipe()
		must(t, err)
		cmd.Stderr = cmd.Stdout
		must(t, cmd.Start())
		eventually(t, "it has begun", func() bool { return os.Remove(begun) == nil })
		must(t, cmd.Process.Signal(os.Interrupt))
		shown, _ := bufio.NewReader(output).ReadString(0)
		_ = cmd.Wait() // a cell has failed
		if !regexp.MustCompile(`^interrupted\nno module is required.*\n7\n$`).MatchString(shown) {
			t.Errorf("%s shows:\n%s", cell, shown)
		}
	}
}

func TestShellCommands(t *testing.T) {
	tm := newTeam(t)
	run(t, tm.command(t, ""),
		step{`%sh echo "a  b" | tr a-z A-Z; echo c >&2`, `^A  B\nc$`},
		step{"%sh exit 3\nfmt.Println(\"after\")", `the command failed: exit status 3`, `!after`},
		step{`%doc %require`, `Example:`},
	)
}
