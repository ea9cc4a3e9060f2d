package interp

import (
	"os"
	"runtime/debug"
	"sync"
	"time"
)

// ballast is never touched, so it takes no memory itself.
var ballast []byte

// Adding the ballast starts a collection, which would delay the first cell. So for startTime a higher GOGC stands in.
const (
	startTime    = 100 * time.Millisecond
	startPercent = 400
)

// easeCollector keeps the collector from running all the time: interpreted code makes much garbage on a
// small heap. A higher GOGC for good would do so too, but would also multiply a large heap.
var easeCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(startPercent)
	time.AfterFunc(startTime, func() {
		current := debug.SetGCPercent(usual)
		if current != startPercent { // a cell has set its own
			debug.SetGCPercent(current)
		}
		ballast = make([]byte, 32<<20)
		_ = ballast
	})
})
