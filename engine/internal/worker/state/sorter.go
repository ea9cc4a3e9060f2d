package state

import (
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

// A Sorter gives elements back in order, and equal ones as they came. It sorts them
// a run at a time and merges the runs, which wait in buffers and so may exceed memory.
type Sorter struct {
	order     Order
	account   *Account
	spare     *Buffer // empty: the runs share its file
	batchSize int
	shape     *batch.Shape
	unsorted  *batch.Batch
	runs      Queue[*run]
	started   int // runs
	picks     []int32
	drained   *batch.Batch
}

// A run is what is left of a sorted sequence: the elements of head from at on, and then rest.
type run struct {
	head   *batch.Batch
	view   any
	at     int32
	rest   *Buffer
	serial int
}

const (
	// runBatches is the length of a run, unless the budget cuts it short.
	runBatches = 256
	// headBytes bounds the batches of a run, since merging holds one of each.
	headBytes = 64 << 10
)

// NewSorter returns an empty sorter.
func (a *Account) NewSorter(shape *batch.Shape, by Order, batchSize int) *Sorter {
	s := &Sorter{order: by, account: a, spare: a.budget.NewBuffer(shape, a.owner), batchSize: batchSize, shape: shape}
	s.unsorted, s.drained = shape.Empty(), shape.New()
	s.runs.Before = func(a, b *run) bool {
		sign := by.Compare(a.view, a.at, b.view, b.at)
		return sign < 0 || sign == 0 && a.serial < b.serial
	}
	return s
}

// Add takes shallow copies of a batch's elements.
func (s *Sorter) Add(b *batch.Batch) {
	s.unsorted.Append(b)
	if s.account.MustSpill(s.bytes) {
		s.seal()
		s.unsorted, s.picks = s.shape.Empty(), nil
		s.account.Release()
	} else if s.unsorted.Len() >= runBatches*s.batchSize {
		s.seal()
	}
}

func (s *Sorter) bytes() int64 { return BatchBytes(s.unsorted) + 4*int64(s.unsorted.Len()) }

// seal makes a run of the unsorted elements.
func (s *Sorter) seal() {
	if s.unsorted.Len() == 0 {
		return
	}
	s.picks = s.order.Sort(s.unsorted, s.picks)
	sorted := s.spare.sibling()
	for picks := range slices.Chunk(s.picks, ElementsIn(headBytes, s.unsorted, s.batchSize)) {
		b := s.shape.Empty() // a slow source makes many short runs
		if 2*len(picks) > s.batchSize {
			b = s.shape.New()
		}
		b.Gather(s.unsorted, picks)
		sorted.Add(b)
	}
	s.unsorted.Values.Clear()
	s.unsorted.Reset()
	s.AddRun(sorted)
}

// AddRun takes over a buffer of sorted elements, which is not empty.
func (s *Sorter) AddRun(sorted *Buffer) {
	r := &run{rest: sorted, serial: s.started}
	s.started++
	s.load(r)
	s.runs.Add(r)
}

// load moves on to a run's next batch, if it has one.
func (s *Sorter) load(r *run) bool {
	r.head, r.at = r.rest.Take(), 0
	if r.head != nil {
		r.view = s.order.View(r.head)
	}
	return r.head != nil
}

// due reports whether there is a next element, with no stamp or one that is not after last.
func (s *Sorter) due(last int64) bool {
	if s.runs.Len() == 0 {
		return false
	}
	r := s.runs.Items[0]
	return len(r.head.Stamps) == 0 || r.head.Stamps[r.at] <= last
}

// Take moves the next elements that are due to out, until that holds limit, and reports whether it does.
func (s *Sorter) Take(out *batch.Batch, limit int, last int64) (full bool) {
	s.seal()
	for out.Len() < limit && s.due(last) {
		r := s.runs.Items[0]
		s.picks = s.picks[:0]
		for more := true; more; more = s.runs.Items[0] == r && out.Len()+len(s.picks) < limit && s.due(last) {
			s.picks = append(s.picks, r.at)
			r.at++
			if int(r.at) == r.head.Len() {
				break
			}
			s.runs.FixFirst()
		}
		out.Gather(r.head, s.picks)
		if int(r.at) == r.head.Len() {
			s.shape.Recycle(r.head)
			if s.load(r) {
				s.runs.FixFirst()
			} else {
				s.runs.DropFirst()
			}
		}
	}
	return out.Len() >= limit
}

// Drain lends visit all the elements that are due, a batch at a time.
func (s *Sorter) Drain(last int64, visit func(*batch.Batch)) {
	for more := true; more; {
		s.drained.Reset()
		more = s.Take(s.drained, s.batchSize, last)
		if s.drained.Len() > 0 {
			visit(s.drained)
		}
	}
}
