// Package connector is the way into and out of a job. Every file format goes through it, and
// renoir.From and Stream.To take sources and sinks of your own.
//
// Each has two halves. A [Source] or a [Sink] lives in the session. When a job starts, it hands over
// an [Input] or an [Output], which every replica opens. If that half's type is registered, each host
// gets a copy and does its share of the work; otherwise all replicas use it in the session.
package connector

import (
	"context"
	"io"
	"reflect"
)

// A Source makes a stream's elements, which are called rows here.
type Source interface {
	Describe() Description
	// Prepare is called each time a job starts, and settles what that job will read.
	Prepare(ctx context.Context) (Reading, error)
}

// A Description is what can be said of a [Source] without reading anything.
type Description struct {
	// Row is a value of the rows' type, such as Event{}.
	Row any
	// Endless says that the rows may never end. They then have no order among replicas.
	Endless bool

	_ struct{}
}

// A Reading is what a [Source] has prepared for one job.
type Reading struct {
	Input Input
	// Rows estimates the number of rows, which helps to decide whether the job is compiled. It is 0 if not known.
	Rows int64
	// Version changes when the rows do, so that a loop's record is not taken for one of other rows.
	// It is empty if the source cannot tell.
	Version string
	// Notes are shown to the user, one on a line.
	Notes []string
	// InSession keeps the work in the session, although the Input is registered.
	InSession bool

	_ struct{}
}

// An Input shares rows among replicas. The stream's order is that of replica 0's rows, then replica 1's, and so on.
type Input interface {
	// Open returns one replica's share. It is called again if the job starts again,
	// and what it gave before is then dropped.
	Open(r Replica) (Reader, error)
}

// A Reader gives one replica its rows.
type Reader interface {
	// Read fills the start of rows, a slice of zero rows such as a []Event, and returns how many it has filled.
	// It returns io.EOF itself, perhaps with the last rows, when there are no more.
	// An error that wraps io.EOF fails the job.
	// Earlier rows wait while it reads, so an endless one should return after some milliseconds, even with none.
	Read(rows any) (int, error)
	// Close is called once, however the job ends.
	Close() error
}

// A Sink takes a stream's elements out of a job.
type Sink interface {
	// Plan returns how rows of a type would be written, or why they cannot be. It changes nothing outside the program.
	Plan(row reflect.Type) (Writing, error)
}

// A Writing is what a [Sink] has planned for one job.
type Writing struct {
	Output Output
	// Transaction makes the output all or nothing. Without one, the writers deliver the rows
	// themselves, and so a job is never run a second time, not even after it has lost a peer.
	Transaction Transaction
	// OneReplica gives all rows to a single writer, in the stream's order if it has one.
	OneReplica bool
	// InSession keeps the work in the session, although the Output is registered.
	InSession bool
	// Irreversible says that the Transaction cannot take back what its parts have been given.
	Irreversible bool

	_ struct{}
}

// An Output encodes rows on the replicas.
type Output interface {
	// Open returns one replica's writer. What that writes to part reaches the Transaction's part for the replica.
	Open(r Replica, part io.Writer) (Writer, error)
}

// A Writer takes one replica's rows.
type Writer interface {
	// Write takes a slice of rows, such as a []Event, which it must neither change nor keep.
	// If a row is at fault, it returns that row's index with the error, and otherwise the slice's length.
	Write(rows any) (int, error)
	// Flush follows the last rows, unless the job has failed.
	Flush() error
	// Close is called once, however the job ends.
	Close() error
}

// A Transaction gathers the replicas' parts in the session. Its methods may be called from several goroutines.
type Transaction interface {
	// Part begins a replica's part, in the place of any that an earlier attempt at the job has left.
	Part(replica int) (io.Writer, error)
	// Finish follows a job that has succeeded, and does all that may fail while nothing shows yet.
	Finish(ctx context.Context) error
	// Commit makes the output visible, once all of the job's sinks have finished.
	Commit() error
	// Abort takes Commit's place if anything has failed, whether or not a part has begun.
	Abort()
}

// A Replica is one of the parallel instances of a source or a sink. Its
// methods are for the goroutine that calls the [Reader] or the [Writer].
type Replica interface {
	// Index runs from 0 to Count-1.
	Index() int
	Count() int
	// Row returns the rows' type, as this host knows it.
	Row() reflect.Type
	// Context ends when the job does.
	Context() context.Context
	// Progress says how much of its share the replica has read, in any unit.
	Progress(done, total int64)
	// Skipped counts rows of the named input that were bad and left out, for a note that shows the first.
	Skipped(input string, rows int, first error)
}
