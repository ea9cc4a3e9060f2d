package engine

import (
	"github.com/renoir-go/renoir/engine/internal/build"
	"github.com/renoir-go/renoir/engine/internal/job"
)

// A Call runs a function without effects compiled, as a job of one element. Engine.NewCall makes one.
type Call = job.Call

// A CallPanic is the error of a Call whose function has panicked.
type CallPanic = job.CallPanic

// ErrNotYet says that a Call's values would take longer to send than its budget allows.
var ErrNotYet = job.ErrNotYet

// BuildAfter is how long interpreted work must last for a build to start.
const BuildAfter = build.StartAfter
