package engine

import (
	"github.com/renoir-go/renoir/engine/internal/job"
	"github.com/renoir-go/renoir/engine/internal/schedule"
)

// What a running job reports.
type (
	// An Observer hears what jobs have to say.
	Observer = job.Observer
	// A JobObserver follows one job from its start to its end.
	JobObserver = job.JobObserver
	// A BackgroundObserver follows one that goes on after its cell.
	BackgroundObserver = job.BackgroundObserver
	// Progress says how far a job's sources have got.
	Progress = job.Progress
	// A Round is one finished round of an outermost loop.
	Round = job.Round
)

// What a job has done.
type (
	// Stats describes a job that has ended.
	Stats = job.Stats
	// BlockStats describes one of its blocks.
	BlockStats = job.BlockStats
	// ReplicaStats describes one of a block's replicas.
	ReplicaStats = job.ReplicaStats
)

// What [GraphOf] returns.
type (
	// A Graph holds a job's blocks and the exchanges between them.
	Graph = schedule.Graph
	// A Block is a run of operators that one goroutine per replica executes.
	Block = schedule.Block
	// An Exchange carries elements from one block to another.
	Exchange = schedule.Exchange
)
