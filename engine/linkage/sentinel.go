package linkage

import "github.com/renoir-go/renoir/engine/internal/codec"

// AddSentinel tells the engine of a library's error variable, such as csv.ErrQuote,
// so that a job's copy of it is == to it when it reaches the session.
func AddSentinel(err error) { codec.AddSentinel(err) }
