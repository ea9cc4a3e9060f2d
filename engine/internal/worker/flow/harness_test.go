package flow_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
	"github.com/renoir-go/renoir/internal/common/tempdir"
)

var seeds = flag.Int("seeds", 8, "the number of seeds for each test")

// The types of the tests' elements and keys.
const (
	intType = iota
	uint64Type
	sliceType
	anyType
)

var types = []reflect.Type{
	intType:    reflect.TypeFor[int](),
	uint64Type: reflect.TypeFor[uint64](),
	sliceType:  reflect.TypeFor[[]int](),
	anyType:    reflect.TypeFor[any](),
}

const hosts = 3

// A job is built node by node, and runs on several hosts in this process.
// Its seed decides the places of its replicas, its limits and its network's delays.
type job struct {
	*testing.T
	random    *rand.Rand
	spec      flow.Spec
	operators []flow.Constructor
	// batchSize and maxDelay go to the nodes that are added next.
	batchSize int
	maxDelay  time.Duration
	// stalled, if not nil, shuts the session's gate.
	stalled func()

	network *network
	parts   [hosts]*flow.Job
	states  [hosts][]*int // by loop
	failed  chan *flow.Failure
	open    atomic.Int32 // operators that have been made and not closed

	mu      sync.Mutex
	reports [hosts][]flow.Report
}

// eachSeed runs a test once for each seed. Package synctest fails it if it leaves a goroutine behind.
func eachSeed(t *testing.T, test func(*job)) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(newJob(t, seed)) })
		})
	}
}

func newJob(t *testing.T, seed int) *job {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	j := &job{
		T: t, random: random, failed: make(chan *flow.Failure, hosts),
		batchSize: pick(random, 1, 3, 64), maxDelay: pick(random, time.Millisecond, 20*time.Millisecond),
	}
	j.spec.Limits.Credits = pick(random, 1, 1, 4)
	j.spec.Limits.Window = pick(random, 0, 16)
	j.spec.Limits.Backlog = pick[int64](random, 0, 1<<20)
	return j
}

// on places a replica on each of the hosts.
func on(numbers ...int) (places []flow.Place) {
	for _, host := range numbers {
		places = append(places, flow.Place{Host: host, Name: strconv.Itoa(host)})
	}
	return places
}

// anywhere places replicas by chance.
func (j *job) anywhere(replicas int) (places []flow.Place) {
	for range replicas {
		places = append(places, on(j.random.IntN(hosts))...)
	}
	return places
}

// block adds a block with its first node, whose output is plain ints unless the test changes that.
func (j *job) block(places []flow.Place, loop int, operator flow.Constructor, inputs ...flow.Edge) (node int) {
	j.spec.Blocks = append(j.spec.Blocks, flow.Block{Places: places, Loop: loop})
	return j.add(len(j.spec.Blocks)-1, operator, inputs)
}

// then adds a node to another's block.
func (j *job) then(before int, operator flow.Constructor) (node int) {
	return j.add(j.node(before).Block, operator, []flow.Edge{{From: before}})
}

func (j *job) add(block int, operator flow.Constructor, inputs []flow.Edge) (node int) {
	node = len(j.spec.Nodes)
	j.spec.Nodes = append(j.spec.Nodes, flow.Node{
		Block: block, Inputs: inputs, Value: intType, Key: flow.None, Serves: flow.None,
		BatchSize: j.batchSize, MaxDelay: j.maxDelay,
	})
	j.spec.Blocks[block].Nodes = append(j.spec.Blocks[block].Nodes, node)
	j.operators = append(j.operators, func(c *flow.Context) flow.Operator {
		made := operator(c)
		j.open.Add(1)
		made.Close = func() { j.open.Add(-1) }
		return made
	})
	return node
}

func (j *job) node(id int) *flow.Node { return &j.spec.Nodes[id] }

func from(node int, route flow.Route) flow.Edge { return flow.Edge{From: node, Route: route} }

// collect adds a sink. Its result may be read once the job has stopped.
func (j *job) collect(input flow.Edge) *[]int {
	got := new([]int)
	sink := j.block(on(wire.Session), flow.None, each(func(_ *flow.Context, n int) { *got = append(*got, n) }), input)
	j.node(sink).Sink = true
	return got
}

// start starts the hosts at different times, so that some get messages first.
func (j *job) start() {
	j.Setenv(tempdir.Variable, j.TempDir())
	j.network = newNetwork(j.random, hosts, func(f wire.Frame) {
		if err := j.parts[f.To].Receive(f); err != nil {
			j.Error(err)
		}
	})
	for number := range hosts {
		j.parts[number] = j.newPart(number)
	}
	for _, number := range j.random.Perm(hosts) {
		time.Sleep(pick(j.random, 0, 5*time.Millisecond))
		j.parts[number].Start(j.Context())
	}
}

func (j *job) newPart(number int) *flow.Job {
	program := &flow.Program{Operators: j.operators, Types: types, Names: codec.Local}
	for range j.spec.Loops {
		state := new(int)
		j.states[number] = append(j.states[number], state)
		program.States = append(program.States, reflect.ValueOf(state))
	}
	host := flow.Host{Number: number, Send: j.network.send, Report: func(r flow.Report) { j.report(number, r) }}
	if number == wire.Session {
		host.Stalled, host.Shared = j.stalled, true
	}
	part, err := flow.NewJob(&j.spec, program, host)
	if err != nil {
		j.Fatal(err)
	}
	return part
}

func (j *job) report(host int, r flow.Report) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.reports[host] = append(j.reports[host], r)
	if r.Failure != nil {
		j.failed <- r.Failure
	}
}

// deadline is on the tests' own clock, which gets there only if the job is stuck.
const deadline = 5 * time.Minute

// wait stops the job when it is done or has failed.
func (j *job) wait() *flow.Failure {
	j.Helper()
	defer j.stop()
	select {
	case <-j.parts[wire.Session].Done():
		return nil
	case failure := <-j.failed:
		return failure
	case <-time.After(deadline):
		j.Fatalf("the job is stuck: %+v", j.spec)
		return nil
	}
}

// stop checks what every job promises: its goroutines leave, its operators are closed, and each host reports last.
func (j *job) stop() {
	j.Helper()
	for _, number := range j.random.Perm(hosts) {
		select {
		case <-j.parts[number].Stop(deadline):
		default:
			j.Errorf("host %d still has goroutines after Stop", number)
		}
	}
	j.network.close()
	if open := j.open.Load(); open != 0 {
		j.Errorf("%d operators were not closed", open)
	}
	for number, reports := range j.reports {
		if slices.IndexFunc(reports, func(r flow.Report) bool { return r.Last }) != len(reports)-1 {
			j.Errorf("host %d's reports do not end with its only last one", number)
		}
	}
}

// finish waits for a job that must succeed.
func (j *job) finish() {
	j.Helper()
	if failure := j.wait(); failure != nil {
		j.Fatalf("the job failed: %+v", *failure)
	}
}

func (j *job) run() {
	j.Helper()
	j.start()
	j.finish()
}

// runToFailure runs a job that must fail.
func (j *job) runToFailure() flow.Failure {
	j.Helper()
	j.start()
	failure := j.wait()
	if failure == nil {
		j.Fatal("the job did not fail")
	}
	return *failure
}

func (j *job) equal(what string, got, want any) {
	j.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		j.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// dawdler returns a function that now and then takes some time, so that replicas on one host overtake each other too.
func dawdler(c *flow.Context, seed uint64) func() {
	random := rand.New(rand.NewPCG(seed, uint64(c.Replica().Index)))
	return func() {
		if random.IntN(8) == 0 {
			time.Sleep(time.Duration(random.Int64N(int64(15 * time.Millisecond))))
		}
	}
}

// numbers is a source of 0 to count-1, of which each replica has a contiguous share.
func (j *job) numbers(count int) flow.Constructor {
	seed := j.random.Uint64()
	return func(c *flow.Context) flow.Operator {
		out, dawdle, r := flow.NewEmitter[int](c), dawdler(c, seed), c.Replica()
		return flow.Operator{Run: func() {
			for n := count * r.Index / r.Count; n < count*(r.Index+1)/r.Count; n++ {
				dawdle()
				out.Emit(n)
			}
		}}
	}
}

// endless is a source that emits an element each millisecond, and counts them.
func endless(emitted *atomic.Int64) flow.Constructor {
	return func(c *flow.Context) flow.Operator {
		return flow.Operator{Run: func() {
			for {
				time.Sleep(time.Millisecond)
				emit(c, int(emitted.Add(1)))
			}
		}}
	}
}

func emit[T any](c *flow.Context, values ...T) {
	c.Emit(&batch.Batch{Values: batch.ColumnOf(c.Shape().Value, values)})
}

// each calls visit for every element.
func each[T any](visit func(*flow.Context, T)) flow.Constructor {
	return func(c *flow.Context) flow.Operator {
		return flow.Operator{Push: func(b *batch.Batch) {
			for i, value := range batch.Values[T](&b.Values) {
				c.At = i
				visit(c, value)
			}
		}}
	}
}

// mapping emits what f makes of every element.
func (j *job) mapping(f func(*flow.Context, int) int) flow.Constructor {
	seed := j.random.Uint64()
	return func(c *flow.Context) flow.Operator {
		out, dawdle := flow.NewEmitter[int](c), dawdler(c, seed)
		return each(func(c *flow.Context, n int) {
			dawdle()
			out.Emit(f(c, n))
		})(c)
	}
}

func pass(c *flow.Context) flow.Operator { return flow.Operator{Push: c.Emit} }

func upTo(count int) (numbers []int) {
	for n := range count {
		numbers = append(numbers, n)
	}
	return numbers
}

func sorted(numbers []int) []int { return slices.Sorted(slices.Values(numbers)) }
