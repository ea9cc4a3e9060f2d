package renoir

import (
	"fmt"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// Collect runs the stream and replaces a slice, given as a *[]T, with its elements.
// They are in the source's order unless an exchange came between.
//
//	var squares []int
//	renoir.Range(0, 5).Map(func(n int) int { return n * n }).Collect(&squares)
func (s *Stream) Collect(target any) {
	c := s.call("Collect")
	slice := c.target(target, "*[]T", func(t reflect.Type) bool {
		return t.Kind() == reflect.Slice && t.Elem() == c.in.Value
	})
	var all batch.Column
	c.sink(plan.Sink{
		Node:    c.collecting(c.in, &all),
		Assigns: true,
		Commit: func() error {
			if all.Len() == 0 {
				slice.Set(reflect.MakeSlice(slice.Type(), 0, 0))
			} else {
				slice.Set(all.Reflect())
			}
			return nil
		},
	})
}

// Last runs the stream and sets a variable, given as a *T, to its last element. It fails if there is none.
//
//	var final Model
//	states.Last(&final)
func (s *Stream) Last(target any) {
	c := s.call("Last")
	variable := c.target(target, "*T", c.in.Value.AssignableTo)
	var lasts batch.Column
	c.sink(plan.Sink{
		Node: c.collecting(c.after(c.in, op.Last), &lasts),
		Check: func() error {
			if lasts.Len() == 0 {
				return plan.ErrorAt(c.at, "Last found no element: the stream is empty")
			}
			return nil
		},
		Assigns: true,
		Commit: func() error {
			variable.Set(lasts.Reflect().Index(lasts.Len() - 1))
			return nil
		},
	})
}

// Count runs the stream and returns the number of its elements.
//
//	renoir.Lines("notes.txt").Count()
func (s *Stream) Count() (count int) {
	c := s.call("Count")
	local := aggregate(c.after(c.asMany(c.in), op.Count))
	if c.in.Operator == op.Stored {
		local = aggregate(new(*c.in))
		local.Operator = op.CountStored
	}
	local.Value, local.Key = reflect.TypeFor[int](), nil
	var counts batch.Column
	c.sinkNow(plan.Sink{Node: c.collecting(local, &counts)})
	for _, n := range batch.Values[int](&counts) {
		count += n
	}
	return count
}

// ForEach runs the stream and calls a func(T) for each element, on the replica that has it.
// If the function writes to a variable, it runs in the session, one call at a time.
//
//	total := 0
//	renoir.Range(0, 100).ForEach(func(n int) { total += n })
func (s *Stream) ForEach(f any) {
	c := s.call("ForEach")
	fn, _ := c.function(f, "func(T)")
	c.sink(plan.Sink{Node: c.awaiting(aggregate(c.applying(fn, c.in, op.ForEach, "T")))})
}

// Collect runs the keyed stream and replaces a map, given as a *map[K]V, with its keys and values.
// A key that comes twice is an error: reduce its values to one first.
//
//	var counts map[string]int
//	words.GroupByCount(strings.ToLower).Collect(&counts)
func (k *Keyed) Collect(target any) {
	c := k.call("Collect")
	variable := c.target(target, "*map[K]V", func(t reflect.Type) bool {
		return t.Kind() == reflect.Map && t.Key() == c.in.Key && t.Elem() == c.in.Value
	})
	var entries reflect.Value
	n := c.after(c.in, nil).Across(flow.Spread, plan.One)
	n.Local = func(context *flow.Context) flow.Operator {
		all := context.Shape().New()
		return flow.Operator{
			Push: func(b *batch.Batch) { all.Append(b) },
			End: func() {
				all.Values.Detach(0)
				context.Check(checkDistinct(all.Keys))
				made, err := makeMap(variable.Type(), all.Keys.Reflect(), all.Values.Reflect())
				context.Check(err)
				entries = made
			},
		}
	}
	c.sink(plan.Sink{Node: n, Assigns: true, Commit: func() error {
		variable.Set(entries)
		return nil
	}})
}

// checkDistinct finds the repeated keys that a map would tell apart, such as one instant in two zones.
func checkDistinct(keys batch.Column) error {
	if codec.EqualKeysMayDiffer(keys.Type().Real) {
		for i, slot := range state.NewIndex(keys.Type()).Insert(&keys) {
			if int(slot) != i {
				return repeatedKey(keys.Reflect().Index(i))
			}
		}
	}
	return nil
}

func repeatedKey(key reflect.Value) error {
	return fmt.Errorf("the key %s has more than one value, so they do not fit in a map; Fold or Reduce them first",
		flow.Show(key))
}

func makeMap(t reflect.Type, keys, values reflect.Value) (reflect.Value, error) {
	entries := reflect.MakeMapWithSize(t, keys.Len())
	for i := range keys.Len() {
		entries.SetMapIndex(keys.Index(i), values.Index(i))
		if entries.Len() == i {
			return entries, repeatedKey(keys.Index(i))
		}
	}
	return entries, nil
}

// target returns the variable that a sink was given a pointer to.
func (c *call) target(pointer any, form string, fits func(reflect.Type) bool) reflect.Value {
	v := reflect.ValueOf(pointer)
	if v.Kind() == reflect.Pointer && !v.IsNil() && fits(v.Type().Elem()) {
		return v.Elem()
	}
	hint := ""
	if v.IsValid() && fits(v.Type()) {
		hint = ", so put & before it"
	}
	c.refuse("takes a %s here%s; this is %s%s", c.types.Spell(form), c.reasons(form), c.describe(pointer), hint)
	return v
}

// collecting returns a sink's node that leaves deep copies of from's elements in a column, in order if they have one.
func (c *call) collecting(from *plan.Node, result *batch.Column) *plan.Node {
	n := c.after(from, nil).Gathered()
	n.Local = func(context *flow.Context) flow.Operator {
		all := batch.NewColumn(context.Shape().Value)
		return flow.Operator{
			Push: func(b *batch.Batch) { all.Append(b.Values) },
			End: func() {
				all.Detach(0)
				*result = all
			},
		}
	}
	return n
}

// awaiting returns a sink's node that only waits for the end of a node that emits nothing.
func (c *call) awaiting(from *plan.Node) *plan.Node {
	n := minor(c.after(from, nil))
	n.Local = func(*flow.Context) flow.Operator { return flow.Operator{} }
	return n
}

// Count runs the keyed stream and returns the number of its values. After an aggregate, that is the number of keys.
//
//	words.GroupByCount(strings.ToLower).Count() // how many different words there are
func (k *Keyed) Count() int {
	c := k.call("Count")
	values := minor(c.after(c.in, op.Pass))
	values.Key = nil
	return newStream(values).Count()
}

// ForEach runs the keyed stream and calls a func(K, V) for each key and value, as [Stream.ForEach] does.
//
//	counts.ForEach(func(word string, n int) { fmt.Println(word, n) })
func (k *Keyed) ForEach(f any) {
	c := k.call("ForEach")
	fn, _ := c.function(f, "func(K, V)")
	c.sink(plan.Sink{Node: c.awaiting(aggregate(c.applying(fn, c.in, op.ForEachKeyed, "K", "V")))})
}
