package flow_test

import (
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

const (
	modulus = 1009
	items   = 12
)

func (j *job) loop(parent, init, rounds int) (loop int) {
	column := batch.ColumnOf(batch.TypeOf(types[intType]), []int{init})
	data, err := column.Encode(nil, codec.Local)
	if err != nil {
		j.Fatal(err)
	}
	j.spec.Loops = append(j.spec.Loops, flow.Loop{
		Parent: parent, Max: rounds, Init: flow.Value{Type: intType, Data: data}, Reported: parent == flow.None,
	})
	return len(j.spec.Loops) - 1
}

// state reads a loop's state as a closure does: from its host's own variable.
func (j *job) state(c *flow.Context, loop int) int {
	host, _ := strconv.Atoi(c.Replica().Host)
	return *j.states[host][loop]
}

// lead adds a leader, which adds its input to the state and emits that.
func (j *job) lead(loop int, more func(state int) bool, inputs ...flow.Edge) (node int) {
	node = j.block(j.anywhere(1), loop, func(c *flow.Context) flow.Operator {
		handle, sum := c.Loop(), 0
		operator := each(func(_ *flow.Context, n int) { sum += n })(c)
		operator.End = func() {
			state := batch.Values[int](handle.State())
			next := (state[0] + sum) % modulus
			state[0], sum = next, 0
			handle.Decide(more(next))
			emit(c, next)
		}
		return operator
	}, inputs...)
	j.node(node).Serves, j.node(node).Exits = loop, true
	return node
}

func always(int) bool { return true }

// scaling adds two blocks to a loop, which both read its state.
func (j *job) scaling(loop, input int) (node int) {
	times := j.mapping(func(c *flow.Context, n int) int { return n * j.state(c, loop) })
	plus := j.mapping(func(c *flow.Context, n int) int { return n + j.state(c, loop) })
	node = j.block(j.anywhere(3), loop, times, from(input, flow.Spread))
	return j.block(j.anywhere(2), loop, plus, from(node, flow.Random))
}

// scaledStates is the model of a loop whose body is scaling.
func scaledStates(input []int, state, rounds int) (states []int) {
	for range rounds {
		sum := 0
		for _, n := range input {
			sum += n*state + state
		}
		state = (state + sum) % modulus
		states = append(states, state)
	}
	return states
}

func (j *job) reportedRounds() (numbers []int, stops []string) {
	for _, report := range slices.Concat(j.reports[:]...) {
		for _, round := range report.Rounds {
			numbers, stops = append(numbers, round.Number), append(stops, round.Stop)
		}
	}
	return numbers, stops
}

func TestEveryHostSeesEachRoundsState(t *testing.T) {
	eachSeed(t, func(j *job) {
		loop := j.loop(flow.None, 5, 6)
		done := j.random.IntN(3) // rounds that an earlier job has run
		j.spec.Loops[loop].Done = done
		body := j.scaling(loop, j.block(j.anywhere(2), flow.None, j.numbers(items)))
		got := j.collect(from(j.lead(loop, always, from(body, flow.InOrder)), flow.InOrder))
		j.run()
		j.equal("states", *got, scaledStates(upTo(items), 5, 6-done))
		numbers, stops := j.reportedRounds()
		j.equal("rounds", numbers, upTo(7)[done+1:])
		j.equal("stops", stops, append(make([]string, 5-done), flow.StopMax))
	})
}

func TestAConditionEndsALoop(t *testing.T) {
	eachSeed(t, func(j *job) {
		want := scaledStates(upTo(items), 5, 3)
		loop := j.loop(flow.None, 5, 100)
		body := j.scaling(loop, j.block(j.anywhere(2), flow.None, j.numbers(items)))
		leader := j.lead(loop, func(state int) bool { return state != want[2] }, from(body, flow.Spread))
		got := j.collect(from(leader, flow.InOrder))
		j.run()
		j.equal("states", *got, want)
		_, stops := j.reportedRounds()
		j.equal("stops", stops, []string{"", "", flow.StopCondition})
	})
}

func TestAnInnerLoopStartsAfreshInEachOuterRound(t *testing.T) {
	eachSeed(t, func(j *job) {
		outer := j.loop(flow.None, 2, 3)
		inner := j.loop(outer, 7, 2)
		source := j.block(j.anywhere(2), flow.None, j.numbers(items))
		shifted := j.block(j.anywhere(2), outer, j.mapping(func(c *flow.Context, n int) int {
			return n + j.state(c, outer)
		}), from(source, flow.Random))
		both := j.block(j.anywhere(2), inner, pass, from(shifted, flow.Spread), from(source, flow.Spread))
		innerStates := j.lead(inner, always, from(j.scaling(inner, both), flow.InOrder))
		got := j.collect(from(j.lead(outer, always, from(innerStates, flow.InOrder)), flow.InOrder))
		j.run()

		var want []int
		state := 2
		for range 3 {
			input := upTo(items)
			for n := range items {
				input = append(input, n+state)
			}
			states := scaledStates(input, 7, 2)
			state = (state + states[0] + states[1]) % modulus
			want = append(want, state)
		}
		j.equal("states", *got, want)
	})
}

func TestKeptInputComesInTheFirstRoundOnly(t *testing.T) {
	eachSeed(t, func(j *job) {
		loop := j.loop(flow.None, 0, 4)
		var pushed atomic.Int64
		keeper := j.block(j.anywhere(3), loop, func(c *flow.Context) flow.Operator {
			var kept []int
			operator := each(func(_ *flow.Context, n int) {
				pushed.Add(1)
				kept = append(kept, n)
			})(c)
			operator.Keeps = func(int) bool { return true }
			operator.End = func() { emit(c, kept...) }
			return operator
		}, from(j.block(j.anywhere(2), flow.None, j.numbers(items)), flow.Random))
		got := j.collect(from(j.lead(loop, always, from(keeper, flow.Spread)), flow.InOrder))
		j.run()
		j.equal("states", *got, []int{66, 132, 198, 264})
		j.equal("elements pushed", pushed.Load(), items)
	})
}

func TestWritesDoNotChangeInputThatIsPlayedAgain(t *testing.T) {
	eachSeed(t, func(j *job) {
		loop := j.loop(flow.None, 0, 3)
		source := j.block(j.anywhere(2), flow.None, j.numbers(items))
		rows := j.then(source, each(func(c *flow.Context, n int) { emit(c, []int{n}) }))
		j.node(rows).Value = sliceType
		body := j.block(j.anywhere(2), loop, each(func(c *flow.Context, row []int) {
			row[0]++
			emit(c, row[0])
		}), from(rows, flow.Spread))
		j.node(body).Writes = true
		got := j.collect(from(j.lead(loop, always, from(body, flow.Spread)), flow.InOrder))
		j.run()
		j.equal("states", *got, []int{78, 156, 234})
	})
}

func TestFeedbackReachesTheNextRoundAndTheLoopsItems(t *testing.T) {
	eachSeed(t, func(j *job) {
		loop, places := j.loop(flow.None, 0, 3), j.anywhere(3)
		feed := j.block(places, loop, func(c *flow.Context) flow.Operator {
			handle := c.Loop()
			return flow.Operator{Push: c.Emit, Keeps: func(int) bool { return true }, Run: func() {
				if c.Round() > 1 {
					handle.Unshelve(0).Drain(c.Emit)
				}
			}}
		}, from(j.block(j.anywhere(2), flow.None, j.numbers(items)), flow.Spread))
		raise := j.mapping(func(c *flow.Context, n int) int { return n + c.Round() })
		body := j.block(j.anywhere(2), loop, raise, from(feed, flow.Random))
		shelve := j.block(places, loop, func(c *flow.Context) flow.Operator {
			handle, buffer := c.Loop(), c.NewBuffer(c.InputShape(0))
			return flow.Operator{
				Push: func(b *batch.Batch) { buffer.AddCopy(b) },
				End: func() {
					handle.Shelve(0, buffer)
					buffer = c.NewBuffer(c.InputShape(0))
				},
			}
		}, from(body, flow.Random))
		leading := j.lead(loop, always, from(body, flow.Spread), from(shelve, flow.Spread))
		states := j.collect(from(leading, flow.InOrder))
		after := j.block(places, flow.None, func(c *flow.Context) flow.Operator {
			handle := c.Loop()
			return flow.Operator{Run: func() {
				handle.AwaitEnd()
				handle.Unshelve(0).Drain(c.Emit)
			}}
		})
		for _, node := range []int{feed, shelve, after} {
			j.node(node).Serves = loop
		}
		got := j.collect(from(after, flow.Spread))
		j.run()
		j.equal("states", *states, []int{78, 180, 318})
		j.equal("items", sorted(*got), upTo(items + 6)[6:])
	})
}
