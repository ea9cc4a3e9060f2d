package plan

import (
	"math"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/renoir-go/renoir/internal/linkage"
)

// A Loop is one call of Iterate or Replay.
type Loop struct {
	Label string
	At    linkage.Position
	// Serial grows from loop to loop, so one in another's body has the greater.
	Serial int64
	// State is the pointer that the body was given. A job needs Turn to use it.
	State reflect.Value
	Turn  chan struct{}
	// Hidden says that the body is not given State, so that no closure can depend on it.
	Hidden bool
	// Leader is the node that decides on each round, and whose output is the loop's states.
	Leader *Node
	// Taps holds the nodes that the body has named. Those of inner loops are nil.
	Taps map[string]*Node
	// Metrics holds the ends of the branches that the body has measured.
	Metrics []Metric
	// KeepsState says that the states of RichMap and the like last from round to round. Lasting lists those operators.
	KeepsState bool
	Lasting    []Lasting
	Rounds
}

// A Lasting operator hands its states from one job of its loop to the next.
type Lasting struct {
	Node *Node
	// Initial is the source of the states to start from, and Final gives them after the loop.
	// They are nil if the states cannot be copied, or if the loop is always run by one job.
	Initial, Final *Node
}

// A Metric is a branch of a loop's body whose mean is recorded in each round.
type Metric struct {
	Name string
	Node *Node
}

// A Measure is a metric's mean in one round, which is NaN if it had no element.
type Measure struct {
	Name  string
	Value float64
}

// Measures names the means that the loop has reported for a round.
func (l *Loop) Measures(means []float64) (measures []Measure) {
	for i, metric := range l.Metrics {
		measures = append(measures, Measure{metric.Name, math.NaN()})
		if i < len(means) {
			measures[i].Value = means[i]
		}
	}
	return measures
}

// Rounds says which of a loop's rounds a job runs.
type Rounds struct {
	// Done rounds have been run before, and Init is the state after them.
	Done int
	Init reflect.Value
	// Max is the number of the last round that may run. It must be more than Done.
	Max int
}

// A Role is a node's part in running a loop.
type Role uint8

// The roles.
const (
	// Inside nodes run in every round.
	Inside Role = iota + 1
	// Feeds is Inside, for a node that takes over from the round before.
	Feeds
	// Shelves is Inside, for a node that hands over to the next round or to the loop's items.
	Shelves
	// Leads is Inside, for the leader. Its output belongs outside the loop.
	Leads
	// After nodes are sources that run once the loop has ended.
	After
)

var loops atomic.Int64

// NewLoop returns a loop whose state starts as init.
func NewLoop(label string, at linkage.Position, init reflect.Value, rounds int) *Loop {
	state := reflect.New(init.Type())
	if init.Type().Size() == 0 { // such variables may all have one address
		state = reflect.NewAt(init.Type(), unsafe.Pointer(new(int64)))
	}
	return &Loop{
		Label: label, At: at, Serial: loops.Add(1),
		State: state, Turn: make(chan struct{}, 1),
		Rounds: Rounds{Init: init, Max: rounds},
	}
}
