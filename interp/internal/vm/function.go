// Package vm runs lowered functions on Yaegi, and supplies what Yaegi lacks or gets wrong:
// calls, closures, defer and recover, interfaces, channels, goroutines and interruption.
package vm

import (
	"fmt"
	"io"
	"reflect"
	"sync"
	"sync/atomic"

	yaegi "github.com/traefik/yaegi/interp"
	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// Code is one lowered function.
type Code struct {
	SSA  *ssa.Function
	Unit *check.Unit

	// Text declares the function F. Its parameters are a *Frame, the free variables, and the function's own.
	Text string
	// Symbols are the types, constants and compiled functions that Text names.
	Symbols map[string]reflect.Value
	// HasSites is set if the function keeps Frame.At up to date.
	HasSites bool

	announcedTo atomic.Pointer[watcher]

	compileOnce sync.Once
	body        func([]reflect.Value) []reflect.Value
	refusal     error
}

// compiled gives each function an interpreter of its own, on first use:
// Yaegi's Eval is not safe while code of the same interpreter runs.
func (c *Code) compiled() func([]reflect.Value) []reflect.Value {
	c.compileOnce.Do(func() {
		for _, symbol := range c.Symbols {
			realtype.Expose(symbol.Type())
		}
		c.body, c.refusal = evaluate(c.Text, c.Symbols)
		if c.refusal != nil {
			at := c.Unit.Position(c.SSA.Pos())
			c.refusal = at.Errorf("the interpreter cannot run %s: %v", catalog.Plain(c.SSA.Name()), c.refusal)
		}
	})
	if c.refusal != nil {
		panic(&Panic{Value: c.refusal, fatal: true})
	}
	return c.body
}

func evaluate(text string, symbols map[string]reflect.Value) (body func([]reflect.Value) []reflect.Value, err error) {
	defer func() {
		if failure := recover(); failure != nil {
			err = fmt.Errorf("%v", failure)
		}
	}()
	// The defaults would read variables of package os, which the session changes on another goroutine.
	interpreter := yaegi.New(yaegi.Options{
		Stdin:  io.MultiReader(),
		Stdout: io.Discard,
		Stderr: io.Discard,
		Args:   []string{},
	})
	err = interpreter.Use(yaegi.Exports{
		"symbols/symbols":                symbols,
		"github.com/traefik/yaegi/yaegi": {"convert": reflect.ValueOf(conversion)},
	})
	if err != nil {
		return nil, err
	}
	if _, err := interpreter.Eval("package cell\nimport . \"symbols\"\n" + text); err != nil {
		return nil, err
	}
	fn, err := interpreter.Eval("cell.F")
	if err != nil {
		return nil, err
	}
	return realtype.Body(fn), nil
}

// A Function is what callers hold on to. Its code is replaced when a cell declares it again.
type Function struct {
	signature reflect.Type
	code      atomic.Pointer[Code]
	value     reflect.Value
}

// NewFunction returns a function that needs SetCode before it is called. A method's signature starts with its receiver.
func NewFunction(signature reflect.Type) *Function {
	f := &Function{signature: signature}
	f.value = f.Bind(nil)
	return f
}

// Code returns the function's current code, or nil.
func (f *Function) Code() *Code { return f.code.Load() }

// SetCode makes later calls run code.
func (f *Function) SetCode(code *Code) { f.code.Store(code) }

// Value returns a function without free variables as a Go func.
func (f *Function) Value() reflect.Value { return f.value }

// Bind returns a closure as a Go func.
func (f *Function) Bind(bound []reflect.Value) reflect.Value {
	return reflect.MakeFunc(f.signature, (&Closure{f, bound}).call)
}

// A Closure is what is behind each func value that a cell makes.
type Closure struct {
	Function *Function
	// Bound holds a pointer to each free variable or, for a method value, the receiver.
	Bound []reflect.Value
}

func (c *Closure) call(arguments []reflect.Value) []reflect.Value { return c.run(arguments, nil) }

var sampleCall func([]reflect.Value) []reflect.Value

func init() { sampleCall = new(Closure).call }

// ClosureOf returns the closure behind fn, unless fn is compiled or nil.
func ClosureOf(fn reflect.Value) (*Closure, bool) {
	closure := (*Closure)(realtype.Receiver(realtype.Body(fn), sampleCall))
	return closure, closure != nil
}
