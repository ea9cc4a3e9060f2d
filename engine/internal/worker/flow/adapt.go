package flow

import (
	"reflect"
	"unsafe"
)

var anyType = reflect.TypeFor[any]()

// An adapter calls a closure on behalf of an operator that knows other types for its parameters.
type adapter struct {
	call    func([]reflect.Value) []reflect.Value
	params  []parameter
	results []reflect.Type // as the operator knows them
	args    []reflect.Value
}

// A parameter converts one argument.
type parameter struct {
	real reflect.Type
	// box is the operator's *any, and copy the pointer that the closure got in its place.
	box  *any
	copy reflect.Value
	// emit is the operator's function, and relay the one that the closure gets in its place.
	emit, relay reflect.Value
}

// adapt returns a function of type known that converts its arguments for call, which takes those of type real.
func adapt(known, real reflect.Type, call func([]reflect.Value) []reflect.Value) reflect.Value {
	a := &adapter{call: call, params: make([]parameter, real.NumIn()), args: make([]reflect.Value, real.NumIn())}
	for i := range a.params {
		a.params[i].real = real.In(i)
	}
	for i := range known.NumOut() {
		a.results = append(a.results, known.Out(i))
	}
	if direct := a.direct(known); direct != nil {
		return reflect.ValueOf(direct)
	}
	return reflect.MakeFunc(known, a.general)
}

// direct spares the commonest shapes a second trip through reflect.
func (a *adapter) direct(known reflect.Type) any {
	switch known {
	case reflect.TypeFor[func(any) any]():
		return func(x any) any { return a.invoke(x)[0].Interface() }
	case reflect.TypeFor[func(any) bool]():
		return func(x any) bool { return a.invoke(x)[0].Bool() }
	case reflect.TypeFor[func(any)]():
		return func(x any) { a.invoke(x) }
	case reflect.TypeFor[func(any, any) any]():
		return func(x, y any) any { return a.invoke(x, y)[0].Interface() }
	case reflect.TypeFor[func(*any, any)]():
		return func(acc *any, x any) {
			a.args[0], a.args[1] = a.params[0].lend(acc), unbox(x, a.params[1].real)
			a.call(a.args)
			a.params[0].writeBack()
		}
	}
	return nil
}

func (a *adapter) invoke(args ...any) []reflect.Value {
	for i, arg := range args {
		a.args[i] = unbox(arg, a.params[i].real)
	}
	return a.call(a.args)
}

func (a *adapter) general(args []reflect.Value) []reflect.Value {
	for i, arg := range args {
		a.args[i] = a.params[i].convert(arg)
	}
	results := a.call(a.args)
	for i := range a.params {
		a.params[i].writeBack()
	}
	for i, result := range results {
		results[i] = convert(result, a.results[i])
	}
	return results
}

func (p *parameter) convert(arg reflect.Value) reflect.Value {
	switch t := arg.Type(); {
	case t == p.real:
		return arg
	case t.Kind() == reflect.Pointer && t.Elem() == anyType:
		return p.lend((*any)(arg.UnsafePointer()))
	case t.Kind() == reflect.Func:
		p.emit = arg
		if !p.relay.IsValid() {
			p.relay = reflect.MakeFunc(p.real, func(emitted []reflect.Value) []reflect.Value {
				return p.emit.Call(emitted)
			})
		}
		return p.relay
	}
	return convert(arg, p.real)
}

// convert boxes or unboxes a value, or the elements of a slice.
func convert(v reflect.Value, to reflect.Type) reflect.Value {
	switch {
	case v.Type().AssignableTo(to):
		return v
	case v.Kind() != reflect.Slice:
		return unbox(v.Interface(), to)
	}
	slice := reflect.MakeSlice(to, v.Len(), v.Len())
	for i := range v.Len() {
		slice.Index(i).Set(convert(v.Index(i), to.Elem()))
	}
	return slice
}

func unbox(x any, t reflect.Type) reflect.Value {
	if x == nil {
		return reflect.Zero(t)
	}
	return reflect.ValueOf(x)
}

// largeValue is the size from which a boxed accumulator is changed in place, once
// the adapter has given it memory of its own. Copying it for each element would cost
// more than interpreting the closure. So operators must not go on folding into an
// accumulator that they have emitted or copied by assignment.
const largeValue = 1024

// boxedValue is the layout of an any that holds a large value.
type boxedValue struct{ typ, data unsafe.Pointer }

// lend returns a pointer to the real value in a box.
func (p *parameter) lend(box *any) reflect.Value {
	if box == nil {
		return reflect.Zero(p.real)
	}
	large := p.real.Elem().Size() >= largeValue
	if large && p.copy.IsValid() && (*boxedValue)(unsafe.Pointer(box)).data == p.copy.UnsafePointer() {
		return p.copy
	}
	p.copy = reflect.New(p.real.Elem())
	p.copy.Elem().Set(unbox(*box, p.real.Elem()))
	if large && *box != nil {
		(*boxedValue)(unsafe.Pointer(box)).data = p.copy.UnsafePointer()
	} else {
		p.box = box
	}
	return p.copy
}

func (p *parameter) writeBack() {
	if p.box != nil {
		*p.box, p.box = p.copy.Elem().Interface(), nil
	}
}
