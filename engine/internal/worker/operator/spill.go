package operator

import (
	"cmp"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

// A spiller keeps an operator that has state for each key within the budget.
//
// One whose results are partial just emits them early. Any other starts to put its input aside in partitions, and
// goes through those one by one when the round ends. An aggregate moves all its state there too, ahead of the input,
// so it needs no way to merge. An operator that emits as it goes keeps the keys that it has, and puts the others off.
// If those that it has keep growing, it parks them and puts all off.
//
// An aggregate also turns to partitions when it has very many keys, since small tables stay in the cache.
// It goes back to one table if its input turns out to be more than memory holds.
type spiller struct {
	index *state.Index
	bytes func() int64
	push  func(*batch.Batch)
	// end emits what is left, and forgets the keys. free then gives the memory back.
	end, free func()

	// An aggregate lends out all its state by evict, in batches of savedShape, and takes them back by restore.
	evict      func(visit func(*batch.Batch))
	restore    func(*batch.Batch)
	savedShape *batch.Shape
	// pass, if not nil, emits a batch as partial results without aggregating it.
	pass func(*batch.Batch)
	// dense, if not nil, reports whether the keys are small integers. Those may lie outside the index.
	dense func() bool
	// pinned, if not empty, says why nothing can be put off.
	pinned string
	// keepsValues says that the state may come to hold strings from the values.
	keepsValues bool
	// numbering stamps the elements that are put off with their positions.
	numbering bool

	c            *flow.Context
	account      *state.Account
	partial      bool
	level        int
	saved, input *state.Partitions // nil until this level spills
	parked       *parking          // nil if states cannot be parked
	parkAbove    int64
	// byChoice says that the partitions are there for speed, and chosen that this has been tried in the round.
	byChoice, chosen bool
	// aggregated and toPass count elements: since the table was empty, and until it is tried again.
	aggregated, toPass int
	position           int64
	picks              [2][]int32
	split              *batch.Batch
}

// whyPinned says why an operator that emits as it goes cannot put elements off, or returns "".
func whyPinned(c *flow.Context) string {
	switch leeway := c.Leeway(); {
	case leeway.Live:
		return "its results cannot wait for the end of a live stream"
	case leeway.Ordered:
		return "its results must keep their order"
	}
	return ""
}

func (s *spiller) operator(c *flow.Context) flow.Operator {
	s.c, s.account = c, c.NewAccount()
	if c.Leeway().InTurn && s.evict != nil { // an aggregate's results take less room than its input, if that must wait
		s.pass = nil
	}
	return flow.Operator{Push: s.add, End: s.finish}
}

func (s *spiller) add(b *batch.Batch) {
	switch {
	case s.toPass > 0:
		s.toPass -= b.Len()
		s.pass(b)
	case s.input != nil:
		s.putOff(b)
		if s.byChoice && !s.account.HasRoom(state.PendingBytes) {
			s.reunite()
		}
	default:
		s.take(b)
		s.aggregated += b.Len()
		s.makeRoom()
	}
}

// take pushes a batch, so that what stays of it holds no more memory than it counts for.
func (s *spiller) take(b *batch.Batch) {
	known := s.index.Len()
	if s.keepsValues {
		b = s.account.Separate(b)
	}
	s.c.With(b, func() { s.push(b) })
	s.account.PackKeys(s.index, known)
}

// An aggregate that has met trialKeys keys, and hardly any twice, expects millions.
// A partial one then passes on many times that number of elements before it tries again.
const trialKeys, passedPerTried = 1 << 18, 32

func (s *spiller) makeRoom() {
	dense := s.dense != nil && s.dense()
	fewRepeats := !dense && s.index.Len() >= trialKeys && 10*s.aggregated < 11*s.index.Len()
	switch {
	case s.partial:
		futile := s.pass != nil && fewRepeats
		if futile {
			s.toPass = passedPerTried * s.aggregated
		}
		if futile || s.account.MustSpill(s.bytes) {
			s.end()
			s.release()
		}
	case s.pinned != "" || s.level == state.Levels || s.index.Len() <= 1 && !dense:
		s.require()
	case s.account.MustSpill(s.bytes):
		s.divide()
	case fewRepeats && s.evict != nil && s.level == 0 && !s.chosen && !s.c.Leeway().Ordered:
		s.chosen = true
		if s.account.HasRoom(2 * s.bytes()) {
			s.byChoice = true
			s.divide()
		}
	}
}

func (s *spiller) divide() {
	s.input = s.account.NewPartitions(s.c.InputShape(0), s.level)
	if s.evict != nil {
		s.saved = s.account.NewPartitions(s.savedShape, s.level)
		s.evict(s.saved.Add)
		s.release()
	} else {
		s.parkAbove = s.bytes() * 5 / 4
	}
}

// reunite undoes divide. All state comes back before any input, since that may make the table divide again.
func (s *spiller) reunite() {
	saved, input := s.saved, s.input
	s.saved, s.input, s.byChoice = nil, nil, false
	for part := range state.Parts {
		saved.Part(part).Drain(s.restore)
	}
	for part := range state.Parts {
		input.Part(part).Drain(s.replay)
	}
}

func (s *spiller) replay(b *batch.Batch) {
	s.c.Attend()
	s.c.With(b, func() { s.add(b) })
}

func (s *spiller) require() {
	s.c.At = flow.None
	s.c.Check(s.account.Require(s.bytes, cmp.Or(s.pinned, "what it holds for single keys is too large")))
}

func (s *spiller) release() {
	s.free()
	s.account.Release()
	s.aggregated = 0
}

// putOff keeps for later the elements whose keys have no state in memory.
func (s *spiller) putOff(b *batch.Batch) {
	if s.evict != nil {
		s.input.Add(b)
		return
	}
	known, unknown := s.picks[0][:0], s.picks[1][:0]
	for i, slot := range s.index.Find(&b.Keys) {
		if slot == state.Missing {
			unknown = append(unknown, int32(i))
		} else {
			known = append(known, int32(i))
		}
	}
	s.picks = [2][]int32{known, unknown}
	later := s.gather(b, unknown)
	for s.numbering && len(later.Stamps) < later.Len() {
		later.Stamps = append(later.Stamps, s.position)
		s.position++
	}
	s.input.Add(later)
	if len(known) == 0 {
		return
	}
	s.take(s.gather(b, known))
	if bytes := s.bytes(); s.parked != nil && bytes > s.parkAbove {
		s.park(bytes)
	} else {
		s.require()
	}
}

func (s *spiller) gather(b *batch.Batch, picks []int32) *batch.Batch {
	if s.split == nil {
		s.split = s.c.InputShape(0).New()
	}
	s.split.Reset()
	s.split.Gather(b, picks)
	return s.split
}

// finish emits all that this level has, in memory and in its partitions.
func (s *spiller) finish() {
	s.end()
	s.aggregated, s.toPass, s.byChoice, s.chosen = 0, 0, false, false
	saved, input := s.saved, s.input
	if input == nil {
		return
	}
	s.release()
	s.saved, s.input = nil, nil
	s.level++
	for part := range state.Parts {
		if saved != nil {
			saved.Part(part).Drain(s.restore)
		}
		input.Part(part).Drain(s.replay)
		s.finish()
	}
	s.level--
}
