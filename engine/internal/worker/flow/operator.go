package flow

import "github.com/renoir-go/renoir/engine/internal/worker/batch"

// A Constructor makes an operator for one replica, on that replica's goroutine.
type Constructor func(*Context) Operator

// An Operator is a set of reactions, all optional, and all called on the
// replica's goroutine. Outside loops there is one round.
type Operator struct {
	// Begin starts a round. It must not emit.
	Begin func()
	// Run is a source's work in a round. For an operator with inputs that heads a block, it comes before them.
	Run func()
	// Push takes a batch that is not empty. The batch is lent: the operator must
	// not change it, nor use its columns later. It may keep the elements.
	Push func(*batch.Batch)
	// Watermark says that later elements have stamps from time on. If it is nil, watermarks are passed on.
	Watermark func(time int64)
	// End follows the round's last input. It emits what is left, and forgets what belongs to the round.
	End func()
	// Leave follows the last round of the innermost loop around the operator, which may then start again.
	Leave func()
	// Close frees resources when the replica leaves, for whatever reason. It must not emit or fail.
	Close func()
	// Salvage follows a failure in Push, and emits the results for the batch's first n
	// elements, which a Limit may still need. Emitters are flushed without it.
	Salvage func(n int)
	// Drains says that the operator is a source which watches Draining itself, so as to lose no element.
	Drains bool
	// Limits says that the operator is a Limit.
	Limits bool

	// The rest is for operators that head a block, as those with several inputs do.

	// Wants says whether the operator can take from an input now; meanwhile that is
	// buffered, and so is its end. It must want at least one input that has not ended.
	Wants func(input int) bool
	// InputEnd follows one input's last batch in the round.
	InputEnd func(input int)
	// Keeps is asked about inputs from outside the loop. If it says yes, the input and its
	// end come only in the first round, and the operator holds on to them until Leave.
	Keeps func(input int) bool
	// Alarm follows Context.Alarm, between batches, for as long as the round has input to come.
	Alarm func()
}
