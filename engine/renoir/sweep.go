package renoir

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// Sweep runs a loop for each element of a []P, and returns their records. It takes a func(P) *Stream
// that returns the loop's states. A loop that fails does not stop the others: a note says so, and its Err says why.
// If all fail, so does Sweep.
//
//	loops := renoir.Sweep([]float64{0.01, 0.1, 1}, func(rate float64) *renoir.Stream { return descend(rate) })
//	display.Compare(loops...)
func Sweep(params, states any) []*Loop {
	c := newCall("Sweep")
	list := reflect.ValueOf(params)
	if list.Kind() != reflect.Slice && list.Kind() != reflect.Array {
		c.refuse("takes a slice of parameters; this is %s", c.describe(params))
	}
	c.types["Stream"] = reflect.TypeFor[Stream]()
	c.bind("P", list.Type().Elem(), "the parameters are")
	fn, _ := c.function(states, "func(P) *Stream")
	loops := make([]*Loop, list.Len())
	for i := range loops {
		c.in = c.stream(fn.Call([]reflect.Value{list.Index(i)})[0].Interface().(*Stream).node())
		r, err := c.record()
		if err != nil && (r == nil || errors.Is(err, job.ErrInterrupted)) {
			panic(err)
		} else if err != nil {
			experiment.Current().Note(fmt.Sprintf("the loop for %s failed: %v", flow.Show(list.Index(i)), err))
		}
		loops[i] = (*Loop)(r.Swept(list.Index(i)))
	}
	if len(loops) > 0 && !slices.ContainsFunc(loops, func(l *Loop) bool { return l.record().Failure() == nil }) {
		c.refuse("has no result, since all its loops have failed; the first: %w", loops[0].record().Failure())
	}
	return loops
}

// Best returns the loop whose last state a func(S) float64 scores lowest, or the first of those that do.
// A loop that has failed never wins, and nor does a score of NaN.
//
//	best := renoir.Best(loops, func(m Model) float64 { return m.Loss })
func Best(loops []*Loop, score any) *Loop {
	var best *Loop
	var lowest float64
	for _, loop := range loops {
		c := loop.call("Best")
		c.types["F"] = reflect.TypeFor[float64]()
		fn, _ := c.function(score, "func(S) F")
		if c.Failure() != nil {
			continue
		}
		got := fn.Call([]reflect.Value{c.state(c.Rounds())})[0].Float()
		if !math.IsNaN(got) && (best == nil || got < lowest) {
			best, lowest = loop, got
		}
	}
	switch {
	case len(loops) == 0:
		newCall("Best").refuse("takes at least one loop")
	case best == nil:
		newCall("Best").refuse("finds no winner: each loop has failed, or scores NaN")
	}
	return best
}

// Param sets a variable, given as a *P, to the parameter that Sweep gave the loop, or the one that it goes on from.
//
//	var rate float64
//	best.Param(&rate)
func (l *Loop) Param(target any) {
	c := l.call("Param")
	param := l.labelled().Param()
	if !param.IsValid() {
		c.refuse("finds no parameter: this loop does not come from Sweep")
	}
	c.bind("P", param.Type(), "the parameters are")
	c.target(target, "*P", param.Type().AssignableTo).Set(param)
}

// Err says why the loop has failed. It is nil for any other, also one that was interrupted.
//
//	for _, loop := range loops {
//		fmt.Println(loop, loop.Err())
//	}
func (l *Loop) Err() error { return job.WithCause(l.call("Err").Failure()) }
