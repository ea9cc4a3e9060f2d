package driver

import (
	"context"
	"time"
)

// warmAfter keeps the compiler out of the way of a session's start, and of short scripts.
const warmAfter = 500 * time.Millisecond

// startWarming prepares for the first build in the background. The result
// stops that, and is called when a job's own build is about to do the same work.
func (d *Driver) startWarming() (stop func()) {
	ctx, stop := context.WithCancel(d.ctx)
	d.work.Go(func() {
		select {
		case <-ctx.Done():
		case <-time.After(warmAfter):
			if d.code != nil && d.Mode() != Interpret {
				_ = d.builder.Warm(ctx) // a job that needs a build will meet the same error
			}
		}
	})
	return stop
}
