package flow

import (
	"reflect"
	"runtime"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// An Ending says how a call has ended.
type Ending struct {
	// Panicked says that the one value that follows is the panic's.
	Panicked bool
	// Assertion is the text of a failed type assertion, whose value points to types and so stays behind.
	Assertion string
	// BundleLines are as in Failure.
	BundleLines []int
	// Took is how long the function ran.
	Took time.Duration
}

// Call calls the node's closure, which takes nothing. It returns an Ending, followed by codec.AppendResults.
func (c *Context) Call() []byte {
	started := time.Now()
	results, ending := callCatching(c.Reflected(0))
	ending.Took = time.Since(started)
	data, err := codec.AppendResults(Encode(ending), results, c.job.program.Names, c.job.program.Objects)
	c.Check(err)
	return data
}

func callCatching(call func([]reflect.Value) []reflect.Value) (results []reflect.Value, ending Ending) {
	defer func() {
		value := recover()
		if value == nil {
			return
		}
		ending = Ending{Panicked: true, BundleLines: Failure{}.withPanic(nil).BundleLines}
		if fault, ok := value.(*runtime.TypeAssertionError); ok {
			ending.Assertion = fault.Error()
		} else {
			results = []reflect.Value{reflect.ValueOf(&value).Elem()}
		}
	}()
	return call(nil), ending
}
