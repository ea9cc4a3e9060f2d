package vm

import (
	"go/ast"
	"reflect"
	"slices"
	"time"

	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/realtype"
)

// A Call is one that is under way. It is valid during the stop that showed it.
type Call struct {
	frame *Frame
	// Age is about how long it has run, and Worked how much of that went to interpreting.
	Age, Worked time.Duration
}

// isOfCell is false for the statements themselves, for wrappers, and for the library's generic functions.
func (c *Call) isOfCell() bool {
	code := c.Code()
	switch syntax := code.SSA.Syntax().(type) {
	case *ast.FuncDecl, *ast.FuncLit:
		return code.SSA.Name() != check.StatementsFunc && code.Unit.Position(syntax.Pos()).IsValid()
	}
	return false
}

// Code returns what the call runs.
func (c *Call) Code() *Code { return c.frame.code }

// Name returns what to call its function in a message.
func (c *Call) Name() string {
	code := c.Code()
	if code.SSA.Parent() != nil {
		return "the function at " + code.Unit.Position(code.SSA.Pos()).String()
	}
	return catalog.Plain(code.SSA.Object().Name())
}

// Bound says why the call cannot start again, such as "it starts goroutines", or is "".
func (c *Call) Bound() string {
	if reason := c.frame.origin.noRestart.Load(); reason != nil {
		return *reason
	}
	return ""
}

// Operands returns the function and the arguments, each in a variable of its own.
func (c *Call) Operands() []reflect.Value {
	closure := c.frame.origin.closure
	operands := list(reflection.Copy(closure.Function.Bind(closure.Bound)))
	for i, argument := range c.frame.origin.arguments {
		operands = append(operands, reflect.New(closure.Function.signature.In(i)).Elem())
		operands[i+1].Set(argument)
	}
	return operands
}

// Func returns a func that takes nothing and makes the call anew.
func (c *Call) Func() reflect.Value {
	results := slices.Collect(c.frame.origin.closure.Function.signature.Outs())
	return reflect.MakeFunc(reflect.FuncOf(nil, results, false), c.again)
}

func (c *Call) again([]reflect.Value) []reflect.Value {
	return c.frame.origin.closure.run(c.frame.origin.arguments, nil)
}

var sampleAgain func([]reflect.Value) []reflect.Value

func init() { sampleAgain = new(Call).again }

// CallOf returns the call behind fn, if Func made that.
func CallOf(fn reflect.Value) (*Call, bool) {
	call := (*Call)(realtype.Receiver(realtype.Body(fn), sampleAgain))
	return call, call != nil
}

// An ending is the value of the panic that unwinds the stack to a call's frame. It runs no deferred calls.
type ending struct {
	frame   *Frame
	results []reflect.Value
	failure *Panic
}

// Return ends the call with these results. It does not return.
func (c *Call) Return(results []reflect.Value) {
	panic(&Panic{Value: &ending{frame: c.frame, results: results}, fatal: true})
}

// Panic ends the call with a panic, which has passed through the places of trace. It does not return.
func (c *Call) Panic(value any, trace []catalog.Position) {
	failure := &Panic{Value: value, Raised: true}
	for _, at := range trace {
		failure.passThrough(at)
	}
	panic(&Panic{Value: &ending{frame: c.frame, failure: failure}, fatal: true})
}

// ending returns the one that p stands for, or nil.
func (p *Panic) ending() *ending {
	if p == nil {
		return nil
	}
	e, _ := p.Value.(*ending)
	return e
}
