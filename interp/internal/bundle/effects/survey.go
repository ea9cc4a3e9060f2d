package effects

import (
	"fmt"
	"go/token"
	"go/types"
	"iter"
	"maps"
	"reflect"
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
// For its writes to packages' variables, see state.go.
type Survey struct {
	nodes     map[string]*node
	callees   map[*ssa.CallCommon]*node
	variables map[string]*packageVariable // by path and name
	packages  []*required.Package
	// compared holds the types whose pointers some code compares with each other.
	compared map[required.TypeName]bool
}

// A node is a function, or stands for all those that one indirect call may mean.
type node struct {
	does    required.Actions
	callers []call
	// members holds the functions that it stands for.
	members []*node
	summary

	// imports is nil unless it is exported. It holds the paths of its package and all that this imports.
	imports   map[string]bool
	signature *types.Signature
	// owner is nil unless it has source or is exported.
	owner  *required.Package
	isInit bool
	// hasOutput says that it returns more than an error, or writes to an argument.
	hasOutput bool
	// shares holds the variables whose memory its results may refer to.
	shares []*packageVariable
	// These are as in required.Behaviour.
	sets               []string
	keepsUp, dependsOn []int
	interns            []required.TypeName
}

func (n *node) isExported() bool { return n.imports != nil }

type call struct {
	from *node
	way  callWays
}

// callWays is a set of the ways in which one function may use another.
type callWays uint8

const (
	withArguments callWays = 1 << iota // that may come from the caller's own
	withoutArguments
	once       // through a sync.Once, and with none of the caller's arguments
	indirectly // through an interface or a func value, so that the callee is a guess
	byVariable // the callee is the initializer of a variable that the caller uses

	directly = withArguments | withoutArguments
	plainly  = directly | once
)

// passes returns the callee's actions that count as the caller's too.
func (c call) passes() required.Actions {
	switch c.way {
	case indirectly: // a guess must not bind a closure to the session
		return ^required.NeedsSession
	case byVariable:
		return required.Acts | required.Prints
	}
	return ^required.Actions(0)
}

// NewSurvey returns one of no packages.
func NewSurvey() *Survey {
	return &Survey{
		nodes:     map[string]*node{},
		callees:   map[*ssa.CallCommon]*node{},
		variables: map[string]*packageVariable{},
		compared:  map[required.TypeName]bool{},
	}
}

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
	return s.concrete(object)
}

// concrete returns the node of a function, or of a method that is not an interface's.
func (s *Survey) concrete(fn *types.Func) *node {
	n := s.member(fn)
	if !s.has(fn.Pkg().Path()) {
		n.does, n.summary = standardActions(fn), standardSummary(fn)
	}
	return n
}

// calleeOf returns a node that does nothing for the call of a func value.
func (s *Survey) calleeOf(c *ssa.CallCommon) *node {
	if s.callees[c] != nil {
		return s.callees[c]
	}
	n := new(node)
	switch {
	case c.IsInvoke():
		n = s.callee(c.Method)
	case c.StaticCallee() != nil:
		n = s.function(c.StaticCallee())
	case isBuiltin(c, "copy", "clear", "delete"):
		n.writes, n.stores = position(0), position(0)
	case isBuiltin(c, "append"):
		n.returns, n.results, n.resultsKnown = position(0), position(0), true
	}
	s.callees[c] = n
	return n
}

func isBuiltin(c *ssa.CallCommon, names ...string) bool {
	builtin, ok := c.Value.(*ssa.Builtin)
	return ok && slices.Contains(names, builtin.Name())
}

func instructionsOf(fn *ssa.Function) iter.Seq[ssa.Instruction] {
	return func(yield func(ssa.Instruction) bool) {
		for _, block := range fn.Blocks {
			for _, instruction := range block.Instrs {
				if !yield(instruction) {
					return
				}
			}
		}
	}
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
	terms := contract{
		fills: positions(c.Writes), doubts: every, returns: positions(c.Returns),
		does: keeps | reflects, keepsUp: c.KeepsUp, dependsOn: c.DependsOn,
	}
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
	if len(c.Sets) > 0 {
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
	s.findWrites(functions)
	s.findStores(p, code.Pkg, functions)
	s.findRegistrations(p, functions)
	clear(s.callees) // they keep the package's code alive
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
		return s.concrete(method)
	case !s.has(method.Pkg().Path()) && standardActions(method)&required.Acts != 0: // such as a net.Conn's
		n := s.member(method)
		n.does = required.Acts | required.Varies
		return n
	}
	return s.method(method)
}

func (n *node) standFor(member *node) {
	n.members = append(n.members, member)
	n.calls(member, indirectly)
}

func (n *node) calls(callee *node, way callWays) {
	callee.callers = append(callee.callers, call{n, way})
}

func (s *Survey) addCalls(n *node, fn *ssa.Function) {
	onlyOnce, fromArguments := runOnce(fn), usingArguments(fn)
	for instruction := range instructionsOf(fn) {
		var called ssa.Value
		if site, ok := instruction.(ssa.CallInstruction); ok {
			called = site.Common().Value
			s.addIndirect(n, site.Common())
		}
		if assertion, ok := instruction.(*ssa.TypeAssert); ok && types.IsInterface(assertion.AssertedType) {
			n.does |= required.CallsMethods
		}
		for _, operand := range instruction.Operands(nil) {
			switch used := (*operand).(type) {
			case *ssa.Global:
				s.addVariable(n, used.Object())
			case *ssa.Function: // to take its value counts as a call
				if slices.Contains(onlyOnce, *operand) {
					n.calls(s.function(used), once)
					continue
				}
				if fromArguments[instruction] {
					n.calls(s.function(used), withArguments)
				} else {
					n.calls(s.function(used), withoutArguments)
				}
				if called != used && !isOnlyCalled(instruction) {
					s.funcType(used.Signature).standFor(s.function(used))
				}
			}
		}
	}
}

// isOnlyCalled reports whether an instruction makes a closure that its function calls, and hands to nobody.
func isOnlyCalled(instruction ssa.Instruction) bool {
	closure, ok := instruction.(*ssa.MakeClosure)
	return ok && !slices.ContainsFunc(*closure.Referrers(), func(use ssa.Instruction) bool {
		site, isCall := use.(ssa.CallInstruction)
		return !isCall || slices.Contains(site.Common().Args, ssa.Value(closure))
	})
}

// addVariable notes a function's use of a package's variable, which is nil for one that the compiler adds.
func (s *Survey) addVariable(n *node, variable types.Object) {
	switch {
	case variable == nil || strings.HasPrefix(variable.Pkg().Path(), required.Product):
	case !s.has(variable.Pkg().Path()):
		n.does |= actionsOf(variableContract(variable.Pkg().Path(), variable.Name()))
	case mayAct(variable):
		n.calls(s.initial(variable.Pkg()), byVariable)
	}
}

// runOnce returns the functions that fn gives to a sync.Once. What those set, each process sets for itself,
// unless it comes from the arguments of a call such as Init(path), which a job's process does not see.
func runOnce(fn *ssa.Function) (functions []ssa.Value) {
	for instruction := range instructionsOf(fn) {
		given := givenToOnce(instruction)
		switch closure, captures := given.(*ssa.MakeClosure); {
		case given == nil:
		case !captures:
			functions = append(functions, given)
		case !slices.ContainsFunc(closure.Bindings, holdsArgument):
			functions = append(functions, closure.Fn)
		}
	}
	return functions
}

var onceFunction = lazy.Regexp(`^(\(\*sync\.Once\)\.Do$|sync\.Once(Func|Value))`)

// givenToOnce returns the function that an instruction gives to a sync.Once, or nil.
func givenToOnce(instruction ssa.Instruction) ssa.Value {
	if !onceFunction().MatchString(staticName(instruction)) {
		return nil
	}
	arguments := instruction.(*ssa.Call).Call.Args
	return arguments[len(arguments)-1]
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

// mayAct reports whether a variable can hold something that has effects when it is used.
func mayAct(variable types.Object) bool {
	switch t := variable.Type(); t.Underlying().(type) {
	case *types.Signature, *types.Pointer, *types.Interface, *types.Map:
		return mayRefer(t)
	}
	return false
}

func (s *Survey) addIndirect(n *node, c *ssa.CallCommon) {
	if c.IsInvoke() {
		n.calls(s.callee(c.Method), indirectly)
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
		if !isCaptured(callee.X) || callee.Op != token.MUL {
			n.calls(s.funcType(c.Signature()), indirectly)
		}
	default:
		n.calls(s.funcType(c.Signature()), indirectly)
	}
}

// isCaptured reports whether an address is that of a closure's captured variable, also once it has been lifted.
func isCaptured(address ssa.Value) bool {
	switch address.(type) {
	case *ssa.FreeVar:
		return true
	case *ssa.Parameter:
		return strings.HasPrefix(address.Name(), required.CapturedPrefix)
	}
	return false
}

// Conclude gives the packages their Behaviours.
func (s *Survey) Conclude() {
	s.concludeStarts()
	var spread func(n *node)
	spread = func(n *node) {
		for _, c := range n.callers {
			gained := n.does & c.passes() &^ c.from.does
			if gained != 0 {
				c.from.does |= gained
				spread(c.from)
			}
		}
	}
	for _, n := range s.nodes {
		spread(n)
	}
	imports := map[string]map[string]bool{}
	for _, p := range s.packages {
		imports[p.Path] = map[string]bool{p.Path: true}
		for _, path := range p.Imports {
			maps.Copy(imports[p.Path], imports[path])
		}
		for name := range p.Behaviours {
			n := s.node(p.Path + " " + name)
			n.owner, n.imports = p, imports[p.Path]
		}
	}
	s.concludeStores()
	for _, p := range s.packages {
		// A closure is likelier to write to what it has captured than a function to its arguments.
		for _, lifted := range p.Lifted {
			n := s.node(p.Path + " " + lifted.Name)
			n.writes |= n.suspects & (origins(1)<<min(lifted.Leading(), 16) - 1)
		}
		for name := range p.Behaviours {
			p.Behaviours[name] = s.node(p.Path + " " + name).behaviour()
		}
		maps.DeleteFunc(p.Behaviours, func(_ string, b required.Behaviour) bool { return reflect.ValueOf(b).IsZero() })
	}
}

func (n *node) behaviour() required.Behaviour {
	b := required.Behaviour{
		Writes: uint16(n.settled().writes), Returns: uint16(n.settled().returns), Does: n.does,
		Sets: slices.Compact(n.sets), KeepsUp: n.keepsUp, DependsOn: n.dependsOn, Interns: n.interns,
	}
	if n.makesResults() && n.hasReferringResult {
		b.Returns, b.MakesResults = uint16(n.results), true
	}
	return b
}
