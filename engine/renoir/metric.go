package renoir

import (
	"reflect"
	"slices"
	"strings"

	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/operator"
)

// Metric passes the elements on, and records the mean of a func(T) float64 over them in each round of the loop
// whose body calls it. A branch that ends in it runs too. It is a curve wherever the loop is shown, compared or saved.
// Outside a loop, and in an inner one, it does nothing.
//
//	held.Map(func(p Point) float64 { return m.Predict(p) - p.Y }).Metric("test error", math.Abs)
func (s *Stream) Metric(name string, f any) *Stream {
	c := s.call("Metric")
	c.types["U"] = reflect.TypeFor[float64]()
	fn, _ := c.function(f, "func(T) U")
	if name == "" {
		c.refuse("takes a name for its curve; this is empty")
	}
	if len(c.scope.bodies) != 1 {
		return s
	}
	loop := c.scope.bodies[0]
	if slices.ContainsFunc(loop.Metrics, func(m plan.Metric) bool { return m.Name == name }) {
		c.refuse("has given the name %q to another curve of this loop", name)
	}
	n := minor(aggregate(c.after(c.applying(fn, c.in, op.Map, "T", "U"), op.Measure)))
	n.Value, n.Params = reflect.TypeFor[operator.Measurement](), flow.Encode(len(loop.Metrics))
	loop.Metrics = append(loop.Metrics, plan.Metric{Name: name, Node: n})
	return s
}

// Metric returns the values that the body's Metric of that name has recorded, from round 1.
// A round in which it had no element has NaN.
//
//	errors := loop.Metric("test error")
func (l *Loop) Metric(name string) []float64 {
	c := l.call("Metric")
	var names []string
	for _, metric := range c.Metrics() {
		if metric.Name == name {
			return metric.Values
		}
		names = append(names, metric.Name)
	}
	switch {
	case c.Rounds() == 0:
	case len(names) == 0:
		c.refuse("finds no curve named %q: the loop's body does not call Metric, other than in an inner loop", name)
	default:
		c.refuse("finds no curve named %q: the loop has %s", name, strings.Join(names, ", "))
	}
	return nil
}
