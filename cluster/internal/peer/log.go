package peer

import (
	"log"
	"sync"
	"time"
)

// A sparseLog prints each line at most once a minute, and few in all, so that
// a host that keeps trying cannot fill the disk.
type sparseLog struct {
	log   *log.Logger
	mu    sync.Mutex
	since time.Time
	seen  map[string]bool
}

func (l *sparseLog) print(line string) {
	const linesAMinute = 30
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.since) > time.Minute {
		l.since, l.seen = time.Now(), map[string]bool{}
	}
	if !l.seen[line] && len(l.seen) < linesAMinute {
		l.seen[line] = true
		l.log.Print(line)
	}
}
