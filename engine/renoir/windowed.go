package renoir

import (
	"reflect"
	"slices"
	"time"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/signature"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// A Windowed is a keyed stream that has been cut into windows. Each of its
// methods but Join gives a keyed stream with one result for each window.
//
//	hours := readings.GroupBy(sensor).Window(renoir.EventTimeWindow(time.Hour, time.Hour))
//	counts, latest := hours.Count(), hours.Last()
type Windowed plan.Stream

// node returns a node that lacks its operator and what that makes, for the methods to copy and complete.
func (w *Windowed) node() *plan.Node { return (*plan.Stream)(w).Node() }

// Window cuts each key's values into windows. Windows of time get their values in the order of their
// times, and others in the source's order, unless another exchange came before GroupBy.
//
//	prices.GroupBy(symbol).Window(renoir.CountWindow(20, 1)).Sum(closing)
func (k *Keyed) Window(w Window) *Windowed {
	c := k.call("Window")
	return c.windowed(c.grouped(c.in), w)
}

// WindowAll cuts the whole stream into windows, on one replica and in the stream's order. The key is struct{}.
//
//	renoir.Range(0, 6).WindowAll(renoir.CountWindow(2, 2)).Sum(func(n int) int { return n }).DropKey() // 1 5 9
func (s *Stream) WindowAll(w Window) *Windowed {
	c := s.call("WindowAll")
	c.bind("V", c.in.Value, "the stream holds")
	keyed := minor(c.after(c.in, op.KeyByNothing).Gathered())
	keyed.Key = reflect.TypeFor[struct{}]()
	return c.windowed(keyed, w)
}

func (c *call) windowed(keyed *plan.Node, w Window) *Windowed {
	params, with := w.params, "with "+w.name+" "
	if params.Kind == 0 {
		c.refuse("was given a Window that was never set")
	}
	byEitherTime := params.Kind == operator.SessionWindows || params.Kind == operator.UntilWindows
	if byEitherTime {
		params.Clocked = !keyed.Stamped
	}
	if params.Kind == operator.TimeWindows || byEitherTime {
		c.outsideLoops(with)
		if !params.Clocked {
			c.needStamps(keyed, with, "this one")
			keyed = minor(c.after(keyed, op.Reorder))
			keyed.Params = flow.Encode(operator.ReorderParams{ForWindows: true})
		}
	}
	n := c.after(keyed, nil)
	n.Label, n.Params = w.name, flow.Encode(params)
	n.Heads, n.WantsOrder, n.Stamped = params.Clocked, !params.Clocked, n.Stamped && !params.Clocked
	switch params.Kind {
	case operator.TransactionWindows:
		fn, _ := c.argument("TransactionWindow's function", w.decide, "func(V) WindowOp")
		n.Funcs = []reflect.Value{fn}
	case operator.UntilWindows:
		c.types["Time"] = reflect.TypeFor[time.Time]()
		fn, _ := c.argument("UntilWindow's function", w.decide, "func(V) Time")
		n.Funcs = []reflect.Value{fn}
	}
	return (*Windowed)(plan.NewStream(n))
}

func windowParams(n *plan.Node) operator.WindowParams {
	params, err := flow.Decode[operator.WindowParams](n.Params)
	check(err)
	return params
}

// call binds V.
func (w *Windowed) call(name string) *call {
	c := newCall(name)
	c.in = c.stream(w.node())
	c.bind("V", c.in.Value, "the values are")
	return c
}

// perWindow completes a Windowed's node.
// Its results have the first letter's type, and the others are the type arguments.
func (c *call) perWindow(kind *op.Operator, funcs []reflect.Value, result string, letters ...string) *plan.Node {
	n := new(*c.in)
	n.Label, n.At, n.Value, n.Funcs = c.in.Label+"'s "+c.name, c.at, c.element(result), append(funcs, n.Funcs...)
	if kind != op.WindowCount && kind != op.WindowSum && mayBeLate(n) {
		placeLateValues(n)
	}
	return c.complete(n, kind, letters)
}

// mayBeLate reports whether a node may get elements from before its watermark.
func mayBeLate(n *plan.Node) bool {
	return slices.ContainsFunc(n.Inputs, func(in plan.Input) bool {
		return in.From.Stamped && (in.From.Endless || mayBeLate(in.From))
	})
}

// placeLateValues makes windows of time hold their values until they close, so that they get late ones in order too.
func placeLateValues(n *plan.Node) {
	switch params := windowParams(n); {
	case params.Clocked:
	case params.Kind == operator.SessionWindows || params.Kind == operator.UntilWindows:
		params.Holds = true
		n.Params = flow.Encode(params)
	case params.Kind == operator.TimeWindows:
		reorder := *n.Inputs[0].From
		reorder.Params = flow.Encode(operator.ReorderParams{
			ForWindows: true, Size: params.Size, Slide: params.Slide, Calendar: params.Calendar,
		})
		n.Inputs = []plan.Input{{From: &reorder}}
	}
}

// String names the windows and the types of keys and values, and runs nothing.
//
//	renoir.Range(0, 9).WindowAll(renoir.LastKWindow(3)).String() // "LastKWindow of struct {}: int"
func (w *Windowed) String() string {
	n := w.node()
	if n == nil {
		return "no stream"
	}
	return n.Label + " of " + gotype.Name(n.Key) + ": " + gotype.Name(n.Value)
}

// Count gives the number of each window's values, as an int.
//
//	clicks.GroupBy(user).Window(renoir.SessionWindow(time.Minute)).Count()
func (w *Windowed) Count() *Keyed {
	c := w.call("Count")
	c.types["int"] = reflect.TypeFor[int]()
	return newKeyed(c.summedByPanes(c.perWindow(op.WindowCount, nil, "int", "V")))
}

// Sum gives the sum of the numbers that a func(V) N returns for each window's values.
// With a func(V) *N, nil adds nothing. As in GroupBySum, a sum of integers must fit their type.
//
//	days.Sum(func(s Sale) float64 { return s.Price })
func (w *Windowed) Sum(value any) *Keyed {
	c := w.call("Sum")
	fn, _ := c.function(value, "func(V) N", "func(V) *N")
	c.types["R"] = c.types["N"]
	if c.types["R"].Kind() == reflect.Pointer {
		c.types["N"] = c.types["R"].Elem()
	}
	if !signature.IsNumber(c.types["N"]) {
		c.refuse("takes a function that returns a number, or a pointer to one; this is %s", c.describe(value))
	}
	return newKeyed(c.summedByPanes(c.perWindow(op.WindowSum, []reflect.Value{fn}, "N", "V", "R")))
}

// Min gives each window's least value, and of several the first, by a func(a, b V) int such as slices.SortFunc takes.
//
//	days.Min(func(a, b Reading) int { return cmp.Compare(a.Celsius, b.Celsius) })
func (w *Windowed) Min(compare any) *Keyed { return w.call("Min").best(op.WindowMin, compare) }

// Max gives each window's greatest value, and of several the first, by a func(a, b V) int.
//
//	numbers.WindowAll(renoir.LastKWindow(10)).Max(cmp.Compare[int])
func (w *Windowed) Max(compare any) *Keyed { return w.call("Max").best(op.WindowMax, compare) }

func (c *call) best(kind *op.Operator, compare any) *Keyed {
	fn, _ := c.function(compare, "func(V, V) int")
	return newKeyed(c.pickedByPanes(c.perWindow(kind, []reflect.Value{fn}, "V", "V")))
}

// First gives each window's first value.
//
//	trades.GroupBy(symbol).Window(daily).First() // the opening trades
func (w *Windowed) First() *Keyed {
	c := w.call("First")
	return newKeyed(c.pickedByPanes(c.perWindow(op.WindowFirst, nil, "V", "V")))
}

// Last gives each window's last value.
//
//	trades.GroupBy(symbol).Window(daily).Last() // the closing trades
func (w *Windowed) Last() *Keyed {
	c := w.call("Last")
	return newKeyed(c.pickedByPanes(c.perWindow(op.WindowLast, nil, "V", "V")))
}

// Fold folds each window's values into a copy of init with a func(*A, V).
//
//	sessions.Fold("", func(path *string, c Click) { *path += c.Page + " " })
func (w *Windowed) Fold(init, fold any) *Keyed {
	c := w.call("Fold")
	fn, _ := c.function(fold, "func(*A, V)")
	n := c.perWindow(op.WindowFold, []reflect.Value{fn}, "A", "A", "V")
	n.Inits = []reflect.Value{c.initial(init, "A")}
	return newKeyed(c.narrowed(n))
}

// FoldMap is Fold with a func(*A, V), and then a func(Span, A) U that is told the window's time.
//
//	hours.FoldMap(0, func(n *int, _ Click) { *n++ },
//		func(w renoir.Span, n int) Traffic { return Traffic{w.Start, n} })
func (w *Windowed) FoldMap(init, fold, finish any) *Keyed {
	c := w.call("FoldMap")
	foldFn, _ := c.argument("fold", fold, "func(*A, V)")
	c.explain("A", "the fold makes")
	finishFn, _ := c.argument("last function", finish, "func(Span, A) U")
	n := c.perWindow(op.WindowFoldMap, []reflect.Value{foldFn, finishFn}, "U", "A", "V", "U")
	n.Inits = []reflect.Value{c.initial(init, "A")}
	return newKeyed(c.narrowed(n))
}

// Map gives the result of a func(Span, []V) U for each window. The function may change or keep the slice.
//
//	hours.Map(func(_ renoir.Span, ms []float64) float64 { slices.Sort(ms); return ms[len(ms)/2] })
func (w *Windowed) Map(f any) *Keyed {
	c := w.call("Map")
	fn, _ := c.function(f, "func(Span, []V) U")
	return newKeyed(c.perWindow(op.WindowMap, []reflect.Value{fn}, "U", "V", "U"))
}
