package operator

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// A stream is an operator's input or output. Its keys and values are slices.
type stream struct {
	keys, values any
	stamps       []int64
	// live makes each element be followed by the greatest stamp so far as a watermark.
	live bool
}

// A stage is an operator with its arguments. Like says which types it emits, and whether with stamps.
type stage struct {
	// typed is the constructor at the real types, and boxed the one at any, if that differs.
	typed, boxed flow.Constructor
	funcs, inits []any
	params       []byte
	like         stream
	leeway       flow.Leeway
}

// A setting must not change a result.
type setting struct {
	boxed     bool
	batchSize int
	memory    int64
}

var settings = []setting{{false, 1024, 1 << 30}, {true, 1, 1 << 30}, {false, 7, 0}, {true, 64, 20_000}}

// hostBudget bounds what cannot spill.
const hostBudget = 4 << 20

// A trial is a job of one replica: some sources, and a chain of stages of which the first takes them all.
type trial struct {
	setting
	spec    flow.Spec
	program flow.Program
}

func (tr *trial) typeID(t reflect.Type) int {
	tr.program.Types = append(tr.program.Types, t)
	return len(tr.program.Types) - 1
}

func (tr *trial) add(constructor flow.Constructor, like stream, inputs ...int) *flow.Node {
	node := flow.Node{
		Label: "Trial", Block: len(tr.spec.Blocks),
		Value: tr.typeID(reflect.TypeOf(like.values).Elem()), Key: flow.None,
		Stamped: like.stamps != nil, Serves: flow.None, BatchSize: tr.batchSize, MaxDelay: time.Hour,
	}
	if like.keys != nil {
		node.Key = tr.typeID(reflect.TypeOf(like.keys).Elem())
	}
	for _, from := range inputs {
		node.Inputs = append(node.Inputs, flow.Edge{From: from})
	}
	block := flow.Block{Nodes: []int{len(tr.spec.Nodes)}, Places: []flow.Place{{Host: wire.Session}}, Loop: flow.None}
	tr.spec.Nodes, tr.spec.Blocks = append(tr.spec.Nodes, node), append(tr.spec.Blocks, block)
	tr.program.Operators = append(tr.program.Operators, constructor)
	return &tr.spec.Nodes[len(tr.spec.Nodes)-1]
}

func (tr *trial) addStage(s stage, inputs []int) {
	constructor := s.typed
	if tr.boxed && s.boxed != nil {
		constructor = s.boxed
	}
	node := tr.add(constructor, s.like, inputs...)
	node.Params, node.Leeway = s.params, s.leeway
	for _, f := range s.funcs {
		node.Funcs = append(node.Funcs, flow.Func{Index: len(tr.program.Funcs), Lock: flow.None})
		tr.program.Funcs = append(tr.program.Funcs, reflect.ValueOf(f))
	}
	for _, init := range s.inits {
		column := batch.ColumnOf(batch.TypeOf(reflect.TypeOf(init)), []any{init})
		data, _ := column.Encode(nil, codec.Local)
		node.Inits = append(node.Inits, flow.Value{Type: tr.typeID(reflect.TypeOf(init)), Data: data})
	}
}

func (s stream) source(c *flow.Context) flow.Operator {
	all := batch.Batch{Values: batch.Wrap(c.Shape().Value, reflect.ValueOf(s.values)), Stamps: s.stamps}
	if s.keys != nil {
		all.Keys = batch.Wrap(c.Shape().Key, reflect.ValueOf(s.keys))
	}
	if !s.live {
		return flow.Operator{Run: func() { c.EmitAll(all) }}
	}
	return flow.Operator{Run: func() {
		for i := range all.Len() {
			c.EmitAll(all.Slice(i, i+1))
			c.EmitWatermark(slices.Max(s.stamps[:i+1]))
		}
	}}
}

// run returns a line for each element of the last stage, such as "key: value @stamp", or else the job's failure.
func (s setting) run(t *testing.T, inputs []stream, stages ...stage) (lines []string, failure string) {
	t.Helper()
	tr := &trial{setting: s, program: flow.Program{Names: codec.Local}}
	tr.spec.Limits = flow.Limits{Credits: 2, Backlog: 1 << 20, Memory: s.memory}
	var last []int
	for i, input := range inputs {
		tr.add(input.source, input)
		last = append(last, i)
	}
	for _, stage := range stages {
		tr.addStage(stage, last)
		last = []int{len(tr.spec.Nodes) - 1}
	}
	collect := flow.Operator{Push: func(b *batch.Batch) { lines = appendLines(lines, b) }}
	tr.add(func(*flow.Context) flow.Operator { return collect }, stages[len(stages)-1].like, last...).Sink = true

	failed := make(chan struct{})
	var once sync.Once
	job, err := flow.NewJob(&tr.spec, &tr.program, flow.Host{Number: wire.Session, Report: func(r flow.Report) {
		if r.Failure != nil {
			failure = r.Failure.Message
			once.Do(func() { close(failed) })
		}
	}})
	if err != nil {
		t.Fatal(err)
	}
	job.SetMemory(state.Share{Job: math.MaxInt64, Host: hostBudget})
	job.Start(context.Background())
	select {
	case <-job.Done():
	case <-failed:
	}
	<-job.Stop(time.Minute)
	return lines, failure
}

func appendLines(lines []string, b *batch.Batch) []string {
	for i := range b.Len() {
		line := fmt.Sprint(b.Values.Reflect().Index(i))
		if b.Keys.Type() != nil {
			line = fmt.Sprint(b.Keys.Reflect().Index(i), ": ", line)
		}
		if len(b.Stamps) > 0 {
			line += fmt.Sprint(" @", b.Stamps[i])
		}
		lines = append(lines, line)
	}
	return lines
}

// expect checks the stages' output, and its order, under every setting.
func expect(t *testing.T, want []string, inputs []stream, stages ...stage) {
	t.Helper()
	compare(t, func([]string) {}, want, inputs, stages)
}

// expectInAnyOrder is expect for an output that has no order.
func expectInAnyOrder(t *testing.T, want []string, inputs []stream, stages ...stage) {
	t.Helper()
	compare(t, slices.Sort, want, inputs, stages)
}

func compare(t *testing.T, arrange func([]string), want []string, inputs []stream, stages []stage) {
	t.Helper()
	arrange(want)
	for _, s := range settings {
		got, failure := s.run(t, inputs, stages...)
		arrange(got)
		same := 0
		for same < min(len(got), len(want)) && got[same] == want[same] {
			same++
		}
		if failure != "" || same < max(len(got), len(want)) {
			t.Errorf("%+v: %s: after %d elements come %q, not %q", s, cmp.Or(failure, "no failure"), same,
				got[same:min(same+3, len(got))], want[same:min(same+3, len(want))])
		}
	}
}

func expectFailure(t *testing.T, part string, inputs []stream, stages ...stage) {
	t.Helper()
	for _, s := range settings {
		if got, failure := s.run(t, inputs, stages...); !strings.Contains(failure, part) {
			t.Errorf("%+v: the result is %.40q, and the failure %q lacks %q", s, got, failure, part)
		}
	}
}

func of[T any](values ...T) stream { return stream{values: values} }

func keyed[K, V any](keys []K, values []V) stream { return stream{keys: keys, values: values} }

func keyedLike[K, V any]() stream { return keyed[K, V](nil, nil) }

func (s stream) at(stamps ...int64) stream {
	s.stamps = append([]int64{}, stamps...)
	return s
}

func linesOf[K comparable, V any](entries map[K]V) (lines []string) {
	for key, value := range entries {
		lines = append(lines, fmt.Sprint(key, ": ", value))
	}
	return lines
}
