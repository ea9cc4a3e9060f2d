package operator

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPanesCloseInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var queue closingQueue
	var model []closing
	for serial := 0; serial < 2000 || len(model) > 0; serial++ {
		if serial < 2000 && (len(model) == 0 || random.IntN(5) < 3) {
			added := closing{int64(serial/4 + random.IntN(30)), serial, &pane{serial: serial}}
			queue.add(added.pane, added.due)
			model = append(model, added)
			continue
		}
		slices.SortStableFunc(model, func(a, b closing) int { return cmp.Compare(a.due, b.due) })
		if got := queue.first(); got == nil || *got != model[0] {
			t.Fatalf("the first is %v, and not %v", got, model[0])
		}
		queue.dropFirst()
		model = model[1:]
	}
	if queue.first() != nil {
		t.Error("a pane is left")
	}
}
