// Package display shows values, streams, loops and charts under a cell: as text
// in a terminal, and as tables and pictures in a notebook.
//
// A cell's last expression is shown without being asked for. Elsewhere, pass a
// value to [Show]:
//
//	squares := renoir.Range(0, 100).Map(func(n int) int { return n * n })
//	display.Show(squares, display.Histogram(squares, "Value"))
//
// Like those of package renoir, its functions fail by ending the cell.
package display

import (
	"errors"
	"fmt"
	"reflect"

	"github.com/renoir-go/renoir/display/internal/graph"
	"github.com/renoir-go/renoir/display/internal/progress"
	"github.com/renoir-go/renoir/display/internal/screen"
	"github.com/renoir-go/renoir/display/internal/show"
	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/renoir"
	"github.com/renoir-go/renoir/internal/common/gotype"
	"github.com/renoir-go/renoir/internal/view"
)

// Show shows each value under the cell.
//
// A small value takes one line, and a slice of structs, a large map or a large
// struct a table. An image.Image is drawn. A stream is run as far as its first rows.
// A loop's states are run to the end, live, and shown as a table of rounds with their curves.
//
//	display.Show(renoir.Range(0, 5), map[string]int{"a": 1})
func Show(values ...any) {
	for _, v := range values {
		out := screen.Output()
		emit := out.Show
		if last, ok := v.(show.Result); ok {
			v = last.Value
			if isJustSaved(v) {
				continue
			}
			if results, ok := out.(view.ResultOutput); ok {
				emit = results.Result
			}
		}
		if stream := engine.ViewOf(v); stream != nil {
			must(show.Stream(stream, emit))
		} else if job, _ := backgroundOf(v); job != nil {
			job.Show(emit)
		} else {
			emit(itemOf(v))
		}
	}
}

// backgroundOf returns nil unless v is a job that is being drawn.
func backgroundOf(v any) (_ *progress.Background, await func() error) {
	job, ok := v.(*renoir.Job)
	if !ok || job == nil {
		return nil, nil
	}
	observer, await := engine.BackgroundOf(job)
	background, _ := observer.(*progress.Background)
	return background, await
}

func itemOf(v any) view.Item {
	if p := reflect.ValueOf(v); p.Kind() == reflect.Pointer && p.IsNil() {
		return show.Value(nil)
	}
	switch v := v.(type) {
	case *Chart:
		return v.item()
	case *Content:
		return v.item()
	case *renoir.Graph:
		return graph.Of(engine.GraphOf(v))
	case *renoir.Loop:
		it, err := show.History(historyOf("Show", v))
		must(err)
		return it
	}
	if images := imagesIn(v); images != nil {
		return images.item()
	}
	return show.Value(v)
}

// Watch runs a stream and shows its latest rows, live, until it ends or the
// cell is interrupted. It follows a job in the background likewise, and an interrupt leaves that running.
//
//	display.Watch(renoir.Chan(readings))
func Watch(stream any) {
	if job, await := backgroundOf(stream); job != nil {
		pane := screen.Open(0, job.Picture)
		defer pane.Remove()
		must(await())
		pane.Finish(job.Picture(), screen.Output().Show)
		return
	}
	v := engine.ViewOf(stream)
	if v == nil {
		refuse("Watch", errors.New("it takes a stream; this is "+describeType(stream)))
	}
	must(show.Watch(v, screen.Output().Show))
}

func describeType(v any) string {
	if !value.Indirect(reflect.ValueOf(v)).IsValid() {
		return "nil"
	}
	return "of type " + gotype.Name(reflect.TypeOf(v))
}

// must ends the cell with a job's failure, which already says where it lies.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// refuse ends the cell because of what a function was given.
func refuse(function string, err error) {
	panic(fmt.Errorf("display.%s: %w", function, err))
}
