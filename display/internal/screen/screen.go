// Package screen holds the process's Output and paces what is drawn live on it.
package screen

import (
	"os"
	"sync/atomic"

	"github.com/renoir-go/renoir/display/view"
)

var current atomic.Pointer[view.Output]

// Set directs everything that is shown to out. Nil restores the standard streams.
func Set(out view.Output) {
	if out == nil {
		current.Store(nil)
		return
	}
	current.Store(&out)
}

// Output returns the Output in force.
func Output() view.Output {
	if out := current.Load(); out != nil {
		return *out
	}
	return view.Writers(os.Stdout, os.Stderr)
}
