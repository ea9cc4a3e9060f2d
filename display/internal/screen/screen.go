// Package screen holds the process's Output and paces what is drawn live on it.
package screen

import (
	"os"
	"sync/atomic"

	"github.com/renoir-go/renoir/internal/view"
)

// A screen is an Output with its turns to draw.
type screen struct {
	out   view.Output // nil for the standard streams
	turns schedule
}

var current atomic.Pointer[screen]

func init() { Set(nil) }

// Set directs everything that is shown to out. Nil restores the standard streams.
func Set(out view.Output) { current.Store(&screen{out: out}) }

// Output returns the Output in force.
func Output() view.Output { return current.Load().output() }

func (s *screen) output() view.Output {
	if s.out == nil {
		return view.Writers(os.Stdout, os.Stderr)
	}
	return s.out
}
