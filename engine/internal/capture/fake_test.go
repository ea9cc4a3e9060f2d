package capture

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/unpack"
	"github.com/renoir-go/renoir/internal/linkage"
)

// fakeCode stands in for a session: a test makes its closures through
// factories and says what they do. It is its own linker.
type fakeCode struct {
	closures   map[unsafe.Pointer]linkage.Closure
	factories  []unpack.Factory
	behaviours []linkage.Behaviour
	types      []reflect.Type
}

// made calls a factory, and gives the closure's variables the values that follow their names.
func (c *fakeCode) made(factory unpack.Factory, namesAndValues ...any) reflect.Value {
	fn, addresses := factory()
	closure := linkage.Closure{Factory: len(c.factories), Text: fmt.Sprint("closure ", len(c.factories))}
	for i, address := range addresses {
		v := linkage.Variable{Name: namesAndValues[2*i].(string), Address: reflect.ValueOf(address)}
		v.Address.Elem().Set(reflect.ValueOf(namesAndValues[2*i+1]))
		closure.Variables = append(closure.Variables, v)
	}
	if c.closures == nil {
		c.closures = map[unsafe.Pointer]linkage.Closure{}
	}
	c.closures[identity(reflect.ValueOf(fn))] = closure
	c.factories, c.behaviours = append(c.factories, factory), append(c.behaviours, linkage.Behaviour{})
	return reflect.ValueOf(fn)
}

// holder makes a closure that returns its one variable.
func holder[T any](c *fakeCode, name string, value T) reflect.Value {
	return c.made(func() (any, []any) {
		var v T
		return func() *T { return &v }, []any{&v}
	}, name, value)
}

// writer makes a holder that writes to what a path from its variable leads to.
func writer[T any](c *fakeCode, name string, value T, path ...int) reflect.Value {
	fn := holder(c, name, value)
	last := len(c.factories) - 1
	c.behaviours[last].Accesses = []linkage.Access{{
		Slot: linkage.Slot{Factory: last}, Path: path, At: linkage.Position{File: "cell", Line: 7},
	}}
	return fn
}

func (c *fakeCode) NewLinker() linkage.Linker       { return c }
func (c *fakeCode) Globals() []linkage.Variable     { return nil }
func (c *fakeCode) Types() []reflect.Type           { return c.types }
func (c *fakeCode) Boxed() []reflect.Type           { return nil }
func (c *fakeCode) AddErrorTypes()                  {}
func (c *fakeCode) AddImplementers(reflect.Type)    {}
func (c *fakeCode) Source() (linkage.Source, error) { return linkage.Source{}, nil }

func (c *fakeCode) Parsers(reflect.Type) ([]linkage.Declaration, []linkage.Variable) { return nil, nil }

func (c *fakeCode) Load(linkage.Source) (linkage.Table, error) {
	var pointers []any
	for _, t := range c.types {
		pointers = append(pointers, reflect.Zero(reflect.PointerTo(t)).Interface())
	}
	return unpack.NewTable(c.factories, nil, pointers), nil
}

func (c *fakeCode) AddFunc(fn reflect.Value) (linkage.Closure, error) {
	if closure, ok := c.closures[identity(fn)]; ok {
		return closure, nil
	}
	return linkage.Closure{}, errors.New("compiled")
}

func (c *fakeCode) AddType(t reflect.Type) (int, error) {
	if !slices.Contains(c.types, t) {
		c.types = append(c.types, t)
	}
	return slices.Index(c.types, t), nil
}

func (c *fakeCode) Analyze(q linkage.Question) ([]linkage.Behaviour, error) {
	var behaviours []linkage.Behaviour
	for _, root := range q.Roots {
		behaviours = append(behaviours, c.behaviours[root])
	}
	return behaviours, nil
}

func (c *fakeCode) capture(t *testing.T, request Request) *Bundle {
	t.Helper()
	b, err := Capture(c, request)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func values(list ...reflect.Value) []reflect.Value { return list }

func (*fakeCode) Methods(reflect.Type) map[string]reflect.Value { return nil }
