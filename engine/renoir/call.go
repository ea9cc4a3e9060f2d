package renoir

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/signature"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/linkage"
)

// A call is one use of the API. It checks the arguments and makes the nodes.
type call struct {
	name   string
	at     linkage.Position
	scope  scope
	in     *plan.Node // the receiver's, if there is one
	types  signature.Bindings
	causes []cause
}

// A cause says why a letter stands for its type, as in "the stream holds" Point.
type cause struct{ letter, words string }

func newCall(name string) *call {
	return &call{name: name, at: experiment.Current().Caller(), scope: currentScope(), types: signature.Bindings{}}
}

// call binds T.
func (s *Stream) call(name string) *call {
	c := newCall(name)
	c.in = c.stream(s.node())
	c.bind("T", c.in.Value, "the stream holds")
	return c
}

// call binds K and V.
func (k *Keyed) call(name string) *call {
	c := newCall(name)
	c.in = c.stream(k.node())
	c.bind("K", c.in.Key, "the keys are")
	c.bind("V", c.in.Value, "the values are")
	return c
}

func (c *call) stream(n *plan.Node) *plan.Node {
	if n == nil {
		c.refuse("needs a stream that a source or an operator has returned; this one is nil or was never set")
	}
	return n
}

// refuse ends the cell with a sentence that starts with the call's name.
func (c *call) refuse(format string, args ...any) {
	panic(plan.ErrorAt(c.at, "%s "+format, append([]any{c.name}, args...)...))
}

// bind makes a letter stand for a type. The words go before the type's name in a refusal.
func (c *call) bind(letter string, t reflect.Type, words string) {
	c.types[letter] = t
	c.explain(letter, words)
}

// explain gives the words for a letter that a function has bound.
func (c *call) explain(letter, words string) {
	c.causes = slices.DeleteFunc(c.causes, func(old cause) bool { return old.letter == letter })
	c.causes = append(c.causes, cause{letter, words})
}

// function checks that f has one of the forms, and binds their other letters.
func (c *call) function(f any, forms ...string) (fn reflect.Value, form int) {
	return c.argument("", f, forms...)
}

// argument is function for a call that takes several, which a refusal tells apart by role.
func (c *call) argument(role string, f any, forms ...string) (fn reflect.Value, form int) {
	fn = reflect.ValueOf(f)
	if fn.Kind() == reflect.Func && !fn.IsNil() {
		form = slices.IndexFunc(forms, func(form string) bool { return c.types.Match(form, fn.Type()) })
		if form >= 0 {
			return fn, form
		}
	}
	var wanted []string
	for _, form := range forms {
		// A form that only adds an error to another goes without saying.
		if !strings.HasSuffix(form, ", error)") || len(forms) == 1 {
			wanted = append(wanted, "a "+c.types.Spell(form))
		}
	}
	place := " here"
	if role != "" {
		place = " as its " + role
	}
	c.refuse("takes %s%s%s; this is %s", strings.Join(wanted, " or "), place, c.reasons(forms[0]), c.describe(f))
	return fn, form
}

// reasons says where the types in a form come from, as in ", because the stream holds Point".
func (c *call) reasons(form string) string {
	var reasons []string
	for _, cause := range c.causes {
		if signature.Mentions(form, cause.letter) {
			reasons = append(reasons, cause.words+" "+gotype.Name(c.types[cause.letter]))
		}
	}
	if len(reasons) == 0 {
		return ""
	}
	return ", because " + strings.Join(reasons, " and ")
}

// describe names a refused argument's type.
func (c *call) describe(v any) string {
	description := signature.Describe(v)
	if v != nil {
		if name := c.types.Redeclared(reflect.TypeOf(v)); name != "" {
			return fmt.Sprintf("%s, with another %s: that was declared again, "+
				"so run again the cells that use the old one", description, name)
		}
	}
	return description
}

// element returns the type that a letter stands for, which must suit elements.
func (c *call) element(letter string) reflect.Type {
	if err := codec.CheckElement(c.types[letter]); err != nil {
		c.refuse("cannot use this type: %w", err)
	}
	return c.types[letter]
}

// key returns the type that a letter stands for, which must suit keys.
func (c *call) key(letter string) reflect.Type {
	if err := codec.CheckKey(c.types[letter]); err != nil {
		c.refuse("cannot use this type: %w", err)
	}
	return c.types[letter]
}

// initial returns a deep copy of init, as the type that a letter stands for.
func (c *call) initial(init any, letter string) reflect.Value {
	t := c.element(letter)
	value, ok := signature.Convert(init, t)
	name := gotype.Name(t)
	if !ok && init != nil && signature.IsNumber(t) && signature.IsNumber(reflect.TypeOf(init)) {
		c.refuse("cannot start from %v: its functions work on %s, which cannot hold that exactly", init, name)
	}
	if !ok && reflect.TypeOf(init) == reflect.PointerTo(t) {
		c.refuse("takes %s to start from, not a pointer to one; its functions get a pointer to a copy",
			gotype.WithArticle(name))
	}
	if !ok {
		c.refuse("takes %s to start from, because its functions work on *%s; this is %s",
			gotype.WithArticle(name), name, c.describe(init))
	}
	return flow.DeepCopy(value)
}

func (c *call) atLeast(least, n int, what string) {
	if n < least {
		c.refuse("takes %s of at least %d, not %d", what, least, n)
	}
}

// source returns a node with no input. The letters are its operator's type arguments.
func (c *call) source(operator *op.Operator, value reflect.Type, letters ...string) *plan.Node {
	output := plan.Output{Value: value, Replication: plan.Unlimited, Ordered: true}
	n := &plan.Node{Label: c.name, At: c.at, Output: output}
	return c.complete(n, operator, letters)
}

// after returns a node that follows from on the same replicas, with the same kind of output.
func (c *call) after(from *plan.Node, operator *op.Operator, letters ...string) *plan.Node {
	return c.complete(from.Then(c.name, c.at), operator, letters)
}

func (c *call) complete(n *plan.Node, operator *op.Operator, letters []string) *plan.Node {
	n.Operator, n.Bodies = operator, c.scope.bodies
	for _, letter := range letters {
		n.TypeArgs = append(n.TypeArgs, c.types[letter])
	}
	return n
}

// applying is after for an operator with one closure, whose output has the type of the last letter.
func (c *call) applying(fn reflect.Value, from *plan.Node, operator *op.Operator, letters ...string) *plan.Node {
	n := c.after(from, operator, letters...)
	n.Funcs, n.Value = []reflect.Value{fn}, c.element(letters[len(letters)-1])
	return n
}

// exchange returns a node that only receives from's elements, on other replicas.
func (c *call) exchange(from *plan.Node, route flow.Route, to plan.Replication) *plan.Node {
	return c.after(from, op.Pass).Across(route, to)
}

// minor hides a node from Explain.
func minor(n *plan.Node) *plan.Node {
	n.Minor = true
	return n
}

// aggregate makes a node's output that of an operator which emits when its input has ended.
func aggregate(n *plan.Node) *plan.Node {
	n.Endless = false
	return unstamped(n)
}

func unstamped(n *plan.Node) *plan.Node {
	n.Stamped = false
	return n
}
