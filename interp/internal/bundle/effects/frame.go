package effects

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/required"
)

// A frame is a function as reached by one chain of calls.
type frame struct {
	root   *root
	fn     *ssa.Function
	caller site
	// concurrent says that it may run on a goroutine that the root has started.
	concurrent bool

	values  map[ssa.Value]value
	objects map[ssa.Value]*object // that its instructions make
	results value
	callees map[callKey]*frame
	library map[callKey]*libraryCall
}

// A site is an instruction in a frame.
type site struct {
	frame       *frame
	instruction ssa.Instruction
	// through names the library function that acts on the instruction's behalf.
	through string
}

// run applies the rule of each of a frame's instructions.
func (a *analysis) run(f *frame) {
	locals := a.localsOf(f.fn)
	for _, block := range f.fn.Blocks {
		for _, instruction := range block.Instrs {
			at := site{frame: f, instruction: instruction}
			for _, v := range locals.escapes[instruction] {
				a.put(a.operand(f, v.alloc)[0], a.stored(f, v.sources))
			}
			if v, ok := instruction.(ssa.Value); ok {
				if result := a.evaluate(at, v, locals); len(result) > 0 {
					a.merge(a.register(f, v), result)
				}
			} else {
				a.execute(at, locals)
			}
		}
	}
}

// register returns the frame's own value for v, to be added to.
func (a *analysis) register(f *frame, v ssa.Value) value {
	known, ok := f.values[v]
	if !ok {
		known = make(value, a.size(v.Type()))
		f.values[v] = known
	}
	return known
}

func (a *analysis) operand(f *frame, v ssa.Value) value {
	switch v := v.(type) {
	case *ssa.Function:
		o := f.object(v)
		o.fn = v
		return value{{{object: o}}}
	case *ssa.Global:
		return value{{{object: a.global(f.root, v)}}}
	}
	return a.register(f, v)
}

// target returns what a value of one slot refers to, and nothing for a string.
func (a *analysis) target(f *frame, v ssa.Value) set {
	if slots := a.operand(f, v); len(slots) > 0 {
		return slots[0]
	}
	return nil
}

func (f *frame) object(maker ssa.Value) *object {
	if f.objects[maker] == nil {
		f.objects[maker] = &object{}
	}
	return f.objects[maker]
}

func (f *frame) fresh(maker ssa.Value) set { return set{{object: f.object(maker)}} }

func (a *analysis) global(r *root, g *ssa.Global) *object {
	t := pointee(g.Type())
	if i, ok := a.globals[g]; ok {
		if !slices.Contains(r.Globals, i) {
			r.Globals = append(r.Globals, i)
		}
		return a.variable(linkage.Slot{Factory: linkage.Global, Index: i}, t)
	}
	if r.globals[g] == nil {
		r.usePackage(g.Pkg.Pkg)
		maker := newLibraryCall()
		if required.Lookup(g.Pkg.Pkg.Path()) != nil {
			maker.variable = g.Pkg.Pkg.Name() + "." + g.Name()
		}
		r.globals[g] = &object{variable: maker.variable}
		a.put(set{{object: r.globals[g]}}, a.produce(maker, t))
		r.note(variableContract(g.Pkg.Pkg.Path(), g.Name()), g.Pkg.Pkg.Name()+"."+g.Name())
	}
	return r.globals[g]
}

// execute applies the rule of an instruction that has no value.
func (a *analysis) execute(at site, locals *locals) {
	f := at.frame
	switch in := at.instruction.(type) {
	case *ssa.Store:
		if g, ok := in.Addr.(*ssa.Global); ok && g.Pkg != a.pkg {
			f.root.need(g.Pkg.Pkg.Name() + "." + g.Name())
		}
		if !locals.private[in] {
			a.write(at, a.target(f, in.Addr), a.operand(f, in.Val))
		}
	case *ssa.MapUpdate:
		a.write(at, a.target(f, in.Map), slices.Concat(a.operand(f, in.Key), a.operand(f, in.Value)))
	case *ssa.Send:
		a.write(at, a.target(f, in.Chan), a.operand(f, in.X))
	case *ssa.Return:
		var results value
		for _, result := range in.Results {
			results = append(results, a.operand(f, result)...)
		}
		a.merge(f.results, results)
	case *ssa.Panic:
		a.include(&f.root.panicked, a.target(f, in.X))
	case *ssa.Go:
		f.root.Nondeterministic = true
		a.call(at, in.Common())
	case *ssa.Defer:
		a.call(at, in.Common())
	}
}

// evaluate applies the rule of an instruction that has a value, and returns that.
func (a *analysis) evaluate(at site, v ssa.Value, locals *locals) value {
	f := at.frame
	switch v := v.(type) {
	case *ssa.Call:
		if result := a.call(at, v.Common()); !locals.refilled[v] {
			return result
		}
		return value{f.fresh(v)}
	case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap, *ssa.MakeChan:
		return value{f.fresh(v)}
	case *ssa.MakeInterface:
		a.noteBoxed(v.X.Type())
		f.object(v).typ = v.X.Type()
		a.put(f.fresh(v), a.operand(f, v.X))
		return value{f.fresh(v)}
	case *ssa.MakeClosure:
		f.object(v).fn = v.Fn.(*ssa.Function)
		var bindings value
		for _, binding := range v.Bindings {
			bindings = append(bindings, a.operand(f, binding)...)
		}
		a.put(f.fresh(v), bindings)
		return value{f.fresh(v)}
	case *ssa.Phi:
		for _, edge := range v.Edges {
			a.merge(a.register(f, v), a.operand(f, edge))
		}
	case *ssa.UnOp:
		return a.unary(at, v, locals)
	case *ssa.FieldAddr:
		a.accessIfUsed(at, linkage.Point, v, v.X)
		return value{a.target(f, v.X).shifted(a.fieldOffset(pointee(v.X.Type()), v.Field))}
	case *ssa.IndexAddr:
		a.accessIfUsed(at, linkage.Point, v, v.X)
		return a.operand(f, v.X)
	case *ssa.Slice:
		a.accessIfUsed(at, linkage.Point, v, v.X)
		return a.operand(f, v.X)
	case *ssa.Field:
		return a.operand(f, v.X)[a.fieldOffset(v.X.Type(), v.Field):]
	case *ssa.Extract:
		tuple, offset := v.Tuple.Type().(*types.Tuple), 0
		for i := range v.Index {
			offset += a.size(tuple.At(i).Type())
		}
		return a.operand(f, v.Tuple)[offset:]
	case *ssa.Index:
		return a.operand(f, v.X)
	case *ssa.ChangeType:
		return a.operand(f, v.X)
	case *ssa.ChangeInterface:
		return a.operand(f, v.X)
	case *ssa.SliceToArrayPointer:
		return a.operand(f, v.X)
	case *ssa.Convert:
		return a.convert(at, v)
	case *ssa.TypeAssert:
		if types.IsInterface(v.AssertedType) {
			return a.operand(f, v.X)
		}
		return a.unbox(a.target(f, v.X), v.AssertedType)
	case *ssa.Lookup:
		_, element := a.entries(f, v.X)
		return element
	case *ssa.Next:
		return a.next(f, v)
	case *ssa.Select:
		return a.choose(at, v)
	}
	return nil
}

func (a *analysis) unary(at site, v *ssa.UnOp, locals *locals) value {
	f := at.frame
	switch v.Op {
	case token.MUL:
		a.accessIfUsed(at, linkage.Read, v, v.X)
		if original, ok := locals.originals[v]; ok {
			return a.load(slices.Concat(a.target(f, v.X), a.target(f, original)), v.Type())
		}
		local, ok := locals.loads[v]
		if !ok {
			return a.load(a.target(f, v.X), v.Type())
		}
		loaded := a.stored(f, local.sources)
		if local.escaped {
			loaded.gather(a.load(a.target(f, v.X), v.Type()))
		}
		return loaded
	case token.ARROW:
		a.access(at, linkage.Write, a.target(f, v.X))
		return a.load(a.target(f, v.X), pointee(v.X.Type()))
	}
	return nil
}

// accessIfUsed leaves out the loads that len(array) and ranging over an array's indices leave behind.
func (a *analysis) accessIfUsed(at site, kind linkage.AccessKind, result, address ssa.Value) {
	if a.question.Body && isUsed(result) {
		a.access(at, kind, a.target(at.frame, address))
	}
}

func isUsed(v ssa.Value) bool {
	return slices.ContainsFunc(*v.Referrers(), func(user ssa.Instruction) bool {
		switch user := user.(type) {
		case *ssa.FieldAddr:
			return isUsed(user)
		case *ssa.UnOp:
			return user.Op != token.MUL || isUsed(user)
		}
		return true
	})
}

func (a *analysis) convert(at site, v *ssa.Convert) value {
	f, from := at.frame, v.X.Type()
	switch _, fromPointer := from.Underlying().(*types.Pointer); {
	case fromPointer: // to unsafe.Pointer, after which anything may happen
		a.callLibrary(at, callee{name: "unsafe.Pointer", contract: untrusted},
			[]types.Type{from}, []value{a.operand(f, v.X)}, nil)
		return value{f.fresh(v)}
	case a.size(v.Type()) > 0:
		return value{f.fresh(v)}
	}
	return nil
}

// entries returns the keys and values of a map.
func (a *analysis) entries(f *frame, v ssa.Value) (key, element value) {
	m, ok := v.Type().Underlying().(*types.Map)
	if !ok {
		return nil, nil
	}
	s := a.target(f, v)
	return a.load(s, m.Key()), a.load(s.shifted(a.size(m.Key())), m.Elem())
}

func (a *analysis) next(f *frame, v *ssa.Next) value {
	f.root.Unordered = f.root.Unordered || !v.IsString
	key, element := a.entries(f, v.Iter.(*ssa.Range).X)
	if a.size(v.Type().(*types.Tuple).At(1).Type()) == 0 {
		return element // the loop ignores its key
	}
	return slices.Concat(key, element)
}

func (a *analysis) choose(at site, v *ssa.Select) value {
	f := at.frame
	f.root.Nondeterministic = true
	var received value
	for _, state := range v.States {
		channel := a.target(f, state.Chan)
		if state.Dir == types.SendOnly {
			a.write(at, channel, a.operand(f, state.Send))
		} else {
			a.access(at, linkage.Write, channel)
			received = append(received, a.load(channel, pointee(state.Chan.Type()))...)
		}
	}
	return received
}
