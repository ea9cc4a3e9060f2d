package renoir

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/experiment"
	"github.com/renoir-go/renoir/engine/internal/plan"
)

// withoutRepeats leaves out of a job that %rerun has started the sinks that only print or export.
// If no sink sets a variable, the statement must need the job for another reason, and all stay.
func withoutRepeats(sinks []plan.Sink) []plan.Sink {
	session := experiment.Current()
	var needed, exports []plan.Sink
	for _, sink := range sinks {
		if sink.Assigns || sink.Node.Label == "CollectChan" || !session.WouldRepeat(sink.Path) {
			needed = append(needed, sink)
		} else {
			exports = append(exports, sink)
		}
	}
	var repeats []plan.Sink
	for _, sink := range exports {
		if assignsApartFrom(sink, needed) {
			needed = append(needed, sink)
		} else {
			repeats = append(repeats, sink)
		}
	}
	if len(needed) == 0 || len(repeats) == 0 {
		return sinks
	}
	for _, sink := range repeats {
		if sink.Abort != nil {
			sink.Abort()
		}
		n := sink.Node
		session.Note(fmt.Sprintf("%s at %s:%d was not repeated; run its cell for that", n.Label, n.At.File, n.At.Line))
	}
	return needed
}

// assignsApartFrom reports whether a closure that leads to a sink, and to none of the others, may set a variable.
func assignsApartFrom(sink plan.Sink, others []plan.Sink) bool {
	var funcs []reflect.Value
	seen := map[*plan.Node]bool{}
	var visit func(*plan.Node)
	visit = func(n *plan.Node) {
		if !seen[n] {
			seen[n], funcs = true, append(funcs, n.Funcs...)
			for _, earlier := range n.Upstream() {
				visit(earlier)
			}
		}
	}
	for _, other := range others {
		visit(other.Node)
	}
	funcs = nil
	visit(sink.Node)
	bundle, err := capture.Capture(experiment.Current().Code(), capture.Request{Funcs: funcs})
	return err != nil || slices.ContainsFunc(bundle.Facts, func(facts capture.Facts) bool { return facts.Assigns })
}
