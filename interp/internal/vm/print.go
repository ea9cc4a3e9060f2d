package vm

import (
	"io"
	"os"
	"sync/atomic"
)

// A printer is where fmt.Print writes on a job's replica.
//
// The engine's writer keeps lines whole, so it holds an unfinished one back. Nothing can
// intercept a write to os.Stdout, which would overtake that line. So from the moment
// that a replica's code reads os.Stdout, its fmt.Print writes there too, as in compiled Go.
type printer struct {
	lines  io.Writer
	direct atomic.Bool
}

func stdout() io.Writer {
	if p := currentTask().printer; p != nil && !p.direct.Load() {
		return p.lines
	}
	return os.Stdout
}

// UseStdout is called before code reads the variable os.Stdout.
func UseStdout() {
	if p := currentTask().printer; p != nil && !p.direct.Swap(true) {
		if held, ok := p.lines.(interface{ Flush() }); ok {
			held.Flush()
		}
	}
}
