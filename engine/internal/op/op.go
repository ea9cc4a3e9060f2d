// Package op is the table of operators. Plans refer to its entries, and each mode finds there what it needs:
// an interpreter the constructor, and a job's program the names with which to instantiate it.
package op

import (
	"path"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// An Operator is an entry of the table.
type Operator struct {
	name string
	run  reflect.Type // of its loop's Run method, or nil
}

var byName = map[string]flow.Constructor{}

func add(interpreted flow.Constructor) *Operator {
	symbol := runtime.FuncForPC(reflect.ValueOf(interpreted).Pointer()).Name()
	name := path.Ext(strings.TrimSuffix(symbol, "[...]"))[1:]
	byName[name] = interpreted
	return &Operator{name: name}
}

// Interpreted returns the constructor that runs interpreted closures for the operator of that name, or nil.
func Interpreted(name string) flow.Constructor { return byName[name] }

// Name is that of the constructor in package operator. It is empty for nil.
func (o *Operator) Name() string {
	if o == nil {
		return ""
	}
	return o.name
}

// In the table's loops, these stand for an operator's type arguments.
type (
	first  struct{}
	second struct{}
	third  struct{}
)

var placeholders = []reflect.Type{reflect.TypeFor[first](), reflect.TypeFor[second](), reflect.TypeFor[third]()}

// inlining takes the method that the constructor gives to inline.Runner.
func (o *Operator) inlining(run any) *Operator {
	o.run = reflect.TypeOf(run)
	return o
}

// Loop spells the type in package inline into which a job's program inlines the operator's first closure.
// It returns "" if there is none, or if the closure takes wider types than the loop has.
func (o *Operator) Loop(typeArgs []reflect.Type, typeNames []string, closure reflect.Type) string {
	if o == nil || o.run == nil || !closure.ConvertibleTo(substitute(o.run.In(1), typeArgs)) {
		return ""
	}
	var replacements []string
	for i, name := range typeNames {
		replacements = append(replacements, placeholders[i].PkgPath()+"."+placeholders[i].Name(), name)
	}
	return strings.NewReplacer(replacements...).Replace(o.run.In(0).Elem().Name())
}

// Arguments names, by the index of a parameter of the closure, the field of the Loop that has the elements for it.
func (o *Operator) Arguments() map[int]string {
	fields := map[int]string{}
	for field := range o.run.In(0).Elem().Fields() {
		if index, err := strconv.Atoi(field.Tag.Get("param")); err == nil {
			fields[index] = field.Name
		}
	}
	return fields
}

// substitute returns t with the type arguments in place of the placeholders.
func substitute(t reflect.Type, typeArgs []reflect.Type) reflect.Type {
	switch t.Kind() {
	case reflect.Pointer:
		return reflect.PointerTo(substitute(t.Elem(), typeArgs))
	case reflect.Slice:
		return reflect.SliceOf(substitute(t.Elem(), typeArgs))
	case reflect.Func:
		parts := append(slices.Collect(t.Ins()), slices.Collect(t.Outs())...)
		for i, part := range parts {
			parts[i] = substitute(part, typeArgs)
		}
		return reflect.FuncOf(parts[:t.NumIn()], parts[t.NumIn():], false)
	}
	if i := slices.Index(placeholders, t); i >= 0 {
		return typeArgs[i]
	}
	return t
}
