package summary

import (
	"math"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
	"github.com/renoir-go/renoir/engine/sketch"
)

// A pile holds all of one key's values for a list. If they outgrow the replica's share of memory, they go to disk.
type pile struct {
	c       *flow.Context
	account *state.Account
	values  batch.Column
	count   int
	index   *state.Index // for distinct values
	// While the values fit, both are nil. Afterwards distinct values go to sorter, and numbers to numbers.
	sorter  *state.Sorter
	numbers *state.Buffer

	// fractions are those of the quantiles that are wanted, if the values are Numbers.
	fractions []float64
	// What finish has found.
	quantiles []float64
	distinct  int
}

// leastSpilled spares small groups the cost of measuring them.
const leastSpilled = 16 * listChunk

var nothing = batch.TypeOf(StructOf())

// bytes allows for the index that distinct values will need.
func (p *pile) bytes() int64 {
	const inIndex = 40
	bytes := state.BatchBytes(&batch.Batch{Values: p.values})
	if p.fractions == nil {
		bytes += inIndex * int64(p.values.Len())
	}
	return bytes
}

func (p *pile) add(list anySlice) {
	p.values.Append(batch.FromUnderlying(p.values.Type(), list))
	p.count += len(list)
	switch {
	case p.sorter != nil || p.numbers != nil:
		if p.values.Len() >= leastSpilled {
			p.putAway()
		}
	case p.count > leastSpilled && p.account.MustSpill(p.bytes):
		if t := p.values.Type(); p.fractions != nil {
			p.numbers = p.c.NewBuffer(&batch.Shape{Value: t})
		} else {
			p.sorter = p.account.NewSorter(&batch.Shape{Value: nothing, Key: t}, state.ByKey(t), p.c.BatchSize())
		}
		p.putAway()
		p.values = batch.NewColumn(p.values.Type())
		p.account.Release()
	}
}

// putAway empties values into the sorter or the buffer.
func (p *pile) putAway() {
	for start := 0; start < p.values.Len(); start += leastSpilled {
		some := p.values.Slice(start, min(start+leastSpilled, p.values.Len()))
		if p.numbers != nil {
			p.numbers.AddCopy(&batch.Batch{Values: some})
		} else {
			p.sorter.Add(&batch.Batch{Keys: some, Values: batch.FromUnderlying(nothing, make([]struct{}, some.Len()))})
		}
	}
	p.values.Clear()
}

// finish finds the quantiles, or else the number of distinct values.
func (p *pile) finish() {
	if p.sorter != nil || p.numbers != nil {
		p.putAway()
	}
	switch {
	case p.count == 0:
		p.distinct = 0
	case p.fractions != nil:
		p.findQuantiles()
	case p.sorter != nil:
		runs := state.NewRuns(p.values.Type())
		p.distinct = 0
		p.sorter.Drain(batch.EndOfTime, func(b *batch.Batch) {
			p.c.Attend()
			for i := range b.Len() {
				if runs.Starts(&b.Keys, i) {
					p.distinct++
				}
			}
		})
	default:
		if p.index == nil {
			p.index = state.NewIndex(p.values.Type())
		}
		p.index.Insert(&p.values)
		p.distinct = p.index.Len()
		p.index.Reset()
	}
}

// findQuantiles interpolates between the two nearest numbers.
func (p *pile) findQuantiles() {
	p.quantiles = p.quantiles[:0]
	for _, fraction := range p.fractions {
		rank, beyond := math.Modf(fraction * float64(p.count-1))
		var at, next float64
		if p.numbers != nil {
			at, next = rankedInPasses(p.eachNumbers, int(rank))
		} else {
			at, next = ranked(batch.Underlying[float64](&p.values), int(rank))
		}
		p.quantiles = append(p.quantiles, sketch.Between(at, next, beyond))
	}
}

func (p *pile) eachNumbers(visit func([]float64)) {
	p.numbers.Each(func(b *batch.Batch) {
		p.c.Attend()
		visit(batch.Underlying[float64](&b.Values))
	})
}

func (p *pile) reset() {
	p.values.Clear()
	if p.count > leastSpilled {
		p.values, p.index = batch.NewColumn(p.values.Type()), nil
		p.account.Release()
	}
	if p.numbers != nil {
		p.numbers.Clear()
	}
	p.count, p.sorter, p.numbers = 0, nil, nil
}
