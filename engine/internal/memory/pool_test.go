package memory

import (
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/state"
)

func TestJobsShareTheBudgetAsTheyComeAndGo(t *testing.T) {
	var pool Pool
	if pool.Size() < state.LeastBudget {
		t.Errorf("the default is %v", pool.Size())
	}
	pool.Resize(800 << 20)
	first := make(chan state.Share, 1)
	expect := func(want state.Size) {
		t.Helper()
		if share := <-first; share.Job != want<<20 || share.Host != pool.Size() {
			t.Errorf("the share is %v, not %dMB", share, want)
		}
	}
	defer pool.Join(Whole, func(share state.Share) { first <- share })()
	expect(800)
	leave := pool.Join(Whole, func(state.Share) {})
	expect(400)
	pool.Resize(200 << 20)
	expect(100)
	leave()
	expect(200)
}
