package effects

import (
	"go/types"
	"slices"

	"github.com/renoir-go/renoir/internal/linkage"
)

// A taking is a library call's walk over all that one argument leads to.
type taking struct {
	*analysis
	contract
	at   site
	call *libraryCall
	deep bool // it may write to all of it
	// doubtful says that it probably does not.
	doubtful bool
	// formats says that it looks for methods such as String on all of it.
	formats bool
	seen    map[visit]bool
	// private holds the memory that it has found behind private fields.
	private set
}

var byteSlice = types.NewSlice(types.Typ[types.Byte])

type visit struct {
	pointer
	typ types.Type
}

func (t *taking) argument(param types.Type, v value, written bool) {
	if written {
		t.overwrite(param, v)
	}
	methods, isInterface := param.Underlying().(*types.Interface)
	if isInterface {
		for method := range methods.Methods() {
			signature := method.Signature()
			arguments := t.produceEach(signature)
			for i := range arguments {
				// What Read fills is the library's own buffer, and Write may not change its argument.
				if param := signature.Params().At(i).Type(); types.Identical(param, byteSlice) {
					arguments[i] = value{{{object: t.made(t.call, param)}}}
				}
			}
			t.take(signature.Results(), t.invoke(t.at, v[0], param, method, arguments))
		}
	}
	if variadic, ok := param.(*types.Slice); ok {
		isInterface = types.IsInterface(variadic.Elem())
	}
	t.formats = isInterface && t.does&generic == 0 || t.doubts != 0 && t.does&callsAny != 0
	t.take(param, v)
}

// overwrite writes to the memory that a value refers to directly.
func (t *taking) overwrite(typ types.Type, v value) {
	for i, s := range t.layout(typ) {
		switch {
		case s.typ == nil:
			t.access(t.at, linkage.Write, v[i])
		case types.IsInterface(s.typ):
			t.eachBoxed(v[i], t.overwrite, func(box *object) { t.access(t.at, linkage.Write, set{{object: box}}) })
		case pointee(s.typ) != nil:
			target := pointee(s.typ)
			t.write(t.at, v[i], t.produce(t.call, target))
			if _, isPointer := s.typ.Underlying().(*types.Pointer); isPointer {
				t.overwriteHidden(target, t.load(v[i], target))
			}
		}
	}
}

// overwriteHidden covers the private memory that a copy of a library's struct shares with the original.
func (t *taking) overwriteHidden(typ types.Type, v value) {
	for i, s := range t.layout(typ) {
		if s.typ == nil {
			t.access(t.at, linkage.Write, v[i])
		}
	}
}

func (t *taking) take(typ types.Type, v value) {
	if t.formats {
		t.callHooks(typ, v)
	}
	for i, s := range t.layout(typ) {
		if i >= len(v) {
			return
		}
		if s.typ != nil {
			t.include(t.call.pool(s.typ), v[i])
		}
		for _, p := range v[i] {
			if key := (visit{p, s.typ}); !t.seen[key] {
				t.seen[key] = true
				t.takeTarget(s.typ, p)
			}
		}
	}
}

func (t *taking) takeTarget(typ types.Type, p pointer) {
	if typ == nil {
		t.private = append(t.private, p)
		t.takeSecret(p.object)
		return
	}
	switch u := typ.Underlying().(type) {
	case *types.Signature:
		if t.does&defers == 0 && p.object != t.call.secret {
			t.take(u.Results(), t.callObject(t.at, p.object, u, t.produceEach(u)))
		}
	case *types.Interface:
		t.eachBoxed(set{p}, t.take, t.takeSecret)
	default:
		target := pointee(typ)
		t.access(t.at, linkage.Read, set{p})
		if t.deep {
			t.access(t.at, t.deepAccess(), set{p})
			if t.doubts != 0 && !t.doubtful { // a required package's source shows the write
				t.at.frame.root.changeVariables(set{p})
			}
			if p.object.input == nil {
				t.put(set{p}, t.produce(t.call, target))
			}
		}
		if t.formats {
			t.callPointerHooks(target, set{p})
		}
		t.take(target, t.load(set{p}, target))
	}
}

func (t *taking) deepAccess() linkage.AccessKind {
	if t.doubtful {
		return linkage.Lend
	}
	return linkage.Write
}

func (t *taking) takeSecret(o *object) {
	if t.deep {
		t.access(t.at, t.deepAccess(), set{{object: o}})
	}
	// What is trusted gives back nothing of an earlier call's arguments but the errors that it wrapped.
	if o.maker != nil {
		t.include(t.call.pool(anyType), *o.maker.pool(anyType))
	}
}

// produceEach returns arguments for a call that the library makes.
func (t *taking) produceEach(signature *types.Signature) []value {
	var arguments []value
	for param := range signature.Params().Variables() {
		arguments = append(arguments, t.produce(t.call, param.Type()))
	}
	return arguments
}

// callHooks calls the methods that libraries look for on a value and on its fields.
func (t *taking) callHooks(typ types.Type, v value) {
	if types.IsInterface(typ) {
		return
	}
	t.callMethods(typ, v)
	switch u := typ.Underlying().(type) {
	case *types.Array:
		t.callHooks(u.Elem(), v)
	case *types.Struct:
		for i := range u.NumFields() {
			if field := u.Field(i); !t.isHidden(field) {
				t.callHooks(field.Type(), v[min(len(v), t.fieldOffset(u, i)):])
			}
		}
	}
}

// callPointerHooks does so for the methods that need an address, as encoding/json does.
func (t *taking) callPointerHooks(typ types.Type, addresses set) {
	if types.IsInterface(typ) || t.does&reflects == 0 {
		return
	}
	t.callMethods(types.NewPointer(typ), value{addresses})
	switch u := typ.Underlying().(type) {
	case *types.Array:
		t.callPointerHooks(u.Elem(), addresses)
	case *types.Struct:
		for i := range u.NumFields() {
			if field := u.Field(i); !t.isHidden(field) {
				t.callPointerHooks(field.Type(), addresses.shifted(t.fieldOffset(u, i)))
			}
		}
	}
}

func (t *taking) callMethods(typ types.Type, receiver value) {
	for selection := range t.pkg.Prog.MethodSets.MethodSet(typ).Methods() {
		method := selection.Obj()
		if method.Pkg() != t.pkg.Pkg || !t.looksFor(method.Name(), t.deep) {
			continue
		}
		fn := t.pkg.Prog.MethodValue(selection)
		arguments := slices.Concat([]value{receiver}, t.produceEach(fn.Signature))
		t.take(fn.Signature.Results(), t.callFunction(t.at, fn, nil, arguments))
	}
}
