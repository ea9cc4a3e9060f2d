package effects

import (
	"cmp"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/renoir-go/renoir/internal/lazy"
	"github.com/renoir-go/renoir/internal/required"
	"github.com/renoir-go/renoir/interp/internal/library"
)

// A callee is a function whose source the analysis does not have.
type callee struct {
	name string
	contract
}

// A libraryCall stands for what a library function does with pointers, which is
// judged by their types: it takes in all that its arguments lead to, and any
// slot of a value that it produces may refer to whatever of that has the slot's
// type, or to new memory. That covers slices.Max, bytes.Fields, maps.Values and
// the arguments of callbacks alike.
type libraryCall struct {
	taken typeutil.Map // underlying type -> *set
	made  typeutil.Map // underlying type -> *object
	// secret is the func values, boxes and private fields that it makes.
	secret *object
	// variable names a required package's, if the call stands for the making of its value.
	variable string
}

func newLibraryCall() *libraryCall {
	c := &libraryCall{}
	c.secret = &object{maker: c}
	return c
}

var anyType = types.NewInterfaceType(nil, nil).Complete()

func (c *libraryCall) pool(t types.Type) *set {
	t = t.Underlying()
	if types.IsInterface(t) {
		t = anyType // a library may convert between interfaces
	}
	s, ok := c.taken.At(t).(*set)
	if !ok {
		s = new(set)
		c.taken.Set(t, s)
	}
	return s
}

// deepCopiers matches the functions that copy by reflection, which no survey can follow.
var deepCopiers = lazy.Regexp(`^(google\.golang\.org|github\.com/golang)/protobuf/proto\.Clone(Of)?(\[|$)`)

// describe finds the contract of a function without a body.
func (a *analysis) describe(fn *ssa.Function) callee {
	object, ok := fn.Object().(*types.Func)
	if !ok || object.Pkg() == nil {
		return callee{fn.Name(), untrusted}
	}
	if surveyed, ok := library.BehaviourOf(object); ok {
		name := strings.TrimPrefix(library.MemberName(object), required.LiftedPrefix)
		terms := requiredContract(surveyed)
		if deepCopiers().MatchString(object.FullName()) {
			terms.does |= copiesDeeply
		}
		return callee{object.Pkg().Name() + "." + name, terms}
	}
	name, byPointer := object.Name(), false
	if receiver := object.Signature().Recv(); receiver != nil {
		t := types.Unalias(receiver.Type())
		if pointer, ok := t.(*types.Pointer); ok {
			t, byPointer = types.Unalias(pointer.Elem()), true
		}
		if named, ok := t.(*types.Named); ok {
			name = named.Obj().Name() + "." + name
		}
	}
	contract := functionContract(object.Pkg().Path(), name, byPointer, a.question.Body)
	return callee{object.Pkg().Name() + "." + name, contract}
}

func (r *root) note(c contract, name string) {
	for _, upkeep := range c.keepsUp {
		r.upkeeps[upkeep] = true
	}
	for _, upkeep := range c.dependsOn {
		if !slices.Contains(r.DependsOn, upkeep) {
			r.DependsOn = append(r.DependsOn, upkeep)
		}
	}
	r.Prints = r.Prints || c.does&prints != 0
	r.Effects = r.Effects || c.does&acts != 0
	r.Nondeterministic = r.Nondeterministic || c.does&varies != 0
	r.Unordered = r.Unordered || c.does&unordered != 0
	if c.does&acts != 0 {
		r.Acts = cmp.Or(r.Acts, name)
	}
	if c.does&(varies|observes) == varies {
		r.Varies = cmp.Or(r.Varies, name)
	}
	if c.does&observes != 0 {
		r.Reads = cmp.Or(r.Reads, name)
	}
	if c.does&needsSession != 0 {
		r.need(name)
	}
}

func (a *analysis) callLibrary(at site, fn callee, params []types.Type, arguments []value, results *types.Tuple) value {
	at.frame.root.note(fn.contract, fn.name)
	if a.size(results) == 0 && len(slices.Concat(arguments...)) == 0 {
		return nil
	}
	c := at.frame.libraryCall(at, fn)
	at.through = cmp.Or(at.through, fn.name)
	var private set // of the arguments that it returns
	if key := (activeCall{at.frame, at.instruction, fn.name, nil}); !a.active[key] {
		a.active[key] = true
		for i, argument := range arguments {
			t := taking{analysis: a, at: at, call: c, contract: fn.contract, seen: map[visit]bool{}}
			t.deep = (fn.fills | fn.doubts).has(i)
			t.doubtful = t.deep && !fn.fills.has(i)
			t.argument(params[i], argument, fn.writes.has(i))
			if fn.returns.has(i) && fn.does&copies == 0 {
				gather(&private, t.private)
			}
		}
		delete(a.active, key)
	}
	if fn.does&copiesDeeply != 0 { // its results are those of a call that has been given nothing
		c, private = at.frame.libraryCall(at, callee{name: "the copy of " + fn.name}), nil
	}
	var produced value
	for result := range results.Variables() {
		at.frame.root.obtains[referentName(result.Type())] = true
		produced = append(produced, a.result(c, fn.contract, result.Type(), params, arguments)...)
	}
	for i, s := range a.layout(results) {
		if s.typ != nil && pointee(s.typ) != nil {
			gather(&produced[i], private)
		}
	}
	return produced
}

// An activeCall is one whose arguments are being taken. Libraries' calls of one
// another's methods and func values may go round in circles, and stop at such a call.
type activeCall struct {
	frame       *frame
	instruction ssa.Instruction
	name        string
	maker       *libraryCall
}

func (f *frame) libraryCall(at site, fn callee) *libraryCall {
	if fn.does&keeps != 0 {
		return f.root.untrusted
	}
	key := callKey{instruction: at.instruction, name: fn.name}
	if f.library == nil {
		f.library = map[callKey]*libraryCall{}
	}
	if f.library[key] == nil {
		f.library[key] = newLibraryCall()
	}
	return f.library[key]
}

func (a *analysis) result(c *libraryCall, terms contract, t types.Type, params []types.Type, arguments []value) value {
	v := a.produce(c, t)
	if len(v) != 1 || pointee(t) == nil {
		return v
	}
	fresh := set{{object: a.made(c, t)}}
	switch {
	case terms.does&copies != 0:
		for i, argument := range arguments {
			if terms.returns.has(i) && len(argument) == 1 {
				gather(&fresh, argument[0])
			}
		}
		return value{fresh}
	case terms.does&exposes != 0:
		return value{slices.Concat(fresh, arguments[0][0])}
	}
	for i, param := range params {
		// As append does, it returns what it wrote to, not what it read.
		if terms.writes.has(i) && types.Identical(param, t) {
			return value{slices.Concat(fresh, arguments[i][0])}
		}
	}
	return v
}

// produce returns the values of type t that a library call may come up with.
func (a *analysis) produce(c *libraryCall, t types.Type) value {
	layout := a.layout(t)
	v := make(value, len(layout))
	for i, s := range layout {
		switch {
		case s.typ == nil:
			v[i] = set{{object: c.secret}}
		case pointee(s.typ) == nil:
			v[i] = slices.Concat(set{{object: c.secret}}, *c.pool(s.typ))
		default:
			v[i] = slices.Concat(set{{object: a.made(c, s.typ)}}, *c.pool(s.typ))
		}
	}
	return v
}

// made returns the new memory that a call's pointers, slices or maps of type t refer to.
func (a *analysis) made(c *libraryCall, t types.Type) *object {
	o, ok := c.made.At(t.Underlying()).(*object)
	if !ok {
		o = &object{variable: c.variable}
		c.made.Set(t.Underlying(), o)
	}
	if o.filled != a.pass { // once a pass, which also ends the recursion
		o.filled = a.pass
		a.put(set{{object: o}}, a.produce(c, pointee(t)))
	}
	return o
}

// callBack calls a func value that a library made, such as an iterator or its yield.
func (a *analysis) callBack(at site, c *libraryCall, signature *types.Signature, arguments []value) value {
	if key := (activeCall{at.frame, at.instruction, signature.String(), c}); !a.active[key] {
		a.active[key] = true
		t := taking{analysis: a, at: at, call: c, seen: map[visit]bool{}, deep: c == at.frame.root.untrusted}
		for i, param := range parameterTypes(signature) {
			t.take(param, arguments[i])
		}
		delete(a.active, key)
	}
	return a.produce(c, signature.Results())
}
