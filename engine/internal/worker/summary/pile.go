package summary

import (
	"math"
	"reflect"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
	"github.com/renoir-go/renoir/engine/sketch"
)

// A pile holds all of one key's values for a list. If they outgrow the replica's share of memory, it sorts them on disk.
type pile struct {
	c       *flow.Context
	account *state.Account
	values  batch.Column
	count   int
	sorter  *state.Sorter // nil while the values fit
	index   *state.Index  // for distinct values

	// fractions are those of the quantiles that are wanted, if the values are Numbers.
	fractions []float64
	// What finish has found.
	quantiles []float64
	distinct  int
}

// leastSorted spares small groups the cost of measuring them.
const leastSorted = 16 * listChunk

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

func (p *pile) add(list reflect.Value) {
	p.values.Append(batch.Wrap(p.values.Type(), list))
	p.count += list.Len()
	if p.sorter == nil && p.count > leastSorted && p.account.MustSpill(p.bytes) {
		t := p.values.Type()
		order := state.ByKey(t)
		if p.fractions != nil {
			order = state.ByStamp
		}
		p.sorter = p.account.NewSorter(&batch.Shape{Value: nothing, Key: t}, order, p.c.BatchSize())
	}
	if p.sorter != nil {
		p.sortAway()
	}
}

// sortAway gives the sorter the values as keys. Numbers also get stamps, which sort faster.
func (p *pile) sortAway() {

	for start := 0; start < p.values.Len(); start += listChunk {
		keys := p.values.Slice(start, min(start+listChunk, p.values.Len()))
		b := batch.Batch{Keys: keys, Values: batch.FromUnderlying(nothing, make([]struct{}, keys.Len()))}
		for i := 0; p.fractions != nil && i < keys.Len(); i++ {
			bits := int64(math.Float64bits(*(*float64)(keys.Pointer(i))))
			b.Stamps = append(b.Stamps, bits^(bits>>63&math.MaxInt64))
		}
		p.sorter.Add(&b)
	}
	p.values = batch.NewColumn(p.values.Type())
}

// finish finds the quantiles, or else the number of distinct values.
func (p *pile) finish() {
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
	rankOf := func(fraction float64) (int, float64) {
		rank, beyond := math.Modf(fraction * float64(p.count-1))
		return int(rank), beyond
	}
	pairAt := func(rank int) (at, next float64) { return ranked(batch.Underlying[float64](&p.values), rank) }
	if p.sorter != nil {
		wanted := map[int]float64{}
		for _, fraction := range p.fractions {
			rank, _ := rankOf(fraction)
			wanted[rank], wanted[min(rank+1, p.count-1)] = 0, 0
		}
		p.readRanks(wanted)
		pairAt = func(rank int) (at, next float64) { return wanted[rank], wanted[min(rank+1, p.count-1)] }
	}
	p.quantiles = p.quantiles[:0]
	for _, fraction := range p.fractions {
		rank, beyond := rankOf(fraction)
		at, next := pairAt(rank)
		p.quantiles = append(p.quantiles, sketch.Between(at, next, beyond))
	}
}

// readRanks empties the sorter, and fills in the numbers at some ranks.
func (p *pile) readRanks(wanted map[int]float64) {
	passed := 0
	p.sorter.Drain(batch.EndOfTime, func(b *batch.Batch) {
		p.c.Attend()
		for rank := range wanted {
			if i := rank - passed; i >= 0 && i < b.Len() {
				wanted[rank] = batch.Underlying[float64](&b.Keys)[i]
			}
		}
		passed += b.Len()
	})
}

func (p *pile) reset() {
	p.values.Clear()
	if p.count > leastSorted {
		p.values, p.index = batch.NewColumn(p.values.Type()), nil
		p.account.Release()
	}
	p.count, p.sorter = 0, nil
}
