package check

import (
	"go/types"
	"path"
	"regexp"
	"strings"

	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// A behaviour is what a call of a library's function or a builtin does, as far as edits are concerned.
type behaviour struct {
	name    string
	acts    []catalog.ActKind
	methods []string // that it may call on cells' types
	// seeks lists the methods that change its result if its arguments' types have them.
	seeks []string
	// summarizes says that it calls the methods which its argument's fields name.
	summarizes bool
	// sink and fills say that it sets the variables whose addresses it gets. A sink sets them whole.
	sink, fills bool
	// changesFirst says that it writes to what its receiver, or else its first argument, leads to.
	changesFirst bool
	syncs        bool // with other goroutines, through its receiver or first argument
	draws        bool // from the generator that is its receiver
	consumes     bool // a generator's numbers or a reader's input
	feeds        bool // its receiver or first argument, if that is a hash
}

func anyOf(patterns ...string) func() *regexp.Regexp {
	return lazy.Regexp(`^(` + strings.Join(patterns, "|") + `)$`)
}

// These match a package's path, a dot, and the name of a function or method.
// What is not known to be pure has an effect.
var (
	pure = anyOf(
		`(bytes|cmp|errors|iter|maps|path|reflect|regexp|slices|sort|strconv|strings|time|unique|html)\.\w+`,
		`(container|crypto|hash|image|math|unicode)(/.+)?\.\w+`,
		`encoding/(base32|base64|hex)\.\w+`, `encoding/\w+\.(Marshal|Unmarshal)\w*`, `net/(url|netip)\.\w+`,
		`path/filepath\.([^W]\w*)`, `fmt\.(Sprint|Sscan|Append|Errorf|String)\w*`, `context\.Background`,
		`os\.(Getenv|LookupEnv|ExpandEnv|Getwd|TempDir|User\w+Dir|Exit)`, `log\.(Fatal|Panic)\w*`,
	)
	chance = anyOf(`time\.(Now|Since|Until)`, `crypto/rand\.\w+`, `hash/maphash\.MakeSeed`)
	waits  = anyOf(`time\.(Sleep|Tick|NewTimer|NewTicker)`)
	spawns = anyOf(
		`(time|context)\.AfterFunc`, `sync\.Go`, `net/http(/httptest)?\.(Handle|Listen|Serve|New\w*Server)\w*`,
	)
	fills = anyOf(`.*\.(Unmarshal|Decode|Read|S?[sS]can|Fscan|Fprint|As|Execute|Add|Store)\w*`, `container/heap\.\w+`)
	// consumes leaves out os.ReadFile and the like, which start from the beginning each time.
	consumes = anyOf(
		`(bufio|bytes|strings|io|(encoding|compress|archive|database|image)(/.+)?)\.(Read\w*|Scan|Next|Decode|Token)`,
		`io\.Copy\w*`, `fmt\.Fscan\w*`, `os\.Read`,
	)

	changesFirst = anyOf(
		`slices\.(Sort(Stable)?(Func)?|Reverse)`, `sort\.(Ints|Float64s|Strings|Slice|SliceStable|Sort|Stable)`,
		`maps\.(Copy|Insert|DeleteFunc)`, `container/\w+\.(Push|Pop|Insert|Remove|Move|Init|Fix)\w*`,
		`(bytes|strings)\.(Write\w*|Reset|Truncate)`, `image(/draw)?\.(Set\w*|Draw\w*)`, `net/url\.(Set|Add|Del)`,
		`math/big\.(Set\w*|Add|Sub|Mul\w*|Quo\w*|Div\w*|Mod|Mod[IS]\w+)`,
		`math/big\.(Rem|Exp|Neg|Abs|Inv|Sqrt|GCD|[LR]sh|And\w*|Or|Xor|Not)`,
		`sync(/atomic)?\.(Store|Swap|CompareAnd\w+|LoadOrStore|LoadAndDelete|Delete|Clear)`,
		`sync/atomic\.(Add|And|Or)`,
	)
	// feeds changes its receiver or first argument if that is a hash. Any other writer stands for the world outside.
	feeds = anyOf(`(io|hash(/.+)?)\.(Write\w*|Reset|Copy\w*)`, `fmt\.Fprint\w*`, `encoding/binary\.Write`)
)

// calledMethods lists, by package, the methods of cells' types that its functions look for.
var calledMethods = map[string][]string{
	"fmt":              {"String", "Error", "Format", "GoString", "Write"},
	"text/template":    {"String", "Error"},
	"errors":           {"Is", "As", "Unwrap"},
	"sort":             {"Len", "Less", "Swap"},
	"container/heap":   {"Len", "Less", "Swap", "Push", "Pop"},
	"encoding/json":    {"MarshalJSON", "MarshalText", "UnmarshalJSON", "UnmarshalText"},
	"io":               {"Read", "Write"},
	"bufio":            {"Read", "Write"},
	library.RenoirPath: {"UnmarshalJSON", "UnmarshalText"},
}

var (
	formats      = anyOf(`fmt\.(Sprint|Append)\w*`)
	writesJSON   = anyOf(`encoding/json\.(Marshal|MarshalIndent)`)
	readsJSON    = anyOf(`encoding/json\.(Unmarshal|Decode)`, regexp.QuoteMeta(library.RenoirPath)+`\.JSON(Lines)?`)
	readsColumns = anyOf(regexp.QuoteMeta(library.RenoirPath) + `\.CSV`)
)

func soughtMethods(function string) []string {
	switch {
	case formats().MatchString(function):
		return []string{"String", "Error", "Format"}
	case writesJSON().MatchString(function):
		return []string{"MarshalJSON", "MarshalText"}
	case readsJSON().MatchString(function):
		return []string{"UnmarshalJSON", "UnmarshalText"}
	case readsColumns().MatchString(function):
		return []string{"UnmarshalText"}
	}
	return nil
}

func behaviourOf(callee types.Object, cells *types.Package) behaviour {
	if _, isBuiltin := callee.(*types.Builtin); isBuiltin {
		switch name := callee.Name(); name {
		case "print", "println", "close":
			return behaviour{name: name, acts: []catalog.ActKind{catalog.Effect}, syncs: name == "close"}
		case "copy", "delete", "clear":
			return behaviour{changesFirst: true}
		}
	}
	fn, isFunc := callee.(*types.Func)
	if !isFunc || fn.Pkg() == nil || fn.Pkg() == cells {
		return behaviour{}
	}
	pkg, isMethod := fn.Pkg().Path(), fn.Signature().Recv() != nil
	full := pkg + "." + fn.Name()
	c := behaviour{
		name: fn.Pkg().Name() + "." + fn.Name(), methods: calledMethods[pkg], seeks: soughtMethods(full),
		fills: fills().MatchString(full), changesFirst: changesFirst().MatchString(full),
		syncs: strings.HasPrefix(fn.FullName(), "(*sync.WaitGroup)"), consumes: consumes().MatchString(full),
		feeds: feeds().MatchString(full),
	}
	if isMethod {
		c.name = fn.Name()
	}
	isRandom := pkg == "math/rand" || path.Dir(pkg) == "math/rand"
	surveyed, isRequired := library.BehaviourOf(fn)
	switch {
	case isRequired:
		return requiredBehaviour(c.name, fn, surveyed)
	case pkg == library.RenoirPath:
		c.acts = engineActs(fn)
		c.sink = len(c.acts) > 0
		c.summarizes = fn.Name() == "Summarize"
	case pkg == library.DisplayPath:
		c.acts = []catalog.ActKind{catalog.Job}
	case isRandom && isMethod:
		c.draws, c.consumes = true, true
	case isRandom && !strings.HasPrefix(fn.Name(), "New"), chance().MatchString(full):
		c.acts = []catalog.ActKind{catalog.Chance}
	case pkg == "iter":
		c.acts = []catalog.ActKind{catalog.Wrap}
	case spawns().MatchString(full):
		c.acts = []catalog.ActKind{catalog.Spawn}
	case waits().MatchString(full), !pure().MatchString(full):
		c.acts = []catalog.ActKind{catalog.Effect}
	}
	return c
}

// requiredBehaviour is that of a required package's function.
func requiredBehaviour(name string, fn *types.Func, surveyed required.Behaviour) behaviour {
	c := behaviour{name: name, changesFirst: surveyed.Writes&1 != 0}
	c.fills = surveyed.Writes != 0 || fills().MatchString("."+fn.Name())
	switch does := surveyed.Does; {
	case does&required.RunsJobs != 0:
		c.acts, c.fills = []catalog.ActKind{catalog.Job, catalog.Await}, true
	case does&(required.Acts|required.Prints) != 0, len(surveyed.Sets) > 0,
		does&(required.Observes|required.Varies) == required.Observes:
		c.acts = []catalog.ActKind{catalog.Effect}
	case does&required.Varies != 0:
		c.acts = []catalog.ActKind{catalog.Chance}
	}
	for parameter := range fn.Signature().Params().Variables() {
		if methods, ok := parameter.Type().Underlying().(*types.Interface); ok {
			for method := range methods.Methods() {
				c.methods = append(c.methods, method.Name())
			}
		}
	}
	return c
}

// engineActs tells the calls of package renoir that only describe a stream from those that run or read a job.
func engineActs(fn *types.Func) []catalog.ActKind {
	switch fn.Name() {
	case "CollectChan":
		return []catalog.ActKind{catalog.Job, catalog.Spawn}
	case "Start":
		return []catalog.ActKind{catalog.Job, catalog.Detach}
	case "Wait", "Stop":
		if strings.Contains(fn.FullName(), ".Job)") {
			return []catalog.ActKind{catalog.Job, catalog.Await}
		}
	case "Cache", "Continue", "Fork":
		return []catalog.ActKind{catalog.Job}
	case "Replicas", "Hosts", "GroupByHash", "Try", "Explain", "String":
		return nil
	}
	if results := fn.Signature().Results(); results.Len() > 0 && IsCode(results.At(0).Type()) {
		return nil
	}
	return []catalog.ActKind{catalog.Job}
}

var describesStream = anyOf("Stream", "Keyed", "Windowed", "Window", "Option", "Replication")

// IsCode reports whether t is a function, a stream, a stream's setting, or a collection of those.
func IsCode(t types.Type) bool { return isCode(t, map[types.Type]bool{}) }

func isCode(t types.Type, seen map[types.Type]bool) bool {
	t = types.Unalias(t)
	if seen[t] {
		return false
	}
	seen[t] = true
	if named, ok := t.(*types.Named); ok && named.Obj().Pkg() != nil {
		switch named.Obj().Pkg().Path() {
		case library.RenoirPath:
			return describesStream().MatchString(named.Obj().Name())
		case "main", "iter":
		default:
			return false
		}
	}
	switch t := t.Underlying().(type) {
	case *types.Signature:
		return true
	case interface{ Elem() types.Type }:
		_, isChannel := t.(*types.Chan)
		return !isChannel && isCode(t.Elem(), seen)
	}
	return false
}
