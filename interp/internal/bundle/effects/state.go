package effects

import (
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/internal/required"
)

// A job's process starts its packages afresh, so it lacks what a cell's calls have stored in their variables.
// Most stores are harmless all the same: a function that needs a cache, a pool or a counter keeps it up by itself.
//
// A store is a setting if it is all that a call is for: no function on the way to it returns anything but an error,
// or writes to an argument. So is an exported function's assignment from its arguments, and in a folder every store
// that no sync.Once makes. After a setting, no closure that uses the package can leave the session.
//
// Any other store is upkeep, and matters only to the functions that read the variable
// and could not make such a store themselves: one from their arguments, if it was that.
// Upkeep that is no memo must be made in the session, though. See records.go.

// A packageVariable is one of a required package's.
type packageVariable struct {
	owner  *required.Package
	object types.Object

	readers   []*node
	stores    []store
	decisions []decision
	// boxed lists the types to which the interfaces point that functions put in its tables.
	boxed []*types.TypeName
	// isFilledByInit says that an init function has a store of its own, which stores leaves out.
	isFilledByInit bool
	// exposed says that cells may reach its memory, or that reflection may write to it.
	exposed bool
	// isReturned says that an exported function returns the very value that it holds.
	isReturned bool
}

// A store is a function's own write to a variable, or to what that leads to.
type store struct {
	by            *node
	kind          storeKind
	fromArguments bool
	isRecord      bool
	isByCall      bool
}

type storeKind int

const (
	updates    storeKind = iota // an entry, or in a way that may depend on what was there
	overwrites                  // whatever was there
	assigns                     // to the whole variable what an exported function has been given
	prepares                    // a table or a default, on its first use
)

// variableAt returns nil for one of another package than the required ones, or of the compiler's.
func (s *Survey) variableAt(g *ssa.Global) *packageVariable {
	if g.Object() == nil {
		return nil
	}
	return s.variables[g.Object().Pkg().Path()+"."+g.Name()]
}

// findStores tells the variables which of a package's functions use them, and how.
func (s *Survey) findStores(p *required.Package, pkg *types.Package, functions []*ssa.Function) {
	for _, name := range pkg.Scope().Names() {
		if object, ok := pkg.Scope().Lookup(name).(*types.Var); ok {
			s.variables[p.Path+"."+name] = &packageVariable{owner: p, object: object, exposed: object.Exported()}
		}
	}
	s.findShared(functions)
	for _, fn := range functions {
		n := s.function(fn)
		n.signature, n.owner, n.isInit = fn.Signature, p, isInit(fn)
		n.hasOutput = n.writes != 0 && fn.Parent() == nil || returnsData(fn.Signature)
		if token.IsExported(fn.Name()) {
			for _, v := range n.shares {
				v.exposed = true
				v.isReturned = v.isReturned || returnsType(fn.Signature, v.object.Type())
			}
		}
		for instruction := range instructionsOf(fn) {
			s.addReads(n, instruction)
			s.addComparison(instruction)
			s.addBoxed(instruction)
			if p.InFolder {
				s.addDecisions(n, instruction)
			}
		}
		if n.isInit {
			s.addFillings(fn)
			continue
		}
		fromArguments, records := usingArguments(fn), recordsOf(fn)
		for instruction := range instructionsOf(fn) {
			s.addStores(n, instruction, fromArguments[instruction], records[instruction])
		}
	}
}

func returnsData(signature *types.Signature) bool {
	for result := range signature.Results().Variables() {
		if result.Type() != errorType {
			return true
		}
	}
	return false
}

func returnsType(signature *types.Signature, t types.Type) bool {
	for result := range signature.Results().Variables() {
		if types.AssignableTo(t, result.Type()) {
			return true
		}
	}
	return false
}

// usingArguments returns a function's instructions whose operands may be computed from its arguments.
func usingArguments(fn *ssa.Function) map[ssa.Instruction]bool {
	var pending []ssa.Value
	for _, parameter := range fn.Params {
		pending = append(pending, parameter)
	}
	for _, captured := range fn.FreeVars {
		pending = append(pending, captured)
	}
	found := map[ssa.Instruction]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		if pending[0].Referrers() == nil {
			continue
		}
		for _, use := range *pending[0].Referrers() {
			if found[use] {
				continue
			}
			found[use] = true
			if result, ok := use.(ssa.Value); ok {
				pending = append(pending, result)
			}
			pending = append(pending, filledBy(use)...)
		}
	}
	return found
}

// filledBy returns the function's own memory that an instruction may put its other operands in.
func filledBy(instruction ssa.Instruction) (made []ssa.Value) {
	for _, operand := range instruction.Operands(nil) {
		for part, ok := (*operand).(ssa.Instruction); ok; part, ok = wholeOf(part).(ssa.Instruction) {
			switch part.(type) {
			case *ssa.Alloc, *ssa.MakeMap, *ssa.MakeSlice:
				made = append(made, part.(ssa.Value))
			}
		}
	}
	return made
}

// findShared works out which variables' memory each function's results may refer to.
func (s *Survey) findShared(functions []*ssa.Function) {
	for changed := true; changed; {
		changed = false
		for _, fn := range functions {
			n := s.function(fn)
			for instruction := range instructionsOf(fn) {
				returned, ok := instruction.(*ssa.Return)
				if !ok {
					continue
				}
				for _, v := range s.variablesBehind(returned.Results...) {
					if !slices.Contains(n.shares, v) {
						n.shares = append(n.shares, v)
						changed = true
					}
				}
			}
		}
	}
}

// variablesBehind returns those whose memory some values may refer to.
func (s *Survey) variablesBehind(values ...ssa.Value) (found []*packageVariable) {
	seen := map[ssa.Value]bool{}
	for pending := slices.Clone(values); len(pending) > 0; pending = pending[1:] {
		v := pending[0]
		if v == nil || seen[v] || !mayRefer(v.Type()) {
			continue
		}
		seen[v] = true
		switch v := v.(type) {
		case *ssa.Global:
			if global := s.variableAt(v); global != nil {
				found = append(found, global)
			}
		case *ssa.Call:
			callee := s.calleeOf(v.Common())
			found = append(found, callee.shares...)
			pending = append(pending, argumentsAt(v.Common(), callee.settled().returns)...)
		case *ssa.Phi:
			pending = append(pending, v.Edges...)
		case *ssa.UnOp:
			pending = append(append(pending, v.X), storedIn(v.X)...)
		case ssa.Instruction:
			pending = append(pending, wholeOf(v))
		}
	}
	return found
}

// storedIn returns what a function assigns to one of its own variables.
func storedIn(address ssa.Value) (values []ssa.Value) {
	local, ok := address.(*ssa.Alloc)
	if !ok {
		return nil
	}
	for _, use := range *local.Referrers() {
		if assignment, ok := use.(*ssa.Store); ok && assignment.Addr == local {
			values = append(values, assignment.Val)
		}
	}
	return values
}

func (s *Survey) addReads(n *node, instruction ssa.Instruction) {
	operands := instruction.Operands(nil)
	if _, isAssignment := instruction.(*ssa.Store); isAssignment {
		operands = operands[1:]
	}
	for _, operand := range operands {
		if global, ok := (*operand).(*ssa.Global); ok && s.variableAt(global) != nil {
			v := s.variableAt(global)
			v.readers = append(v.readers, n)
		}
	}
}

// targetsOf returns the addresses, maps and arguments through which an instruction may write.
func (s *Survey) targetsOf(instruction ssa.Instruction) []ssa.Value {
	switch in := instruction.(type) {
	case *ssa.Store:
		return []ssa.Value{in.Addr}
	case *ssa.MapUpdate:
		return []ssa.Value{in.Map}
	case ssa.CallInstruction:
		return s.storedThrough(in.Common())
	}
	return nil
}

// pointsAnywhere reports whether a value is a pointer in an empty interface, as in yaml.Unmarshal(text, &config).
func pointsAnywhere(v ssa.Value) bool {
	box, ok := v.(*ssa.MakeInterface)
	if !ok {
		return false
	}
	_, isPointer := box.X.Type().(*types.Pointer)
	return isPointer && box.Type().Underlying().(*types.Interface).Empty()
}

// addStores is given what an instruction keeps a record in, or nil.
func (s *Survey) addStores(n *node, instruction ssa.Instruction, fromArguments bool, record ssa.Value) {
	kind := updates
	switch in := instruction.(type) {
	case *ssa.Store:
		kind = kindOf(in, fromArguments)
	case ssa.CallInstruction:
		if s.calleeOf(in.Common()).publishes && strings.HasPrefix(in.Common().Value.Name(), "Store") {
			kind = overwrites
		}
	case *ssa.MakeInterface:
		if pointsAnywhere(in) {
			for _, v := range s.variablesBehind(in.X) {
				v.exposed = true
			}
		}
	}
	fn := instruction.Parent()
	takesNothing := len(fn.Params)+len(fn.FreeVars) == 0 && !token.IsExported(fn.Name())
	_, isByCall := instruction.(ssa.CallInstruction)
	recorded := s.variablesBehind(append(s.recordedThrough(instruction, fromArguments), record)...)
	for _, v := range s.variablesBehind(s.targetsOf(instruction)...) {
		made := store{n, kind, fromArguments, slices.Contains(recorded, v), isByCall}
		if takesNothing && slices.Contains(v.readers, n) {
			made.kind, made.fromArguments = prepares, false
		}
		v.stores = append(v.stores, made)
	}
}

func kindOf(assignment *ssa.Store, fromArguments bool) storeKind {
	_, isWhole := assignment.Addr.(*ssa.Global)
	_, isSum := assignment.Val.(*ssa.BinOp)
	if isWhole && !isSum && fromArguments && token.IsExported(assignment.Parent().Name()) {
		return assigns
	}
	switch value := assignment.Val.(type) {
	case *ssa.BinOp, *ssa.Slice:
		return updates
	case *ssa.Call:
		if isBuiltin(value.Common(), "append") {
			return updates
		}
	}
	return overwrites
}

// storedThrough returns the arguments through which a call may write.
func (s *Survey) storedThrough(c *ssa.CallCommon) []ssa.Value {
	callee := s.calleeOf(c)
	if c.StaticCallee() != nil && len(c.StaticCallee().Blocks) == 0 && callee.does&required.Prints != 0 {
		return nil // a logger's buffer
	}
	written := callee.settled().stores
	if _, isBuiltin := c.Value.(*ssa.Builtin); !isBuiltin && !c.IsInvoke() && c.StaticCallee() == nil {
		for _, option := range s.funcType(c.Signature()).members {
			written |= option.stores
		}
	}
	return argumentsAt(c, written)
}

// callersOf returns some functions, and all that may come to call them in one of these ways.
func callersOf(functions []*node, ways callWays) map[*node]bool {
	return callersThrough(functions, func(c call) bool { return c.way&ways != 0 })
}

// callersThrough returns some functions, and all that may come to call them by calls that count.
func callersThrough(functions []*node, counts func(call) bool) map[*node]bool {
	found := map[*node]bool{}
	for pending := slices.Clone(functions); len(pending) > 0; pending = pending[1:] {
		if found[pending[0]] {
			continue
		}
		found[pending[0]] = true
		for _, c := range pending[0].callers {
			if counts(c) {
				pending = append(pending, c.from)
			}
		}
	}
	return found
}

func (v *packageVariable) storers(fromArguments bool) (functions []*node) {
	for _, s := range v.stores {
		if s.fromArguments || !fromArguments {
			functions = append(functions, s.by)
		}
	}
	return functions
}

// An upkeep is some of a variable's stores.
type upkeep struct {
	// makers holds the functions that plainly make one.
	makers map[*node]bool
	// dependents holds the exported functions that may read the variable, but can make none.
	dependents []*node
}

// upkeeps returns that of all stores, and that of those from arguments.
func (v *packageVariable) upkeeps() (all, fromArguments upkeep) {
	if len(v.stores) == 0 {
		return all, fromArguments
	}
	readers := callersOf(v.readers, plainly|indirectly)
	upkeepOf := func(storers []*node, ways callWays) upkeep {
		u := upkeep{makers: callersOf(storers, ways)}
		independent := callersOf(storers, ways|indirectly)
		for n := range readers {
			if n.imports[v.owner.Path] && !independent[n] {
				u.dependents = append(u.dependents, n)
			}
		}
		return u
	}
	return upkeepOf(v.storers(false), plainly), upkeepOf(v.storers(true), withArguments)
}

// callersInFolders returns some functions and their callers. Since the user's own code is small, it takes
// a call there through an interface or a func value to be of any function that fits.
func callersInFolders(functions []*node) map[*node]bool {
	return callersThrough(functions, func(c call) bool {
		mayGuess := c.from.owner == nil || c.from.owner.InFolder // those that only stand for others have none
		return c.way&directly != 0 || c.way == indirectly && mayGuess
	})
}

// setters returns the functions for which a store in a variable is a setting.
func (v *packageVariable) setters(hasDependents bool) map[*node]bool {
	if v.isUsers() {
		return callersInFolders(v.storers(false))
	}
	var storers []*node
	for _, s := range v.stores {
		matters := s.kind == overwrites || s.kind == updates && hasDependents
		if s.kind == assigns || matters && !s.by.hasOutput {
			storers = append(storers, s.by)
		}
	}
	return callersThrough(storers, func(c call) bool { return c.way&directly != 0 && !c.from.hasOutput })
}

// concludeStores tells the exported functions what they do with variables, and the packages which ones to watch.
func (s *Survey) concludeStores() {
	for i, name := range slices.Sorted(maps.Keys(s.variables)) {
		v := s.variables[name]
		all, fromArguments := v.upkeeps()
		setters := v.setters(len(all.dependents) > 0)
		isSet, isKeptUp := false, false
		recorders, makers := v.recorders(fromArguments), map[*node]bool{}
		maps.Copy(makers, all.makers)
		maps.Copy(makers, setters)
		for n := range makers {
			switch {
			case !n.isExported():
			case setters[n]:
				isSet = true
				n.sets = append(n.sets, v.owner.Path)
			default:
				isKeptUp = true
				if recorders[n] {
					n.does |= required.NeedsSession
				}
			}
		}
		s.concludeInterned(v, makers, isSet)
		all.number(2*i, setters)
		fromArguments.number(2*i+1, setters)
		if v.isWatched(isSet, isKeptUp) {
			v.owner.Watched = append(v.owner.Watched, v.object.Name())
		}
	}
}

// number lists an upkeep in the functions that it concerns, if it can matter.
func (u upkeep) number(number int, setters map[*node]bool) {
	maps.DeleteFunc(u.makers, func(n *node, _ bool) bool { return !n.isExported() || setters[n] })
	if len(u.makers) == 0 || len(u.dependents) == 0 {
		return
	}
	for n := range u.makers {
		n.keepsUp = append(n.keepsUp, number)
	}
	for _, n := range u.dependents {
		n.dependsOn = append(n.dependsOn, number)
	}
}

// isWatched reports whether a change in a variable's memory is a cell's doing. That
// finds the writes that no call shows, such as pkg.Default().Level = 3.
func (v *packageVariable) isWatched(isSet, isKeptUp bool) bool {
	t := v.object.Type()
	_, isPointer := t.(*types.Pointer)
	switch {
	case v.isUsers():
		return v.exposed || isSet && !isKeptUp
	case !v.owner.Importable:
		return false
	case v.object.Exported():
		return true
	case internalPackageOf(t) != "":
		return false
	case isKeptUp: // a default object may be made on its first use
		return v.isReturned && (isPointer || types.IsInterface(t))
	}
	return v.exposed || isSet
}

// isUsers reports whether a variable is in a folder, and does not just hold another module's internals,
// as the tables of generated protobuf code do.
func (v *packageVariable) isUsers() bool {
	path := internalPackageOf(v.object.Type())
	return v.owner.InFolder && (path == "" || strings.HasPrefix(path, v.owner.Module+"/"))
}

// internalPackageOf returns the path of a type's package, or of its elements', if that is internal to a module.
func internalPackageOf(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if pkg := t.Obj().Pkg(); pkg != nil && required.IsInternal(pkg.Path()) {
			return pkg.Path()
		}
	case interface{ Elem() types.Type }:
		return internalPackageOf(t.Elem())
	}
	return ""
}

// findRegistrations lists the packages that an init function changes.
func (s *Survey) findRegistrations(p *required.Package, functions []*ssa.Function) {
	var storers []*node
	for _, v := range s.variables {
		storers = append(storers, v.storers(false)...)
	}
	changesVariable := callersOf(storers, directly)
	seen := map[*ssa.Function]bool{}
	pending := slices.DeleteFunc(slices.Clone(functions), func(fn *ssa.Function) bool { return !isInit(fn) })
	for ; len(pending) > 0; pending = pending[1:] {
		for instruction := range instructionsOf(pending[0]) {
			site, ok := instruction.(*ssa.Call)
			if !ok || site.Call.StaticCallee() == nil || seen[site.Call.StaticCallee()] {
				continue
			}
			callee := site.Call.StaticCallee()
			seen[callee] = true
			switch {
			case callee.Pkg == pending[0].Pkg:
				pending = append(pending, callee)
			case callee.Object() == nil || callee.Object().Pkg() == nil:
			case changesVariable[s.function(callee)] || strings.HasPrefix(callee.Name(), "Register"):
				p.RegistersWith = append(p.RegistersWith, callee.Object().Pkg().Path())
			}
		}
	}
	slices.Sort(p.RegistersWith)
	p.RegistersWith = slices.Compact(p.RegistersWith)
}

func isInit(fn *ssa.Function) bool {
	name, _, _ := strings.Cut(fn.Name(), "#")
	return name == "init" && fn.Signature.Recv() == nil && fn.Parent() == nil
}
