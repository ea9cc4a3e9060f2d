package effects

import (
	"cmp"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// A package may make objects on their first use and keep them, as a lazily built table does. Unlike those
// that it has from its start, they have no names that other processes know, so only the session's own stay ==.
// That matters from when a cell uses a function that makes them.

// concludeInterned tells the functions that store in a variable which types of objects they may add to it.
func (s *Survey) concludeInterned(v *packageVariable, makers map[*node]bool, isSet bool) {
	var interned []required.TypeName
	isCalledUnseen := false
	tabled := append(tabledIn(v.object.Type(), map[types.Type]bool{}), v.boxed...)
	for n := range makers {
		for _, c := range n.callers {
			isCalledUnseen = isCalledUnseen || c.way == indirectly
		}
		if n.isExported() && n.signature != nil {
			interned = append(interned, v.handedOut(n, tabled)...)
		}
	}
	// A registry's later entries are known as its first ones are.
	if isSet && len(tabled) > 0 {
		hasFirst := v.isFilledByInit || runsAtStart(v.storers(false)...)
		for _, name := range tabled {
			if hasFirst || s.compared[nameOf(name)] {
				interned = append(interned, nameOf(name))
			}
		}
	}
	slices.SortFunc(interned, func(a, b required.TypeName) int { return cmp.Compare(a.Path+a.Name, b.Path+b.Name) })
	for _, name := range slices.Compact(interned) {
		i := slices.IndexFunc(s.packages, func(p *required.Package) bool { return p.Path == name.Path })
		switch {
		case i < 0:
		case isCalledUnseen && !isSet:
			if p := s.packages[i]; !slices.Contains(p.Interned, name.Name) {
				p.Interned = append(p.Interned, name.Name)
			}
		default:
			for n := range makers {
				if !slices.Contains(n.interns, name) {
					n.interns = append(n.interns, name)
				}
			}
		}
	}
}

// handedOut returns the types of the variable's objects that a function's results may be, or hold.
func (v *packageVariable) handedOut(n *node, tabled []*types.TypeName) (names []required.TypeName) {
	isTabled := func(name *types.TypeName) bool { return len(heldAs(name, tabled)) > 0 }
	for result := range n.signature.Results().Variables() {
		name := pointeeName(result.Type())
		if name == nil || !slices.Contains(n.shares, v) {
			name = pointeeIn(result.Type(), isTabled, map[types.Type]bool{})
		}
		if name == nil {
			continue
		}
		for _, held := range append(heldAs(name, tabled), name) {
			names = append(names, nameOf(held))
		}
	}
	return names
}

// heldAs returns those of some types that are the named one, or whose pointers implement it.
func heldAs(name *types.TypeName, candidates []*types.TypeName) []*types.TypeName {
	methods, isInterface := name.Type().Underlying().(*types.Interface)
	return slices.DeleteFunc(slices.Clone(candidates), func(candidate *types.TypeName) bool {
		implements := isInterface && types.Implements(types.NewPointer(candidate.Type()), methods)
		return candidate != name && !implements
	})
}

// addBoxed notes the pointer that an instruction puts in a table of interfaces, such as a sync.Map.
func (s *Survey) addBoxed(instruction ssa.Instruction) {
	table, _, entry := entryOf(instruction)
	box, ok := entry.(*ssa.MakeInterface)
	if !ok || pointeeName(box.X.Type()) == nil {
		return
	}
	name := pointeeName(box.X.Type())
	for _, v := range s.variablesBehind(table) {
		// A published module's internal types are those of its caches.
		if v.owner.InFolder || !required.IsInternal(name.Pkg().Path()) {
			v.boxed = append(v.boxed, name)
		}
	}
}

// tabledIn returns the types to which the elements of a variable's maps and slices point.
func tabledIn(t types.Type, seen map[types.Type]bool) (names []*types.TypeName) {
	if seen[t] {
		return nil
	}
	seen[t] = true
	switch u := t.Underlying().(type) {
	case *types.Signature, *types.Chan:
		return nil
	case *types.Map, *types.Slice:
		if name := pointeeName(u.(interface{ Elem() types.Type }).Elem()); name != nil {
			return []*types.TypeName{name}
		}
	}
	for _, part := range PartsOf(t.Underlying()) {
		names = append(names, tabledIn(part, seen)...)
	}
	return names
}

// addFillings notes the variables in which an init function puts entries.
func (s *Survey) addFillings(init *ssa.Function) {
	for instruction := range instructionsOf(init) {
		assignment, ok := instruction.(*ssa.Store)
		if ok && isEmptyMap(assignment.Val) {
			continue
		}
		for _, v := range s.variablesBehind(s.targetsOf(instruction)...) {
			v.isFilledByInit = true
		}
	}
}

func isEmptyMap(v ssa.Value) bool {
	_, isNew := v.(*ssa.MakeMap)
	return isNew && len(contentsOf(v)) == 0
}

func (s *Survey) addComparison(instruction ssa.Instruction) {
	comparison, ok := instruction.(*ssa.BinOp)
	if !ok {
		return
	}
	_, isNil := comparison.Y.(*ssa.Const)
	if name := pointeeName(comparison.X.Type()); name != nil && !isNil {
		s.compared[nameOf(name)] = true
	}
}

func nameOf(name *types.TypeName) required.TypeName {
	return required.TypeName{Path: name.Pkg().Path(), Name: name.Name()}
}

// pointeeName returns that of the package's type that t points to, or nil.
func pointeeName(t types.Type) *types.TypeName {
	pointer, ok := types.Unalias(t).(*types.Pointer)
	if !ok {
		return nil
	}
	named, ok := types.Unalias(pointer.Elem()).(*types.Named)
	if !ok || named.Obj().Pkg() == nil {
		return nil
	}
	return named.Obj()
}

// interfaceName returns that of a package's interface with methods, or nil.
func interfaceName(t types.Type) *types.TypeName {
	methods, ok := t.Underlying().(*types.Interface)
	if !ok || methods.Empty() {
		return nil
	}
	return pointeeName(types.NewPointer(t))
}

// referentName returns that of what t points to, or of t if that is an interface, or nil.
func referentName(t types.Type) *types.TypeName { return cmp.Or(pointeeName(t), interfaceName(t)) }

// checkInterned keeps a root in the session if it may compare such a pointer with a captured one. If elements
// hold one, that goes for all roots, so that no closure works on another process's copy.
func (a *analysis) checkInterned(r *root) {
	var found *types.TypeName
	for _, other := range a.roots {
		found = cmp.Or(found, internedIn(other.signature))
	}
	for _, variable := range a.variables {
		captured := internedIn(variable.typ)
		if captured != nil && r.obtains[captured] {
			found = captured
		}
	}
	if found == nil {
		return
	}
	name := found.Pkg().Name() + "." + found.Name()
	if !types.IsInterface(found.Type()) {
		name = "*" + name
	}
	r.need("a " + name + ", which its package may know by its address")
}

// internedIn returns one of the interned types to which a value of type t may lead, or nil.
func internedIn(t types.Type) *types.TypeName {
	isInterned := func(name *types.TypeName) bool { return library.IsInterned(nameOf(name)) }
	return pointeeIn(t, isInterned, map[types.Type]bool{})
}

// pointeeIn returns a wanted type to which a value of type t may hold a pointer, or a wanted interface, or nil.
func pointeeIn(t types.Type, isWanted func(*types.TypeName) bool, seen map[types.Type]bool) *types.TypeName {
	if t == nil || seen[t] {
		return nil
	}
	seen[t] = true
	if name := referentName(t); name != nil && isWanted(name) {
		return name
	}
	for _, part := range PartsOf(t.Underlying()) {
		if name := pointeeIn(part, isWanted, seen); name != nil {
			return name
		}
	}
	return nil
}

// PartsOf returns the types that a type without a name is made of, but for an interface's methods.
func PartsOf(t types.Type) (parts []types.Type) {
	switch t := t.(type) {
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Signature:
		for _, v := range slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()) {
			parts = append(parts, v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			parts = append(parts, field.Type())
		}
	}
	return parts
}
