package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/renoir-go/renoir/engine/internal/build"
	"github.com/renoir-go/renoir/engine/internal/capture"
	"github.com/renoir-go/renoir/engine/internal/op"
	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/internal/linkage"
)

// A Call is a job of one element: a function without effects, to be run compiled on the session's machine.
type Call struct {
	runner  *Runner
	plan    *Plan
	results []reflect.Type
	outcome []byte
	took    time.Duration
}

// ErrNotYet says that a call's values would take longer to send than the call has run so far.
var ErrNotYet = codec.ErrTooLarge

// bytesPerSecond is about how fast values reach a job process.
const bytesPerSecond = 500 << 20

// NewCall examines a func that takes nothing, and packs what it has captured, if that takes less than about budget.
// Any other error than ErrNotYet says, of "it", why the func cannot be compiled.
func (r *Runner) NewCall(fn reflect.Value, budget time.Duration) (*Call, error) {
	c := &Call{runner: r, results: slices.Collect(fn.Type().Outs())}
	nodes := plan.NewJob([]*plan.Node{c.sinkOf(fn)}, nil)
	request := nodes.Request()
	request.Types = slices.Concat(request.Types, c.results)
	request.Call = &codec.Vetter{Bytes: int64(budget.Seconds() * bytesPerSecond)}
	bundle, err := capture.Capture(r.code, request)
	if err != nil {
		return nil, err
	}
	if err := c.obstacle(bundle.Facts[0]); err != nil {
		return nil, err
	}
	if variable, function := bundle.Loan(); variable != "" {
		return nil, errors.New(variable + " may be written by " + function)
	}
	if variable := bundle.Keeper(); variable != "" {
		return nil, errors.New("it takes or returns pointers such as those of " + variable +
			", whose addresses may count")
	}
	c.plan = &Plan{Job: nodes, Facts: bundle.Facts, bundle: bundle}
	if err := c.plan.schedule(true); err != nil {
		return nil, err
	}
	return c, c.plan.Pack()
}

func (c *Call) sinkOf(fn reflect.Value) *plan.Node {
	source := &plan.Node{
		Label: "the call", Operator: op.Call, Funcs: []reflect.Value{fn},
		Output: plan.Output{Value: reflect.TypeFor[[]byte](), Replication: plan.One, Ordered: true},
	}
	sink := source.Then(source.Label, source.At)
	sink.Local = func(*flow.Context) flow.Operator {
		// The bytes have been decoded into memory of their own.
		return flow.Operator{Push: func(b *batch.Batch) { c.outcome = batch.Values[[]byte](&b.Values)[0] }}
	}
	return sink
}

// asFunction rewords what capture says of an operator's closure.
func asFunction(cause string) string {
	if name, writes := strings.CutSuffix(cause, " is written by a closure"); writes {
		return "it writes to " + name
	}
	return strings.Replace(cause, "a closure uses", "it uses", 1)
}

func (c *Call) obstacle(facts capture.Facts) error {
	switch {
	case facts.Prints:
		return errors.New("it prints")
	case facts.Effects:
		return errors.New(asFunction(cmp.Or(facts.Cause, "it has effects")))
	case facts.Varies != "" && !strings.HasPrefix(facts.Varies, "rand."): // it would describe the other process
		return errors.New("it uses " + facts.Varies)
	}
	for _, t := range c.results {
		if codec.CheckElement(t) != nil {
			return errors.New("its result holds a function, a channel or the like, which cannot be copied")
		}
	}
	return nil
}

// Built reports whether the call's program is in the cache.
func (c *Call) Built() bool {
	_, built, _ := c.runner.builder.Find(c.plan.program, build.Here) // Build meets the same error
	return built
}

// Build compiles the call's program.
func (c *Call) Build(ctx context.Context) error {
	ctx, end, err := c.runner.Begin(ctx)
	if err != nil {
		return err
	}
	defer end()
	c.runner.stopWarming()
	_, err = c.runner.builder.Build(ctx, c.plan.program, build.Here)
	return err
}

// A CallPanic is the error of a call that has panicked.
type CallPanic struct {
	// Value is nil for a failed type assertion, whose text is Assertion.
	Value     any
	Assertion string
	// Trace lists the lines of cells that the stack passed, innermost first.
	Trace []linkage.Position
}

func (p *CallPanic) Error() string { return cmp.Or(p.Assertion, fmt.Sprint(p.Value)) }

// Run makes the call. After any error but a *CallPanic, it is as if nothing had happened.
func (c *Call) Run(ctx context.Context) ([]reflect.Value, error) {
	here := c.runner.Place()
	here.Layout, here.machines = here.Layout[:1], here.machines[:1]
	options := Options{Placement: &here, Observer: silence{}, compiled: true}
	if err := c.runner.Start(ctx, c.plan, options).Wait(); err != nil {
		return nil, err
	}
	ending, data, err := codec.Decode[flow.Ending](c.outcome, nil)
	if err != nil {
		return nil, err
	}
	c.took = ending.Took
	if ending.Panicked {
		return nil, c.panicOf(ending, data)
	}
	return codec.DecodeResults(data, c.results, codec.Local, c.plan.packed.Objects)
}

// Took returns the part of Run's time that went to the function itself.
func (c *Call) Took() time.Duration { return c.took }

func (c *Call) panicOf(ending flow.Ending, data []byte) error {
	p := &CallPanic{Assertion: ending.Assertion}
	for _, line := range ending.BundleLines {
		if at, ok := c.plan.packed.Source.Position(line); ok {
			p.Trace = append(p.Trace, at)
		}
	}
	if p.Assertion != "" {
		return p
	}
	values, err := codec.DecodeResults(data, []reflect.Type{reflect.TypeFor[any]()}, codec.Local, c.plan.packed.Objects)
	if err != nil {
		return err
	}
	p.Value = values[0].Interface()
	if text, _ := p.Value.(string); strings.HasPrefix(text, "os.Exit(") { // a bundle's stand-in
		return errors.New("it calls os.Exit")
	}
	return p
}

// silence is the observer of a job that the user has not asked for.
type silence struct{ console }

func (silence) Note(string) {}
