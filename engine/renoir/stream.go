// Package renoir describes and runs dataflow jobs.
package renoir

import "github.com/renoir-go/renoir/engine/internal/plan"

// A Stream is a lazy, immutable sequence of elements of one type.
type Stream plan.Stream

// A Keyed is a stream whose elements each have a key.
type Keyed plan.Stream
