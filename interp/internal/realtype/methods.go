package realtype

import (
	"cmp"
	"fmt"
	"go/token"
	"reflect"
	"slices"
	"unsafe"
)

// A Method belongs to a type or an interface.
type Method struct {
	Name    string
	PkgPath string        // if Name is lower-case
	Type    reflect.Type  // without the receiver
	Func    reflect.Value // for SetMethods: takes the receiver first
}

// sorted returns methods in the order that the runtime searches them: exported ones first, by name.
func sorted(methods []Method) []Method {
	rank := func(m Method) int {
		if token.IsExported(m.Name) {
			return 0
		}
		return 1
	}
	return slices.SortedFunc(slices.Values(methods), func(a, b Method) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Name, b.Name), cmp.Compare(a.PkgPath, b.PkgPath))
	})
}

// MethodsOf returns t's methods, lower-case ones too, in the order of its method table.
func MethodsOf(t reflect.Type) []Method {
	var methods []Method
	if t.Kind() == reflect.Interface {
		for m := range t.Methods() {
			methods = append(methods, Method{Name: m.Name, PkgPath: m.PkgPath, Type: m.Type})
		}
		return methods
	}
	h := headerOf(t)
	for _, m := range h.uncommon().methods() {
		if m.typ == unreachable {
			continue
		}
		methods = append(methods, Method{
			Name: decodeName(resolveName(unsafe.Pointer(h), m.name)),
			Type: (*header)(resolveType(unsafe.Pointer(h), m.typ)).reflectType(),
		})
	}
	return methods
}

// LowerCaseMethod returns a compiled type's method as a func that takes the receiver first, unless the linker has
// dropped its code. Package reflect gives only the exported ones.
func LowerCaseMethod(t reflect.Type, name string) (fn reflect.Value, found bool) {
	h := headerOf(t)
	base := unsafe.Pointer(h)
	for _, m := range h.uncommon().methods() {
		if m.typ == unreachable || m.direct == unreachable || decodeName(resolveName(base, m.name)) != name {
			continue
		}
		bare := (*header)(resolveType(base, m.typ)).reflectType()
		in := slices.AppendSeq([]reflect.Type{t}, bare.Ins())
		signature := reflect.FuncOf(in, slices.Collect(bare.Outs()), bare.IsVariadic())
		code := resolveCode(base, m.direct)
		return fromWord(signature, unsafe.Pointer(&code)), true
	}
	return fn, false
}

// SetMethods replaces the method sets of t, which Named or Struct made, and of *t.
// As in Go, the second must include the first. If t has been in use, follow with Renew.
func SetMethods(t reflect.Type, ofValue, ofPointer []Method) error {
	if len(ofPointer) > maxMethods {
		return fmt.Errorf("%v has %d methods, and a type in a cell can have %d", t, len(ofPointer), maxMethods)
	}
	stubs.Lock()
	defer stubs.Unlock()
	value, pointer := headerOf(t), headerOf(reflect.PointerTo(t))
	viaPointer := map[string]offset{}
	err := pointer.setMethods(ofPointer, ofValue, func(name string, direct offset) offset {
		viaPointer[name] = direct
		return direct
	})
	if err != nil {
		return err
	}
	return value.setMethods(ofValue, ofValue, func(name string, direct offset) offset {
		if value.flags&flagDirectIface != 0 {
			return direct
		}
		return viaPointer[name]
	})
}

func (h *header) setMethods(methods, ofValue []Method, viaInterface func(name string, direct offset) offset) error {
	var table []method
	exported := 0
	for _, m := range sorted(methods) {
		isOfValue := slices.ContainsFunc(ofValue, func(other Method) bool { return other.Name == m.Name })
		direct, err := stubFor(slot{h, m.Name, m.PkgPath, m.Type, isOfValue}, m.Func)
		if err != nil {
			return err
		}
		table = append(table, method{
			name:         registerMethodName(m.Name, m.PkgPath),
			typ:          registerType(m.Type),
			viaInterface: viaInterface(m.Name, direct),
			direct:       direct,
		})
		if token.IsExported(m.Name) {
			exported++
		}
	}
	u := h.uncommon()
	u.count, u.exported = uint16(len(table)), uint16(exported)
	copy(u.methods(), table)
	return nil
}

// Dispatch returns method number index of the non-nil interface value i, and the receiver to pass to it first.
// A compiled method comes back with the type compiled, whose first parameter must be unsafe.Pointer.
func Dispatch(i reflect.Value, index int, compiled reflect.Type) (fn, receiver reflect.Value) {
	value := (*words)(pointerTo(i))
	table := unsafe.Pointer(&(*itab)(value.typ).code)
	code := (*uintptr)(unsafe.Add(table, uintptr(index)*unsafe.Sizeof(uintptr(0))))
	if fn, isStub := funcBehind(*code); isStub {
		return fn, fromWord(fn.Type().In(0), value.data)
	}
	// A func value points to a word that holds the address of its code.
	return fromWord(compiled, unsafe.Pointer(code)), reflect.ValueOf(value.data)
}

// HasAllMethods reports whether the linker has kept the code of a compiled type's exported methods.
// It drops that of a type whose values enter no interface.
func HasAllMethods(t reflect.Type) bool {
	u := headerOf(reflect.PointerTo(t)).uncommon()
	if u == nil {
		return true
	}
	for _, m := range u.methods()[:u.exported] {
		if m.viaInterface == unreachable {
			return false
		}
	}
	return true
}
