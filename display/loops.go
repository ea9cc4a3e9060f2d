package display

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/renoir-go/renoir/display/internal/frames"
	"github.com/renoir-go/renoir/display/internal/item"
	"github.com/renoir-go/renoir/display/internal/rounds"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/renoir"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// Compare overlays the curves of several loops, field by field, above a table
// of each one's rounds, time and last state.
//
//	display.Compare(renoir.Sweep([]float64{0.01, 0.1, 1}, train)...)
func Compare(loops ...*renoir.Loop) *Chart {
	if len(loops) == 0 {
		refuse("Compare", errors.New("it needs at least one loop"))
	}
	var comparison rounds.Comparison
	for _, loop := range loops {
		must(comparison.Add(historyOf("Compare", loop)))
	}
	return &Chart{plots: comparison.Plots(), below: comparison.Table(), comparison: &comparison}
}

// Frames returns a stepper over a loop's rounds. Draw is a func(round int,
// state S) *Chart, and is called at once for each round, or for 100 evenly spaced
// ones. Step with the arrow keys in a terminal, and with the buttons in a trusted notebook.
//
//	display.Frames(states.Loop(), func(round int, m Model) *display.Chart {
//		return display.Scatter(m.Centroids, "X", "Y")
//	})
func Frames(loop *renoir.Loop, draw any) *Content {
	h, f := historyOf("Frames", loop), reflect.ValueOf(draw)
	none, err := h.States(1, 0)
	must(err)
	stateType := none.Type().Elem()
	if f.Kind() != reflect.Func || f.IsNil() || !drawsStates(f.Type(), stateType) {
		name, given := gotype.Name(stateType), describeType(draw)
		if f.Kind() == reflect.Func && f.IsNil() {
			given = "nil"
		}
		refuse("Frames", fmt.Errorf("it takes a func(int, %s) *display.Chart here, "+
			"because the loop's state is %s; this is %s", name, name, given))
	}
	if len(h.Times) == 0 {
		return &Content{item.Caption("the loop has no rounds")}
	}
	var drawn []frames.Frame
	for _, round := range frames.Pick(len(h.Times)) {
		states, err := h.States(round, round)
		must(err)
		c := f.Call([]reflect.Value{reflect.ValueOf(round), states.Index(0)})[0].Interface().(*Chart)
		if c == nil {
			refuse("Frames", fmt.Errorf("the function returned no chart for round %d", round))
		}
		drawn = append(drawn, frames.Frame{Round: round, Figure: c.figure()})
	}
	return &Content{frames.New(drawn, len(h.Times))}
}

func drawsStates(f, state reflect.Type) bool {
	return f.NumIn() == 2 && !f.IsVariadic() && f.In(0) == reflect.TypeFor[int]() && state.AssignableTo(f.In(1)) &&
		f.NumOut() == 1 && f.Out(0) == reflect.TypeFor[*Chart]()
}

func historyOf(function string, loop *renoir.Loop) engine.History {
	h, err := engine.HistoryOf(loop)
	if err != nil {
		refuse(function, err)
	}
	return h
}
