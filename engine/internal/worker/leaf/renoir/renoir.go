// Package renoir holds the names that closures may take with them into a job
// process. It has the name of the package that cells import, which aliases
// them, so that %T prints the same in every mode.
package renoir

import (
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// A Replica is one of the parallel instances of a block.
type Replica struct {
	// Index runs from 0 to Count-1.
	Index, Count int
	// Host names the machine or peer that the replica belongs to.
	Host string

	_ struct{}
}

// A Span is the time that a window covers: from Start, up to but not including End, in UTC.
type Span struct {
	Start, End time.Time

	_ struct{}
}

// A WindowOp says what an element does to its transaction window.
type WindowOp int

// What an element can do to its window, after joining it.
const (
	WindowContinue WindowOp = iota
	WindowCommit
	WindowDiscard
)

// GroupByHash returns the hash by which keyed elements are sent to replicas.
func GroupByHash(key any) uint64 { return codec.Hash(key) }
