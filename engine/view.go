package engine

import (
	"context"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/renoir"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/handle"
)

// A View reads a stream whose types are not known until it runs.
// Its methods run at once, also inside renoir.Execute.
type View struct {
	node *plan.Node
}

// ViewOf returns a view of a *renoir.Stream or *renoir.Keyed, and nil for anything else.
func ViewOf(stream any) *View {
	var node *plan.Node
	switch s := stream.(type) {
	case *renoir.Stream:
		node = (*plan.Stream)(s).Node()
	case *renoir.Keyed:
		node = (*plan.Stream)(s).Node()
	}
	if node == nil {
		return nil
	}
	return &View{node}
}

// Element returns the type of the stream's elements, or of a keyed stream's values.
func (v *View) Element() reflect.Type { return v.node.Value }

// Key returns the type of a keyed stream's keys, and otherwise nil.
func (v *View) Key() reflect.Type { return v.node.Key }

// CompareColumns orders the keys of elements that are maps: as in the CSV file that they come from,
// once a job has read it, and otherwise alphabetically.
func (v *View) CompareColumns(a, b string) int { return v.node.Header.Order().Compare(a, b) }

// Notations says how the columns of that file write their numbers and dates, once a job has started to read it.
func (v *View) Notations() map[string]sketch.Notation { return v.node.Header.Notations() }

// IsLimited reports whether the stream ends in a Limit or a SortedLimitBy.
func (v *View) IsLimited() bool { return v.node.Label == "Limit" || v.node.Label == "SortedLimitBy" }

// Endless reports whether the stream has a source that may never end.
func (v *View) Endless() bool { return v.node.Endless }

// IsStates reports whether the stream is the states of a loop that keeps a record.
func (v *View) IsStates() bool { return experiment.RecorderOf(v.node) != nil }

// Scan runs the stream and calls visit with one batch after another, in the
// stream's order if it has one. A batch is a slice of elements and, for a keyed
// stream, a slice of their keys. The slices are reused; the elements are visit's to keep.
// Scan stops after limit elements, unless limit is negative, or when visit returns false.
func (v *View) Scan(limit int, visit func(keys, elements reflect.Value) bool) error {
	return experiment.Current().Scan(v.node, limit, visit)
}

// Sketch runs the stream and reduces it on its replicas. Kept are the types of the fields that the request names.
// The request must not ask for an element's position, which the replicas do not know.
func (v *View) Sketch(request sketch.Request, kept []reflect.Type) (*sketch.Sketch, error) {
	return experiment.Current().Sketch(v.node, request, kept)
}

// History holds the rounds that a loop has finished.
type History = experiment.History

// History runs the loop whose states the stream is. With the error of a loop
// that failed or was interrupted, it returns the rounds up to there.
func (v *View) History() (History, error) { return experiment.Current().History(v.node) }

// HistoryOf returns the rounds of a loop's record.
func HistoryOf(loop *renoir.Loop) (History, error) { return (*experiment.Labelled)(loop).History() }

// BackgroundOf returns what follows a job, or nil for one that was never started, and a
// function that waits until the job has ended or the calling cell is interrupted.
func BackgroundOf(j *renoir.Job) (_ BackgroundObserver, await func() error) {
	b := *(*handle.To[*experiment.Background])(j).Value()
	if b == nil {
		return nil, nil
	}
	return b.Observer(), b.Await
}

// GraphOf returns the blocks and exchanges that Explain has found.
func GraphOf(graph *renoir.Graph) *Graph { return (*handle.To[Graph])(graph).Value() }

// Context returns the context of the cell that the calling goroutine belongs to.
func Context() context.Context { return experiment.Current().Context() }

// Enter is the first call on a goroutine that calls users' methods for the
// display. From then on they stop when ctx is done, and not with their cell.
func Enter(ctx context.Context) { experiment.Current().Enter(ctx) }
