// Package renoir describes and runs dataflow jobs.
//
// A source makes a [Stream], operators make streams from streams, and a sink
// runs what it depends on as a job:
//
//	var squares []int
//	renoir.Range(0, 5).Map(func(n int) int { return n * n }).Collect(&squares)
//
// Go's methods have no type parameters, so operators take functions as any and
// check them when they are called. In the forms that they list, T is the
// stream's element type, K and V are a keyed stream's key and value, and other
// letters stand for types of your choosing.
//
// A call that is refused, or a job that fails, panics with an error. That ends
// the cell, unless [Try] returns it.
package renoir

import (
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// A Stream is a sequence of elements of one type. It is lazy, never changes,
// and can be used any number of times; each job computes it anew.
//
//	evens := renoir.Range(0, 10).Filter(func(n int) bool { return n%2 == 0 })
//	evens.Count() // 5
type Stream plan.Stream

// A Keyed is a stream whose elements, its values, each have a key.
//
//	byLength := renoir.Slice(words).GroupBy(func(w string) int { return len(w) })
type Keyed plan.Stream

func (s *Stream) node() *plan.Node { return (*plan.Stream)(s).Node() }
func (k *Keyed) node() *plan.Node  { return (*plan.Stream)(k).Node() }

func newStream(n *plan.Node) *Stream { return (*Stream)(plan.NewStream(n)) }
func newKeyed(n *plan.Node) *Keyed   { return (*Keyed)(plan.NewStream(n)) }

// String names the stream's element type, and runs nothing.
//
//	renoir.Range(0, 3).String() // "stream of int"
func (s *Stream) String() string {
	if s.node() == nil {
		return "no stream"
	}
	return "stream of " + gotype.Name(s.node().Value)
}

// String names the stream's key and value types, and runs nothing.
//
//	words.GroupByCount(strings.ToLower).String() // "keyed stream of string: int"
func (k *Keyed) String() string {
	if k.node() == nil {
		return "no stream"
	}
	return "keyed stream of " + gotype.Name(k.node().Key) + ": " + gotype.Name(k.node().Value)
}
