package flow

import "math"

// Replicas in turn.
//
// A session-bound closure is called for one element at a time anyway. To let it see the source's order, its block's
// replicas take turns: each starts a round only when those before it have ended theirs. Until then it wants no input,
// and so buffers what comes, as for any operator that is not ready. All of them are in the session.

// turnHolder returns the earlier replica that r must wait for, or nil.
func (r *replica) turnHolder() *replica {
	if r.block.InTurn {
		for _, earlier := range r.siblings()[:r.index] {
			if earlier.turns.Load() <= r.turns.Load() {
				return earlier
			}
		}
	}
	return nil
}

func (r *replica) hasTurn() bool { return r.turnHolder() == nil }

func (r *replica) siblings() []*replica { return r.job.located[r.head().node.Block] }

// allTurns is the count of a replica that has left.
const allTurns = math.MaxInt64

// endTurns says how many rounds the replica has ended.
func (r *replica) endTurns(count int64) {
	if r.block.InTurn {
		r.turns.Store(count)
		for _, later := range r.siblings()[r.index+1:] {
			later.wake()
		}
	}
}

// stalled reports whether senders that are far ahead must be let go on, since what the replica waits for may be
// stuck behind them. One that waits for its turn does so only for a moment, and only if the holder is waiting too.
func (r *replica) stalled() bool {
	if !r.stall.over.Load() {
		return false
	}
	holder := r.turnHolder()
	if holder == nil {
		return true
	}
	r.stall.stop()
	return holder.state.Load() == parked
}
