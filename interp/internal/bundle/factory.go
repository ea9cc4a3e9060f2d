package bundle

import (
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"reflect"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/library"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// A factory makes the func values of one piece of code.
type factory struct {
	index int
	chunk *chunk
	text  string
	at    linkage.Position
	// fault says why the code cannot travel. Such a factory is not in the table.
	fault   error
	globals []*catalog.Entity // that faulty code mentions
}

// A recipe is the content of a factory.
type recipe struct {
	value     text
	variables []recipeVariable
	// listed names the variables that the func value has bound, in its order.
	listed []string
	// params and arguments are those of the generic function that holds the code.
	params, arguments text
	at                catalog.Position
}

type recipeVariable struct {
	name string
	typ  text
}

var (
	errCompiled = errors.New("it was made by compiled code")
	errLibrary  = errors.New("it was made by a library")
)

func (l *linker) AddFunc(fn reflect.Value) (linkage.Closure, error) {
	if call, ok := vm.CallOf(fn); ok {
		return l.addCall(call)
	}
	var f *factory
	var variables []linkage.Variable
	if closure, ok := vm.ClosureOf(fn); ok {
		code := closure.Function.Code()
		variables = boundVariables(code.SSA, closure.Bound)
		f = l.factory(code.SSA, func() recipe {
			l.codes = append(l.codes, code)
			return l.recipe(code.Unit, code.SSA)
		})
	} else if object, lifted := library.RequiredFunc(fn); object != nil {
		variables = liftedVariables(fn, object, lifted)
		f = l.factory(object, func() recipe { return l.liftedRecipe(object, lifted, variables) })
	} else if object := l.program.LibraryFunc(fn); object != nil {
		f = l.factory(object, func() recipe { return recipe{value: l.member(object)} })
	} else if method, ok := methodOf(fn); ok {
		f = l.factory(method, func() recipe { return l.methodRecipe(method) })
	} else {
		return linkage.Closure{}, compiledFault(fn)
	}
	variables = append(variables, variablesOf(f.globals)...)
	return linkage.Closure{Factory: f.index, Variables: variables, Text: f.text, At: f.at}, f.fault
}

func isMethodValue(fn *ssa.Function) bool { return strings.HasSuffix(fn.Name(), "$bound") }

func boundVariables(fn *ssa.Function, bound []reflect.Value) []linkage.Variable {
	if isMethodValue(fn) {
		receiver := reflect.New(bound[0].Type())
		receiver.Elem().Set(bound[0])
		return []linkage.Variable{{Name: "the receiver of " + catalog.Plain(fn.Object().Name()), Address: receiver}}
	}
	variables := make([]linkage.Variable, len(bound))
	for i, address := range bound {
		variables[i] = linkage.Variable{Name: catalog.Plain(fn.FreeVars[i].Name()), Address: address}
	}
	return variables
}

func (l *linker) factory(code any, makeRecipe func() recipe) *factory {
	if known := l.byCode[code]; known != nil {
		return known
	}
	r := makeRecipe()
	f := &factory{index: len(l.factories), text: l.expand(r.value).String(), at: positionOf(r.at)}
	f.chunk = &chunk{head: r.declare(linkage.FactoryPrefix + strconv.Itoa(f.index))}
	l.byCode[code] = f
	s := l.survey(f.chunk.head)
	f.fault = s.fault
	if f.fault == nil {
		l.factories = append(l.factories, f)
		l.admit(s)
	}
	for _, symbol := range s.symbols {
		if e := symbol.entity; f.fault != nil && e != nil && e.Kind == catalog.Var {
			f.globals = append(f.globals, e)
		}
	}
	return f
}

// declare writes the factory. Its variables are declared at once, so that none hides another's type.
func (r recipe) declare(name string) text {
	var body text
	if len(r.variables) > 0 {
		var names, zeros []text
		for _, v := range r.variables {
			names, zeros = append(names, join(v.name)), append(zeros, join("*new(", v.typ, ")"))
		}
		body = join("\tvar ", separated(names, ", "), " = ", separated(zeros, ", "), "\n")
	}
	addresses := ""
	if len(r.listed) > 0 {
		addresses = "&" + strings.Join(r.listed, ", &")
	}
	body = join("() (any, []any) {\n", body, "\treturn ", r.value, ", "+listType+"{"+addresses+"}\n}")
	if r.params == nil {
		return join("func "+name, body)
	}
	return join("func "+name+"() (any, []any) { return "+name+"_", r.arguments, "() }\n\n",
		"func "+name+"_", r.params, body)
}

func (l *linker) recipe(unit *check.Unit, fn *ssa.Function) recipe {
	object, _ := fn.Object().(*types.Func)
	switch {
	case fn.Parent() != nil || object == nil:
		return l.literal(unit, fn)
	case isMethodValue(fn):
		return l.methodValue(unit, fn, object)
	case fn.Signature.Recv() != nil:
		return recipe{value: join("(", l.spellType(unit, fn.Signature.Recv().Type()), ").", l.methodName(unit, object))}
	case object.Signature().Recv() != nil:
		receiver := l.spellType(unit, fn.Signature.Params().At(0).Type())
		return recipe{value: join("(", receiver, ").", l.methodName(unit, object))}
	}
	arguments := l.spellArguments(unit, fn.TypeArgs())
	if e := unit.EntityOf(object); e != nil {
		at := catalog.Position{Source: e.Definition.Source, Offset: e.Definition.Start}
		return recipe{value: join(l.nameOf(e), arguments), at: at}
	}
	return recipe{value: join(l.member(object), arguments)}
}

func (l *linker) literal(unit *check.Unit, fn *ssa.Function) recipe {
	syntax, ok := fn.Syntax().(*ast.FuncLit)
	if !ok || !unit.Position(syntax.Pos()).IsValid() {
		return recipe{value: text{{fault: errLibrary}}}
	}
	r := recipe{value: quoteNode(unit, syntax), at: unit.Position(syntax.Pos())}
	for _, v := range l.hoistOuterNames(unit, syntax) {
		r.variables = append(r.variables, recipeVariable{catalog.Plain(v.Name()), l.spellType(unit, v.Type())})
	}
	for _, free := range fn.FreeVars {
		r.listed = append(r.listed, catalog.Plain(free.Name()))
	}
	if len(fn.TypeArgs()) > 0 {
		r.params, r.arguments = l.spellParams(unit, fn.TypeParams()), l.spellArguments(unit, fn.TypeArgs())
	}
	return r
}

func quoteNode(unit *check.Unit, node ast.Node) text {
	span := spanOf(unit, node)
	return quote(unit.DefinitionAt(node.Pos()), span.Start, span.End)
}

// methodValue wraps the call in a literal, because a method value would copy its receiver before that is set.
func (l *linker) methodValue(unit *check.Unit, fn *ssa.Function, method *types.Func) recipe {
	const receiver = "renoir_receiver"
	call := join(receiver+".", l.methodName(unit, method), "(")
	return recipe{
		value:     l.forwarder(unit, fn.Signature, call),
		variables: []recipeVariable{{receiver, l.spellType(unit, fn.FreeVars[0].Type())}},
		listed:    []string{receiver},
	}
}

// forwarder writes a literal that completes a call with its own arguments.
func (l *linker) forwarder(unit *check.Unit, signature *types.Signature, call text) text {
	var params, arguments []text
	for i := range signature.Params().Len() {
		name := fmt.Sprint("renoir_argument", i)
		params = append(params, join(name+" ", l.spellParameter(unit, signature, i)))
		arguments = append(arguments, join(name))
	}
	call = join(call, separated(arguments, ", "))
	if signature.Variadic() {
		call = join(call, "...")
	}
	if signature.Results().Len() > 0 {
		call = join("return ", call)
	}
	return join("func(", separated(params, ", "), ")", l.spellResults(unit, signature), " { ", call, ") }")
}

func (l *linker) methodName(unit *check.Unit, method *types.Func) text {
	if e := unit.EntityOf(method); e != nil {
		return l.nameOf(e)
	}
	return join(method.Name())
}

func positionOf(p catalog.Position) linkage.Position {
	file, line, column := p.Where()
	return linkage.Position{File: file, Line: line, Column: column}
}
