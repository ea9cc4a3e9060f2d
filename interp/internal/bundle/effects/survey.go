package effects

import (
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// A Survey works out the behaviour of required packages' functions from their source, once, as they are linked.
//
// A function does all that the standard functions do which it may come to call. A call through an interface or
// a func value may be of any function in those packages that has the same name or type.
//
// Its writes are judged the other way round, for an analysis that found every possible one would find them
// everywhere. Only plain ones count (see writes.go), and the engine checks afterwards that there were no others.
type Survey struct {
	nodes    map[string]*node
	packages []*required.Package
}

// A node is a function, or stands for all those that one indirect call may mean.
type node struct {
	does    required.Actions
	callers []call
	// members holds the functions that it stands for.
	members []*node
	summary
}

type call struct {
	from *node
	// passes is what the caller does too.
	passes required.Actions
}

const (
	allActions = ^required.Actions(0)
	// indirectly leaves out the actions that bind a closure to the session, which a guess at the callee must not.
	indirectly = allActions &^ (required.NeedsSession | required.Configures)
)

// NewSurvey returns one of no packages.
func NewSurvey() *Survey { return &Survey{nodes: map[string]*node{}} }

func (s *Survey) node(key string) *node {
	if s.nodes[key] == nil {
		s.nodes[key] = new(node)
	}
	return s.nodes[key]
}

func (s *Survey) member(fn *types.Func) *node {
	return s.node(fn.Pkg().Path() + " " + library.MemberName(fn))
}

// method stands for the methods of a name. It ignores their types, which generic code spells in many ways.
func (s *Survey) method(m *types.Func) *node {
	return s.node(fmt.Sprint(m.Name(), ":", m.Signature().Params().Len(), m.Signature().Results().Len()))
}

// funcType stands for the functions of a type that are used as values.
func (s *Survey) funcType(signature *types.Signature) *node {
	var key strings.Builder
	for _, tuple := range []*types.Tuple{signature.Params(), signature.Results()} {
		key.WriteString("(")
		for v := range tuple.Variables() {
			key.WriteString(types.Unalias(v.Type()).String() + ",")
		}
	}
	return s.node(key.String())
}

// function judges one without source by its contract.
func (s *Survey) function(fn *ssa.Function) *node {
	if fn.Origin() != nil {
		fn = fn.Origin()
	}
	object, ok := fn.Object().(*types.Func)
	if !ok || object.Pkg() == nil {
		return s.node(fn.String())
	}
	if types.IsInterface(receiverOf(object)) {
		return s.method(object)
	}
	n := s.member(object)
	if !s.has(object.Pkg().Path()) {
		n.does, n.summary = standardActions(object), standardSummary(object)
	}
	return n
}

// receiverOf returns an invalid type for a function.
func receiverOf(fn *types.Func) types.Type {
	if receiver := fn.Signature().Recv(); receiver != nil {
		return receiver.Type()
	}
	return types.Typ[types.Invalid]
}

func (s *Survey) has(path string) bool {
	return slices.ContainsFunc(s.packages, func(p *required.Package) bool { return p.Path == path })
}

func contractOf(fn *types.Func) contract {
	_, byPointer := receiverOf(fn).(*types.Pointer)
	return functionContract(fn.Pkg().Path(), library.MemberName(fn), byPointer, false)
}

// harmless matches the functions whose packages' contracts are too severe for the way in which libraries use them.
var harmless = lazy.Regexp(`^(runtime(/debug)?\..*|log\.(Panic|Fatal).*|os\.(Getpagesize|NewSyscallError)|` +
	`(net|os|syscall|database/sql)\.\w*(Error|Errno|Addr)\..*|` +
	`database/sql\.Null.*|net/(mail|textproto)\.(Parse|Canonical).*)$`)

func standardActions(fn *types.Func) required.Actions {
	path := fn.Pkg().Path()
	switch {
	case harmless().MatchString(path + "." + library.MemberName(fn)):
		return 0
	case path == linkage.RenoirPath && describesOnly(fn):
		return required.NeedsSession
	case path == linkage.RenoirPath && fn.Name() != "GroupByHash", path == displayPath:
		return required.NeedsSession | required.RunsJobs
	case strings.HasPrefix(path, required.Product+"/"):
		return 0
	case path == "os" && strings.HasPrefix(library.MemberName(fn), "File.Write"): // it may have been opened long before
		return required.Acts
	}
	return actionsOf(contractOf(fn))
}

var streamTypes = lazy.Regexp(`/renoir\.(Stream|Keyed|Windowed|Window|Option|Replication)$`)

// describesOnly reports whether a function of package renoir builds a stream, and runs no job.
func describesOnly(fn *types.Func) bool {
	results := fn.Signature().Results()
	return results.Len() > 0 && streamTypes().MatchString(results.At(0).Type().String()) && fn.Name() != "Cache"
}

// traitsByAction translates a required package's actions to a contract's traits.
var traitsByAction = map[required.Actions]traits{
	required.Acts: acts, required.Varies: varies, required.Observes: observes, required.NeedsSession: needsSession,
	required.CallsMethods: callsAny, required.Prints: prints,
}

func actionsOf(c contract) (does required.Actions) {
	for action, trait := range traitsByAction {
		if c.does&trait != 0 {
			does |= action
		}
	}
	return does
}

// requiredContract returns that of a required package's function.
func requiredContract(c required.Behaviour) contract {
	terms := contract{fills: positions(c.Writes), doubts: every, returns: positions(c.Returns), does: keeps | reflects}
	if c.MakesResults {
		terms.does |= copies
	}
	for action, trait := range traitsByAction {
		if c.Does&action != 0 {
			terms.does |= trait
		}
	}
	if c.Does&required.Prints != 0 {
		terms.does |= printsAtOnce
	}
	if c.Does&required.Configures != 0 {
		terms.does |= needsSession
	}
	return terms
}

// Add takes in a package after those that it imports.
func (s *Survey) Add(p *required.Package, code *ssa.Package) {
	s.packages = append(s.packages, p)
	p.Behaviours = map[string]required.Behaviour{}
	var functions []*ssa.Function
	var add func(fn *ssa.Function)
	add = func(fn *ssa.Function) {
		functions = append(functions, fn)
		for _, literal := range fn.AnonFuncs {
			add(literal)
		}
	}
	for _, member := range code.Members {
		switch member := member.(type) {
		case *ssa.Function:
			add(member)
		case *ssa.Global:
			if token.IsExported(member.Name()) {
				s.addVariable(s.node(p.Path+" "+member.Name()), member.Object())
				p.Behaviours[member.Name()] = required.Behaviour{}
			}
		case *ssa.Type:
			for _, method := range s.addType(p, member) {
				add(code.Prog.FuncValue(method))
			}
		}
	}
	hasSource := slices.ContainsFunc(functions, func(fn *ssa.Function) bool { return fn.Syntax() != nil })
	for _, fn := range functions {
		n := s.function(fn)
		if object, ok := fn.Object().(*types.Func); ok && object.Exported() {
			p.Behaviours[library.MemberName(object)] = required.Behaviour{}
		}
		if !hasSource || strings.HasPrefix(fn.Name(), "_Cfunc_") {
			n.does |= required.Acts | required.Varies
		}
		s.addCalls(n, fn)
	}
	s.findWrites(p, functions)
	p.Exposed = s.findExposed(functions)
	for _, fn := range functions {
		if fn.Signature.Recv() == nil && (fn.Name() == "init" || strings.HasPrefix(fn.Name(), "init#")) {
			s.findRegistrations(p, fn, map[*ssa.Function]bool{})
		}
	}
}

// findRegistrations lists the packages that an init function changes.
func (s *Survey) findRegistrations(p *required.Package, fn *ssa.Function, seen map[*ssa.Function]bool) {
	seen[fn] = true
	for _, block := range fn.Blocks {
		for _, instruction := range block.Instrs {
			site, ok := instruction.(*ssa.Call)
			if !ok || site.Call.StaticCallee() == nil || seen[site.Call.StaticCallee()] {
				continue
			}
			switch callee := site.Call.StaticCallee(); {
			case callee.Pkg == fn.Pkg:
				s.findRegistrations(p, callee, seen)
			case callee.Object() == nil || callee.Object().Pkg() == nil:
			case s.function(callee).setsVariable || strings.HasPrefix(callee.Name(), "Register"):
				p.RegistersWith = append(p.RegistersWith, callee.Object().Pkg().Path())
			}
		}
	}
	slices.Sort(p.RegistersWith)
	p.RegistersWith = slices.Compact(p.RegistersWith)
}

// addType returns the methods that have code.
func (s *Survey) addType(p *required.Package, t *ssa.Type) (methods []*types.Func) {
	named, ok := t.Object().Type().(*types.Named)
	if !ok {
		return nil
	}
	for method := range named.Methods() {
		if method.Name() != "_" {
			s.method(method).standFor(s.member(method))
			methods = append(methods, method)
		}
	}
	// Reflection shows promoted methods, and an interface's, as the type's own.
	for _, receiver := range []types.Type{named, types.NewPointer(named)} {
		for selection := range types.NewMethodSet(receiver).Methods() {
			method := selection.Obj().(*types.Func)
			if !method.Exported() || slices.Contains(methods, method) {
				continue
			}
			name := t.Name() + "." + method.Name()
			n := s.node(p.Path + " " + name)
			n.standFor(s.callee(method))
			p.Behaviours[name] = required.Behaviour{}
		}
	}
	return methods
}

// callee returns the node for a call of a method, which may be an interface's.
func (s *Survey) callee(method *types.Func) *node {
	switch {
	case method.Pkg() == nil: // Error
		return s.method(method)
	case !types.IsInterface(receiverOf(method)):
		n := s.member(method)
		if !s.has(method.Pkg().Path()) {
			n.does, n.summary = standardActions(method), standardSummary(method)
		}
		return n
	case !s.has(method.Pkg().Path()) && standardActions(method)&required.Acts != 0: // such as a net.Conn's
		n := s.member(method)
		n.does = required.Acts | required.Varies
		return n
	}
	return s.method(method)
}

func (n *node) standFor(member *node) {
	n.members = append(n.members, member)
	member.callers = append(member.callers, call{n, indirectly})
}

func (s *Survey) addCalls(n *node, fn *ssa.Function) {
	calls := func(callee *node, passes required.Actions) { callee.callers = append(callee.callers, call{n, passes}) }
	once := runOnce(fn)
	for _, block := range fn.Blocks {
		for _, instruction := range block.Instrs {
			var common *ssa.CallCommon
			if site, ok := instruction.(ssa.CallInstruction); ok {
				common = site.Common()
				s.addIndirect(n, common, calls)
			}
			if assertion, ok := instruction.(*ssa.TypeAssert); ok && types.IsInterface(assertion.AssertedType) {
				n.does |= required.CallsMethods
			}
			for _, operand := range instruction.Operands(nil) {
				switch used := (*operand).(type) {
				case *ssa.Global:
					s.addVariable(n, used.Object())
				case *ssa.Function: // to take its value counts as a call
					if slices.Contains(once, *operand) {
						calls(s.function(used), allActions&^required.Configures)
					} else {
						calls(s.function(used), allActions)
					}
					if common == nil || common.Value != used {
						s.funcType(used.Signature).standFor(s.function(used))
					}
				}
			}
		}
	}
}

// addVariable notes a function's use of a package's variable, which is nil for one that the compiler adds.
func (s *Survey) addVariable(n *node, variable types.Object) {
	switch {
	case variable == nil || strings.HasPrefix(variable.Pkg().Path(), required.Product):
	case !s.has(variable.Pkg().Path()):
		n.does |= actionsOf(variableContract(variable.Pkg().Path(), variable.Name()))
	case mayAct(variable):
		initial := s.initial(variable.Pkg())
		initial.callers = append(initial.callers, call{n, fromInitial})
	}
}

// runOnce returns the functions that fn gives to a sync.Once. What those set, each process sets for itself,
// unless it comes from the arguments of a call such as Init(path), which a job's process does not see.
func runOnce(fn *ssa.Function) (functions []ssa.Value) {
	for _, block := range fn.Blocks {
		for _, instruction := range block.Instrs {
			site, ok := instruction.(*ssa.Call)
			if !ok || site.Call.StaticCallee() == nil {
				continue
			}
			if name := site.Call.StaticCallee().String(); name != "(*sync.Once).Do" {
				continue
			}
			switch closure, captures := site.Call.Args[1].(*ssa.MakeClosure); {
			case !captures:
				functions = append(functions, site.Call.Args[1])
			case !slices.ContainsFunc(closure.Bindings, holdsArgument):
				functions = append(functions, closure.Fn)
			}
		}
	}
	return functions
}

// holdsArgument reports whether a captured variable is set outside the closure, as a parameter is.
func holdsArgument(variable ssa.Value) bool {
	uses := variable.Referrers()
	return uses != nil && slices.ContainsFunc(*uses, func(use ssa.Instruction) bool {
		_, isSet := use.(*ssa.Store)
		return isSet
	})
}

// initial returns the node of what a package's variables start with, such as a hook or a file to log to.
func (s *Survey) initial(pkg *types.Package) *node { return s.node(pkg.Path() + ".init") }

// fromInitial is what the use of such a variable is taken to do.
const fromInitial = required.Acts | required.Prints

// mayAct reports whether a variable can hold something that has effects when it is used.
func mayAct(variable types.Object) bool {
	switch t := variable.Type(); t.Underlying().(type) {
	case *types.Signature, *types.Pointer, *types.Interface, *types.Map:
		return mayRefer(t)
	}
	return false
}

func (s *Survey) addIndirect(n *node, c *ssa.CallCommon, calls func(*node, required.Actions)) {
	if c.IsInvoke() {
		calls(s.callee(c.Method), indirectly)
		if _, isParameter := c.Value.Type().(*types.TypeParam); isParameter {
			n.does |= required.CallsMethods
		}
		return
	}
	switch callee := c.Value.(type) {
	case *ssa.Function, *ssa.MakeClosure, *ssa.Parameter: // whoever has taken the value answers for it
	case *ssa.Builtin:
		if strings.HasPrefix(callee.Name(), "print") {
			n.does |= required.Prints
		}
	case *ssa.UnOp:
		if _, isCaptured := callee.X.(*ssa.FreeVar); !isCaptured || callee.Op != token.MUL {
			calls(s.funcType(c.Signature()), indirectly)
		}
	default:
		calls(s.funcType(c.Signature()), indirectly)
	}
}

// setter matches the functions by which a published package is configured.
// What its other functions keep in variables are caches, which each process may have for itself.
var setter = lazy.Regexp(`^(Set|Register|MustRegister|Use|Enable|Disable|Add|Seed|Init|Configure)(\p{Lu}\w*)?$`)

// Conclude gives the packages their Behaviours.
func (s *Survey) Conclude() {
	var spread func(n *node)
	spread = func(n *node) {
		for _, c := range n.callers {
			if gained := n.does & c.passes &^ c.from.does; gained != 0 {
				c.from.does |= gained
				spread(c.from)
			}
		}
	}
	for _, n := range s.nodes {
		spread(n)
	}
	for _, p := range s.packages {
		for name := range p.Behaviours {
			n := s.node(p.Path + " " + name)
			c := required.Behaviour{Writes: uint16(n.settled().writes & parameters), Does: n.does}
			c.Returns = uint16(n.settled().returns & parameters)
			if n.makesResults() && n.hasReferringResult {
				c.Returns, c.MakesResults = uint16(n.results), true
			}
			if !p.InFolder && n.setsVariable && setter().MatchString(name) {
				c.Does |= required.Configures
			}
			p.Behaviours[name] = c
			if c == (required.Behaviour{}) {
				delete(p.Behaviours, name)
			}
		}
	}
}
