package vm

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// operation returns a func for lowered code to call, typed so that nothing needs converting.
func operation(in, out []reflect.Type, body func([]reflect.Value) []reflect.Value) reflect.Value {
	return reflect.MakeFunc(reflect.FuncOf(in, out, false), body)
}

func list[T any](items ...T) []T { return items }

var (
	// FrameType is the type of a lowered function's first parameter.
	FrameType = reflect.TypeFor[*Frame]()

	boolType, intType = reflect.TypeFor[bool](), reflect.TypeFor[int]()
	pointerType       = reflect.TypeFor[unsafe.Pointer]()
)

func frameOf(v reflect.Value) *Frame { return (*Frame)(v.UnsafePointer()) }

// A Callee is a way of calling: through a func value or an interface, which comes first among the arguments.
type Callee struct {
	in, out []reflect.Type
	call    func(arguments []reflect.Value, deferrer *Frame) []reflect.Value
}

// FuncValue returns the way to call a func of type t.
func FuncValue(t reflect.Type) Callee {
	in := slices.AppendSeq(list(t), t.Ins())
	out := slices.Collect(t.Outs())
	return Callee{in, out, func(arguments []reflect.Value, deferrer *Frame) []reflect.Value {
		return callFunc(arguments[0], arguments[1:], deferrer)
	}}
}

func callFunc(fn reflect.Value, arguments []reflect.Value, deferrer *Frame) []reflect.Value {
	if closure, interpreted := ClosureOf(fn); interpreted {
		return closure.run(arguments, deferrer)
	}
	if fn.IsNil() {
		NilDereference()
	}
	if deferrer != nil && realtype.IsMadeByReflect(fn) {
		caller := currentFrame()
		caller.deferring.Store(deferrer)
		defer caller.deferring.Store(nil)
	}
	if fn.Type().IsVariadic() {
		return fn.CallSlice(arguments)
	}
	return fn.Call(arguments)
}

// InterfaceMethod returns the way to call the method of an interface type that has this name and signature.
func InterfaceMethod(t reflect.Type, name string, signature reflect.Type) Callee {
	index := slices.IndexFunc(realtype.MethodsOf(t), func(m realtype.Method) bool { return m.Name == name })
	out := slices.Collect(signature.Outs())
	compiled := reflect.FuncOf(slices.AppendSeq(list(pointerType), signature.Ins()), out, false)
	in := slices.AppendSeq(list(t), signature.Ins())
	return Callee{in, out, func(arguments []reflect.Value, deferrer *Frame) []reflect.Value {
		if arguments[0].IsNil() {
			NilDereference()
		}
		fn, receiver := realtype.Dispatch(arguments[0], index, compiled)
		return callFunc(fn, append(list(receiver), arguments[1:]...), deferrer)
	}}
}

// Call returns func(*Frame, callee, arguments...) results. With forward the callee takes the caller's
// place as a deferred call, as the method behind a wrapper must.
func (c Callee) Call(forward bool) reflect.Value {
	return operation(append(list(FrameType), c.in...), c.out, func(in []reflect.Value) []reflect.Value {
		if forward {
			return c.call(in[1:], frameOf(in[0]).deferrer)
		}
		return c.call(in[1:], nil)
	})
}

// Defer returns func(unsafe.Pointer, callee, arguments...). The pointer is to the frame that will make the call.
func (c Callee) Defer() reflect.Value {
	return operation(append(list(pointerType), c.in...), nil, func(in []reflect.Value) []reflect.Value {
		f := frameOf(in[0])
		f.deferred = append(f.deferred, func(deferrer *Frame) { c.call(in[1:], deferrer) })
		return nil
	})
}

// Go returns func(callee, arguments...).
func (c Callee) Go() reflect.Value {
	return operation(c.in, nil, func(in []reflect.Value) []reflect.Value {
		go asGoroutine(func() { c.call(in, nil) })()
		return nil
	})
}

// MakeClosure returns func(free variables...) closure.
func MakeClosure(f *Function, free []reflect.Type) reflect.Value {
	return operation(free, list(f.signature), func(bound []reflect.Value) []reflect.Value {
		return list(f.Bind(bound))
	})
}

// ProductCall returns func(*Frame, arguments...) results for a function of renoir or display.
// It notes the caller's place, and hands values over under their original types, which streams keep.
func ProductCall(fn reflect.Value) reflect.Value {
	t := fn.Type()
	parameters := slices.AppendSeq(list(FrameType), t.Ins())
	return operation(parameters, slices.Collect(t.Outs()), func(in []reflect.Value) []reflect.Value {
		f := frameOf(in[0])
		if at := f.position(); at.IsValid() {
			f.task.caller.Store(&at)
		}
		arguments := slices.Clone(in[1:])
		for i, argument := range arguments {
			if argument.Kind() == reflect.Interface && argument.NumMethod() == 0 && !argument.IsNil() {
				arguments[i] = original(argument.Elem())
			}
		}
		return callFunc(fn, arguments, nil)
	})
}
