package effects

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// maxFrames bounds the chains of calls that are told apart. Past it, all calls
// of a function share a frame, which is still sound.
const maxFrames = 1000

// A callKey tells apart the calls that one frame makes.
type callKey struct {
	instruction ssa.Instruction
	fn          *ssa.Function
	name        string // of a library's function
}

// call applies the rule of a call, go or defer, and returns the results.
func (a *analysis) call(at site, c *ssa.CallCommon) value {
	f := at.frame
	arguments := make([]value, len(c.Args))
	for i, argument := range c.Args {
		arguments[i] = a.operand(f, argument)
	}
	if c.IsInvoke() {
		return a.invoke(at, a.target(f, c.Value), c.Value.Type(), c.Method, arguments)
	}
	switch callee := c.Value.(type) {
	case *ssa.Builtin:
		return a.callBuiltin(at, callee.Name(), c.Args)
	case *ssa.Function:
		return a.callFunction(at, callee, nil, arguments)
	}
	return a.callValues(at, a.target(f, c.Value), c.Signature(), arguments)
}

func (a *analysis) callValues(at site, funcs set, signature *types.Signature, arguments []value) value {
	results := make(value, a.size(signature.Results()))
	for _, p := range funcs {
		results.gather(a.callObject(at, p.object, signature, arguments))
	}
	return results
}

func (a *analysis) callObject(at site, o *object, signature *types.Signature, arguments []value) value {
	switch {
	case o.fn != nil:
		return a.callFunction(at, o.fn, o.slots, arguments)
	case o.maker != nil:
		return a.callBack(at, o.maker, signature, arguments)
	case o.input == nil:
		return nil
	case o.input.owner != nil: // an operator's emit or yield
		owner := o.input.owner
		owner.EmitsFromGoroutines = owner.EmitsFromGoroutines || at.onAnotherGoroutine() && owner.isEmit(o)
		for _, s := range slices.Concat(arguments...) {
			a.include(&owner.outputs, s)
		}
		return nil
	}
	results := make(value, a.size(signature.Results()))
	held := a.question.Held[o.input.slot]
	for _, factory := range held.Factories {
		if closure := a.closure(factory); types.Identical(closure.fn.Signature, signature) {
			results.gather(a.callFunction(at, closure.fn, closure.slots, arguments))
		}
	}
	if held.Opaque {
		compiled := callee{name: "a compiled function", contract: untrusted}
		results.gather(a.callLibrary(at, compiled, parameterTypes(signature), arguments, signature.Results()))
	}
	return results
}

// isEmit reports whether an object is the root's last argument itself, and no func inside an element.
func (r *root) isEmit(o *object) bool {
	params := r.signature.Params()
	_, isFunc := params.At(o.input.slot.Index).Type().Underlying().(*types.Signature)
	return isFunc && o.input.slot.Index == params.Len()-1
}

// onAnotherGoroutine reports whether what a site calls may run on a goroutine that the root has started.
func (at site) onAnotherGoroutine() bool {
	_, starts := at.instruction.(*ssa.Go)
	switch at.through[strings.LastIndex(at.through, ".")+1:] {
	case "Go", "TryGo", "AfterFunc":
		starts = true
	}
	return starts || at.frame.concurrent
}

func (a *analysis) callFunction(at site, fn *ssa.Function, bindings value, arguments []value) value {
	if len(fn.Blocks) == 0 {
		if fn.Object() != nil {
			at.frame.root.usePackage(fn.Object().Pkg())
		}
		return a.callLibrary(at, a.describe(fn), parameterTypes(fn.Signature), arguments, fn.Signature.Results())
	}
	callee, isNew := a.frameFor(at, fn)
	if at.onAnotherGoroutine() && !callee.concurrent {
		callee.concurrent, a.changed = true, true
	}
	for i, argument := range arguments {
		a.merge(a.register(callee, fn.Params[i]), argument)
	}
	for _, free := range fn.FreeVars {
		a.merge(a.register(callee, free), bindings)
		bindings = bindings[min(len(bindings), a.size(free.Type())):]
	}
	if isNew {
		a.run(callee) // now, so that a deep chain of calls does not cost a pass for each
	}
	return callee.results
}

func (a *analysis) frameFor(at site, fn *ssa.Function) (_ *frame, isNew bool) {
	caller, key := at.frame, callKey{instruction: at.instruction, fn: fn}
	if known := caller.callees[key]; known != nil {
		return known, false
	}
	var callee *frame
	for f := caller; f != nil && callee == nil; f = f.caller.frame {
		if f.fn == fn {
			callee, caller.root.Loops = f, true
		}
	}
	share := len(a.frames) >= maxFrames || a.isScalar(fn)
	if callee == nil && share {
		callee = caller.root.shared[fn]
	}
	isNew = callee == nil
	if isNew {
		callee = &frame{
			root: caller.root, fn: fn, caller: at,
			values:  map[ssa.Value]value{},
			objects: map[ssa.Value]*object{},
			results: make(value, a.size(fn.Signature.Results())),
		}
		a.frames = append(a.frames, callee)
		a.changed = true
		a.noteCall(caller.root, fn)
		if share {
			caller.root.shared[fn] = callee
		}
	}
	if caller.callees == nil {
		caller.callees = map[callKey]*frame{}
	}
	caller.callees[key] = callee
	return callee, isNew
}

func (a *analysis) noteCall(r *root, fn *ssa.Function) {
	if p := a.pkg.Prog.Fset.Position(fn.Pos()); p.Filename == linkage.SourceFile {
		r.Calls = append(r.Calls, p.Offset)
	}
	r.Loops = r.Loops || slices.ContainsFunc(fn.Blocks, func(block *ssa.BasicBlock) bool {
		jumpsBack := func(next *ssa.BasicBlock) bool { return next.Dominates(block) }
		return block.Comment == "yield-loop" || slices.ContainsFunc(block.Succs, jumpsBack)
	})
}

// isScalar reports whether no pointer goes into a function or comes out, so that its callers need not be told apart.
func (a *analysis) isScalar(fn *ssa.Function) bool {
	return len(fn.FreeVars) == 0 && a.size(fn.Signature.Results()) == 0 &&
		!slices.ContainsFunc(fn.Params, func(p *ssa.Parameter) bool { return a.size(p.Type()) > 0 })
}

// invoke calls a method of the values in some interfaces.
func (a *analysis) invoke(at site, boxes set, static types.Type, method *types.Func, arguments []value) value {
	signature := method.Signature()
	results := make(value, a.size(signature.Results()))
	methods := static.Underlying().(*types.Interface)
	a.eachBoxed(boxes, func(t types.Type, receiver value) {
		if types.Implements(t, methods) {
			fn := a.pkg.Prog.LookupMethod(t, method.Pkg(), method.Name())
			results.gather(a.callFunction(at, fn, nil, slices.Concat([]value{receiver}, arguments)))
		}
	}, func(box *object) {
		if !method.Exported() && method.Pkg() == a.pkg.Pkg {
			return
		}
		// The receiver's type is unknown, so it is passed as hidden memory.
		params := []types.Type{types.Typ[types.UnsafePointer]}
		for param := range signature.Params().Variables() {
			params = append(params, param.Type())
		}
		terms := methodContract(method.Name())
		if surveyed, ok := library.BehaviourOf(method); ok {
			terms = requiredContract(surveyed)
			at.frame.root.usePackage(method.Pkg())
		}
		results.gather(a.callLibrary(at, callee{name: method.Name(), contract: terms},
			params, slices.Concat([]value{{{{object: box}}}}, arguments), signature.Results()))
	})
	return results
}

// parameterTypes lists the receiver's type, if any, and the parameters'.
func parameterTypes(signature *types.Signature) []types.Type {
	var list []types.Type
	if receiver := signature.Recv(); receiver != nil {
		list = append(list, receiver.Type())
	}
	for param := range signature.Params().Variables() {
		list = append(list, param.Type())
	}
	return list
}

func (a *analysis) callBuiltin(at site, name string, arguments []ssa.Value) value {
	f := at.frame
	switch name {
	case "append":
		return a.append(at, arguments[0], arguments[1])
	case "copy":
		a.write(at, a.target(f, arguments[0]), a.load(a.target(f, arguments[1]), pointee(arguments[0].Type())))
	case "delete", "clear", "close":
		a.access(at, linkage.Write, a.target(f, arguments[0]))
	case "print", "println":
		f.root.note(contract{does: printsAtOnce}, name)
	case "panic":
		a.include(&f.root.panicked, a.target(f, arguments[0]))
	case "recover":
		return value{f.root.panicked}
	case "ssa:wrapnilchk", "Add", "Slice", "SliceData":
		return a.operand(f, arguments[0])
	}
	return nil
}

func (a *analysis) append(at site, slice, added ssa.Value) value {
	f, element := at.frame, pointee(slice.Type())
	old, grown := a.target(f, slice), f.fresh(at.instruction.(ssa.Value))
	more := a.load(a.target(f, added), element)
	a.put(grown, a.load(old, element))
	a.put(grown, more)
	switch full, empty := capacityOf(slice); {
	case !full:
		at.through = cmp.Or(at.through, linkage.Append)
		a.write(at, old, more)
	case empty || isLiteral(added):
		return value{grown}
	}
	return value{slices.Concat(grown, old)}
}

// capacityOf recognises the idioms that leave a slice no room, so that append must copy it.
func capacityOf(v ssa.Value) (full, empty bool) {
	switch v := v.(type) {
	case *ssa.Slice:
		if v.Max == nil || !sameNumber(v.High, v.Max) {
			return false, false
		}
		limit, ok := v.Max.(*ssa.Const)
		return true, ok && limit.Int64() == 0
	case *ssa.Call:
		fn := v.Call.StaticCallee()
		return fn != nil && fn.Origin() != nil && fn.Origin().String() == "slices.Clip", false
	}
	return false, false
}

// sameNumber reports whether two expressions of one slice operation are plainly equal.
func sameNumber(x, y ssa.Value) bool {
	if x == y {
		return true
	}
	switch x := x.(type) {
	case *ssa.Const:
		y, ok := y.(*ssa.Const)
		return ok && x.Int64() == y.Int64()
	case *ssa.Call:
		y, ok := y.(*ssa.Call)
		return ok && isLen(x) && isLen(y) && sameNumber(x.Call.Args[0], y.Call.Args[0])
	case *ssa.UnOp:
		y, ok := y.(*ssa.UnOp)
		return ok && x.Op == y.Op && sameNumber(x.X, y.X)
	case *ssa.FieldAddr:
		y, ok := y.(*ssa.FieldAddr)
		return ok && x.Field == y.Field && sameNumber(x.X, y.X)
	}
	return false
}

func isLen(c *ssa.Call) bool {
	builtin, ok := c.Call.Value.(*ssa.Builtin)
	return ok && builtin.Name() == "len"
}

// isLiteral reports whether a variadic call's last argument was spelled out, and so is not empty.
func isLiteral(v ssa.Value) bool {
	slice, ok := v.(*ssa.Slice)
	if !ok {
		return false
	}
	array, ok := slice.X.(*ssa.Alloc)
	return ok && array.Comment == "varargs"
}
