package operator

import (
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// A sorter gives elements back in order, and equal ones as they came. It sorts them
// a run at a time and merges the runs, which wait in buffers and so may exceed memory.
type sorter struct {
	order
	c        *flow.Context
	shape    *batch.Shape
	unsorted *batch.Batch
	runs     priorityQueue[*run]
	started  int // runs
	picks    []int32
	drained  *batch.Batch
}

// A run is what is left of a sorted sequence: the elements of head from at on, and then rest.
type run struct {
	head   *batch.Batch
	view   any
	at     int32
	rest   *batch.Buffer
	serial int
}

// runBatches is the length of a run. Sorting takes that much memory for each replica.
const runBatches = 256

func newSorter(c *flow.Context, shape *batch.Shape, by order) *sorter {
	s := &sorter{order: by, c: c, shape: shape, unsorted: emptyBatch(shape), drained: shape.New()}
	s.runs.less = func(a, b *run) bool {
		sign := by.compare(a.view, a.at, b.view, b.at)
		return sign < 0 || sign == 0 && a.serial < b.serial
	}
	return s
}

// emptyBatch is for a batch that is to be much smaller or larger than those that the shape keeps spare.
func emptyBatch(shape *batch.Shape) *batch.Batch {
	return &batch.Batch{Values: batch.NewColumn(shape.Value), Keys: batch.NewColumn(shape.Key)}
}

func (s *sorter) add(b *batch.Batch) {
	if s.unsorted.Append(b); s.unsorted.Len() >= runBatches*s.c.BatchSize() {
		s.seal()
	}
}

// seal makes a run of the unsorted elements.
func (s *sorter) seal() {
	if s.unsorted.Len() == 0 {
		return
	}
	s.picks = s.sort(s.unsorted, batch.Resize(s.picks, s.unsorted.Len()))
	sorted := s.c.NewBuffer(s.shape)
	for picks := range slices.Chunk(s.picks, s.c.BatchSize()) {
		b := emptyBatch(s.shape) // a slow source makes many short runs
		if 2*len(picks) > s.c.BatchSize() {
			b = s.shape.New()
		}
		b.Gather(s.unsorted, picks)
		sorted.Add(b)
	}
	s.unsorted.Reset()
	s.addRun(sorted)
}

// addRun takes over a buffer of sorted elements, which is not empty.
func (s *sorter) addRun(sorted *batch.Buffer) {
	r := &run{rest: sorted, serial: s.started}
	s.started++
	s.load(r)
	s.runs.add(r)
}

// load moves on to a run's next batch, if it has one.
func (s *sorter) load(r *run) bool {
	if r.head, r.at = r.rest.Take(), 0; r.head != nil {
		r.view = s.view(r.head)
	}
	return r.head != nil
}

// due reports whether there is a next element, with no stamp or one that is not after last.
func (s *sorter) due(last int64) bool {
	if s.runs.Len() == 0 {
		return false
	}
	r := s.runs.items[0]
	return len(r.head.Stamps) == 0 || r.head.Stamps[r.at] <= last
}

// take moves the next elements that are due to out, until that holds limit, and reports whether it does.
func (s *sorter) take(out *batch.Batch, limit int, last int64) (full bool) {
	s.seal()
	for out.Len() < limit && s.due(last) {
		r := s.runs.items[0]
		s.picks = s.picks[:0]
		for more := true; more; more = s.runs.items[0] == r && out.Len()+len(s.picks) < limit && s.due(last) {
			s.picks = append(s.picks, r.at)
			if r.at++; int(r.at) == r.head.Len() {
				break
			}
			s.runs.fixFirst()
		}
		out.Gather(r.head, s.picks)
		if int(r.at) == r.head.Len() {
			if s.shape.Recycle(r.head); s.load(r) {
				s.runs.fixFirst()
			} else {
				s.runs.dropFirst()
			}
		}
	}
	return out.Len() >= limit
}

// drain lends visit all the elements that are due, a batch at a time.
func (s *sorter) drain(last int64, visit func(*batch.Batch)) {
	for more := true; more; {
		s.drained.Reset()
		if more = s.take(s.drained, s.c.BatchSize(), last); s.drained.Len() > 0 {
			visit(s.drained)
		}
	}
}
