package renoir

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/tags"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// Summarize groups the elements, and returns a struct of row's type for each group, in the order of their keys.
//
// A field with no tag is a key, from the element's field of that name. The tag `by:"HTTP.Status"` takes it from
// elsewhere, and `by:"At,5m"` or `by:"Price,10"` rounds it down to a step. With no keys there is one row.
//
// A field tagged agg is a result: count, or of a field count, distinct, sum, mean, std, min, max, first, last,
// median or quantile. They are exact, and skip nil and NaN.
// A pointer field is nil where there was nothing to summarize.
// A tag may name a method that takes nothing in place of a field, and Value is the element itself.
//
//	type BySpecies struct {
//		Species string
//		Birds   int     `agg:"count"`
//		Mass    float64 `agg:"mean(BodyMassG)"`
//		Heavy   float64 `agg:"quantile(BodyMassG, 0.95)"`
//	}
//	penguins.Summarize(BySpecies{})
func (s *Stream) Summarize(row any) *Stream {
	c := s.call("Summarize")
	if t := reflect.TypeOf(row); t == nil || t.Kind() != reflect.Struct || t.NumField() == 0 {
		c.refuse("takes a struct whose fields are the keys and the results, such as BySpecies{}; this is %s",
			c.describe(row))
	}
	c.types["S"] = reflect.TypeOf(row)
	summary, err := tags.Parse(c.in.Value, c.element("S"), methodsOf)
	if err != nil {
		c.refuse("cannot fill %w", err)
	}
	gathered := aggregate(c.after(c.in, op.GatherSummary))
	gathered.Key, gathered.Value, gathered.Header = summary.Key, summary.Partial, nil
	gathered.Params, gathered.Reads = flow.Encode(summary.Plan), summary.Reads()
	callMethods(gathered, summary.Methods)

	rows := c.after(gathered, op.FinishSummary)
	rows.Value, rows.Params = c.types["S"], gathered.Params
	rows.Aliases = true // first and last may pick the same slice
	if rows.Replication != plan.One {
		rows.Across(flow.ByKey, plan.Unlimited).Inputs[0].InTurn = true
	}
	merged := c.mergedByKey(rows)
	merged.Key = nil
	return newStream(merged)
}

// callMethods makes methods a node's closures. Each job looks them up again, and so sees their edits.
func callMethods(n *plan.Node, methods []tags.Method) {
	for _, method := range methods {
		n.Funcs = append(n.Funcs, method.Func(methodsOf))
	}
	if len(methods) == 0 {
		return
	}
	n.Examine = func(_ context.Context, n plan.Node) (*plan.Node, error) {
		checked := n.Funcs
		n.Funcs = nil
		for i, method := range methods {
			fn := method.Func(methodsOf)
			if !fn.IsValid() || fn.Type() != checked[i].Type() {
				name := gotype.Name(method.Receiver) + "." + method.Name
				return nil, fmt.Errorf("the method %s has another signature by now; "+
					"run the cell with Summarize again", name)
			}
			n.Funcs = append(n.Funcs, fn)
		}
		return &n, nil
	}
}

// methodsOf is a tags.Methods. Those of cells' types are closures, whose source can travel.
func methodsOf(t reflect.Type) map[string]reflect.Value {
	if t.Kind() == reflect.Interface {
		return interfaceMethods(t)
	}
	if code := experiment.Current().Code(); code != nil {
		if methods := code.Methods(t); len(methods) > 0 {
			return methods
		}
	}
	methods := map[string]reflect.Value{}
	for method := range t.Methods() {
		if method.Func.IsValid() {
			methods[method.Name] = method.Func
		}
	}
	return methods
}

// interfaceMethods has a func for each exported method that takes nothing, since reflect has none for an interface's.
func interfaceMethods(t reflect.Type) map[string]reflect.Value {
	methods := map[string]reflect.Value{}
	for method := range t.Methods() {
		if !method.IsExported() || method.Type.NumIn() > 0 {
			continue
		}
		signature := reflect.FuncOf([]reflect.Type{t}, slices.Collect(method.Type.Outs()), false)
		methods[method.Name] = reflect.MakeFunc(signature, func(args []reflect.Value) []reflect.Value {
			return args[0].Method(method.Index).Call(nil)
		})
	}
	return methods
}

// mergedByKey returns a node with the elements of all replicas in the order of their keys, which each has its own in.
func (c *call) mergedByKey(sorted *plan.Node) *plan.Node {
	if sorted.Replication == plan.One {
		return minor(c.after(sorted, op.Pass)).Gathered()
	}
	return inReplicaOrder(c.after(sorted, op.MergeByKey))
}
