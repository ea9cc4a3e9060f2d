package state

import (
	"slices"
	"sort"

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
	length    int // of a run

	// mixed has the elements that are being merged, and next the indices of those to come, in order.
	mixed   *batch.Batch
	next    []int32
	scratch [2][]int32
	drained *batch.Batch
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
	// These are the lengths of runs, unless the budget cuts them short. Input that is roughly in order merges
	// at little cost, and comparing is quickest within the cache, whereas sorting by digits allows the longestRun.
	firstBatches, comparedBatches, longestRun = 32, 256, 1 << 23
	// sortingBytes is what sorting needs for each element.
	sortingBytes = 20
	// headBytes bounds the batches of a run, since merging holds one of each.
	headBytes = 64 << 10
)

// NewSorter returns an empty sorter.
func (a *Account) NewSorter(shape *batch.Shape, by Order, batchSize int) *Sorter {
	s := &Sorter{order: by, account: a, spare: a.budget.NewBuffer(shape, a.owner), batchSize: batchSize, shape: shape}
	s.unsorted, s.mixed, s.drained, s.length = shape.Empty(), shape.Empty(), shape.New(), firstBatches*batchSize
	s.runs.Before = func(a, b *run) bool {
		sign := by.Compare(a.view, a.at, b.view, b.at)
		return sign < 0 || sign == 0 && a.serial < b.serial
	}
	return s
}

// Add takes shallow copies of a batch's elements.
func (s *Sorter) Add(b *batch.Batch) {
	held := s.unsorted.Len()
	s.unsorted.Append(b)
	s.account.Pack(&s.unsorted.Values, held)
	s.account.Pack(&s.unsorted.Keys, held)
	if s.unsorted.Len() >= s.length && s.length < longestRun && !s.order.roughlyHolds(s.unsorted) {
		s.length = comparedBatches * s.batchSize
		if s.order.goesByField(s.unsorted) {
			s.length = longestRun
		}
	}
	if s.account.MustSpill(s.bytes) {
		s.seal()
		s.unsorted, s.picks = s.shape.Empty(), nil
		s.account.Release()
	} else if s.unsorted.Len() >= s.length {
		s.seal()
	}
}

func (s *Sorter) bytes() int64 { return BatchBytes(s.unsorted) + sortingBytes*int64(s.unsorted.Len()) }

// seal makes a run of the unsorted elements.
func (s *Sorter) seal() {
	if s.unsorted.Len() == 0 {
		return
	}
	s.picks = s.order.Sort(s.unsorted, s.picks)
	sorted := s.spare.sibling()
	full := ElementsIn(headBytes, s.unsorted, s.batchSize)
	for picks := range slices.Chunk(s.picks, full) {
		b := s.shape.Empty()     // a slow source makes many short runs
		if 2*len(picks) > full { // spilled batches become spare ones, and would pile up if not used again
			b = s.shape.New()
		}
		b.Gather(s.unsorted, picks)
		sorted.Add(b)
	}
	s.unsorted.Values.Clear()
	s.unsorted.Keys.Clear()
	s.unsorted.Reset()
	s.AddRun(sorted)
	s.length = max(s.length, s.runs.Len()*s.batchSize) // since each run holds a batch in memory
}

// AddRun takes over a buffer of sorted elements, which is not empty.
func (s *Sorter) AddRun(sorted *Buffer) {
	r := &run{rest: sorted, serial: s.started}
	s.started++
	s.load(r)
	s.runs.Add(r)
}

// load moves on to a run's next batch, or to nil.
func (s *Sorter) load(r *run) {
	r.head, r.at = r.rest.Take(), 0
	if r.head != nil {
		r.view = s.order.View(r.head)
	}
}

// due reports whether a run's element has no stamp, or one that is not after last.
func (r *run) due(i int32, last int64) bool {
	return len(r.head.Stamps) == 0 || r.head.Stamps[i] <= last
}

// reaches reports whether a run's element comes no later than the last one in bound's head.
func (s *Sorter) reaches(r *run, i int32, bound *run) bool {
	if r == bound {
		return true
	}
	sign := s.order.Compare(r.view, i, bound.view, int32(bound.head.Len()-1))
	return sign < 0 || sign == 0 && r.serial < bound.serial
}

// takeOverlapping removes from the queue the runs that have elements up to where the first of their heads ends.
// It returns them in the order in which they came, and the one with that head.
func (s *Sorter) takeOverlapping(last int64) (runs []*run, bound *run) {
	for s.runs.Len() > 0 {
		r := s.runs.Items[0]
		if !r.due(r.at, last) || bound != nil && !s.reaches(r, r.at, bound) {
			break
		}
		s.runs.DropFirst()
		runs = append(runs, r)
		if bound == nil || s.reaches(r, int32(r.head.Len()-1), bound) {
			bound = r
		}
	}
	slices.SortFunc(runs, func(a, b *run) int { return a.serial - b.serial })
	return runs, bound
}

// mergeMore fills mixed and next with as many of the elements that are due as it can without reading more batches.
func (s *Sorter) mergeMore(last int64) {
	runs, bound := s.takeOverlapping(last)
	if len(runs) == 0 && s.unsorted.Values.Cap() == 0 {
		s.mixed = s.shape.Empty()
		s.account.Release()
	}
	starts := make([]int, 0, len(runs)+1)
	s.mixed.Reset()
	for _, r := range runs {
		beyond := func(n int) bool { return !r.due(r.at+int32(n), last) || !s.reaches(r, r.at+int32(n), bound) }
		stretch := r.head.Slice(int(r.at), int(r.at)+sort.Search(r.head.Len()-int(r.at), beyond))
		starts = append(starts, s.mixed.Len())
		s.mixed.Append(&stretch)
		r.at += int32(stretch.Len())
	}
	for _, r := range runs {
		if int(r.at) == r.head.Len() {
			s.shape.Recycle(r.head)
			s.load(r)
		}
		if r.head != nil {
			s.runs.Add(r)
		}
	}
	s.next = s.order.merge(s.mixed, starts, &s.scratch)
}

// Take moves the next elements that are due to out, until that holds limit, and reports whether it does.
// Nothing may be added until it has reported false.
func (s *Sorter) Take(out *batch.Batch, limit int, last int64) (full bool) {
	if s.runs.Len() == 0 && s.unsorted.Len() > 0 && last == batch.EndOfTime { // there is nothing to merge
		s.next = s.order.Sort(s.unsorted, nil)
		s.mixed, s.unsorted = s.unsorted, s.shape.Empty()
	}
	s.seal()
	for out.Len() < limit {
		if len(s.next) == 0 {
			s.mergeMore(last)
		}
		if len(s.next) == 0 {
			return false
		}
		n := min(len(s.next), limit-out.Len())
		out.Gather(s.mixed, s.next[:n])
		s.next = s.next[n:]
	}
	return true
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
