// Package flow runs one host's part of a job: replicas, the exchanges between
// them, and the rounds of loops.
//
// # Exchanges
//
// Each replica of a block is one goroutine with one inbox. A sender holds a few
// credits for each receiver and spends one per batch; the receiver gives it
// back when it has dealt with the batch. The same holds between hosts, so
// whoever reads a connection never has to wait for a replica.
//
// A replica that is not itself waiting for credit deals with every batch in the
// end. If its operator cannot take one yet (the probe side of a join, a later
// sender of an ordered gather), the batch moves to a buffer that has no bound.
// Within a round, blocks form a graph without cycles, so the last replica in any
// chain of waiting senders is making room, and no job can deadlock. To keep those
// buffers small, a sender that is far ahead is made to wait for as long as the
// wanted input keeps coming. That delay is the only timer that affects the
// flow, and it affects only speed.
//
// # Rounds
//
// A sender closes each round with an end marker to each of its receivers; a
// block outside loops has one round. A replica's round is over when it has had
// every sender's marker, and then it sends its own.
//
// Every block in a loop leads to the loop's leader. So when the leader's round is
// over, all closures of that round have returned, on all hosts. Only then does
// the leader change the state and publish its decision: one more round, or the
// end. Each host applies it to its own copy of the state before it lets its
// replicas see it, and a replica takes nothing from its inbox between the end of
// a round and the decision. Hence no closure sees the state change, markers need
// no round numbers, and no replica falls more than one decision behind.
//
// A block inside several loops simply nests this: for each round of the outer
// loop it goes through the rounds of the inner one. The decision that ends a loop
// also resets its state, ready for the next time. Input from outside a loop
// arrives once, and the replica keeps it to play again in later rounds.
//
// Feedback is no exchange. A round's output waits in a buffer on its own host, from
// which the next round takes it, or the loop's items once the loop has ended.
// Sending it would need a cycle of credits, and a rule for telling rounds apart.
//
// # The end
//
// A job is done when its sinks have ended. Before that, a replica whose output
// nobody wants any more refuses its own input and leaves, which is how Limit
// stops a source. Replicas leave by runtime.Goexit, which closures cannot recover.
package flow
