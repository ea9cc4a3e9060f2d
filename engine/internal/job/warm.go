package job

import (
	"context"
	"time"
)

// warmAfter keeps the compiler out of the way of a session's start, and of short scripts.
const warmAfter = 500 * time.Millisecond

// startWarming prepares for the first build in the background, until a job needs a program.
// Either its own build then does the same work, or it has been built before and should have the cores.
func (r *Runner) startWarming() {
	ctx, stop := context.WithCancel(r.ctx)
	r.stopWarming = stop
	if r.code == nil || r.programs.Packed != nil {
		return
	}
	r.work.Go(func() {
		select {
		case <-ctx.Done():
		case <-time.After(warmAfter):
			if r.Mode() != Interpret {
				_ = r.builder.Warm(ctx) // a job that needs a build will meet the same error
			}
		}
	})
}
