package flow

import (
	"math/bits"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// A router sorts a batch's elements by the replica that is to get them.
type router struct {
	route  Route
	next   int    // Spread: the receiver of the next run
	drawn  uint64 // Random: the elements so far in this round
	hashes []uint64
	picks  [][]int32 // by receiver
}

// reset makes a round's routing independent of the rounds before it.
func (t *router) reset(sender int) { t.next, t.drawn = sender, 0 }

func (t *router) sort(b *batch.Batch, from *replica) [][]int32 {
	numbers := t.hashes
	switch t.route {
	case ByNumber:
		numbers = batch.Underlying[uint64](&b.Keys)
	case ByKey:
		t.hashes = b.Keys.Hashes(t.hashes)
		numbers = t.hashes
	case Random:
		t.draw(b.Len(), from)
		numbers = t.hashes
	}
	count := uint64(len(t.picks))
	if count == 2 {
		t.sortInTwo(numbers)
		return t.picks
	}
	for i := range t.picks {
		t.picks[i] = t.picks[i][:0]
	}
	for i, number := range numbers {
		to := number & (count - 1)
		if bits.OnesCount64(count) != 1 {
			to = number % count
		}
		t.picks[to] = append(t.picks[to], int32(i))
	}
	return t.picks
}

// sortInTwo keeps both lengths in registers, and has no branch to mispredict.
func (t *router) sortInTwo(numbers []uint64) {
	even, odd := batch.Resize(t.picks[0], len(numbers)), batch.Resize(t.picks[1], len(numbers))
	odds := 0
	for i, number := range numbers {
		even[i-odds], odd[odds] = int32(i), int32(i)
		odds += int(number & 1)
	}
	t.picks[0], t.picks[1] = even[:len(numbers)-odds], odd[:odds]
}

// draw hashes each element's sender, round and position, so that a round
// which is run again is shuffled as it was.
func (t *router) draw(n int, from *replica) {
	seed := codec.HashInt(uint64(from.index))
	for _, round := range from.rounds {
		seed = codec.HashInt(seed + uint64(round))
	}
	t.hashes = batch.Resize(t.hashes, n)
	for i := range t.hashes {
		t.hashes[i] = codec.HashInt(seed + t.drawn)
		t.drawn++
	}
}
