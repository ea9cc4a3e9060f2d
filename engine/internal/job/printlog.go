package job

import (
	"bytes"
	"hash/maphash"
	"maps"
)

// A printLog counts the lines that a job's attempts print, so that each line
// appears as often as in a single run. Lines are known by their hashes.
type printLog struct {
	seed     maphash.Seed
	lines    map[uint64]lineCount
	overflow bool
}

type lineCount struct{ shown, inAttempt uint32 }

// mostLogged bounds a printLog to some tens of megabytes.
const mostLogged = 1 << 20

func newPrintLog() *printLog {
	return &printLog{seed: maphash.MakeSeed(), lines: map[uint64]lineCount{}}
}

// fresh returns those of the lines that no earlier attempt has shown.
func (p *printLog) fresh(lines []byte) (fresh []byte) {
	for line := range bytes.Lines(lines) {
		hash := maphash.Bytes(p.seed, line)
		count, known := p.lines[hash]
		count.inAttempt++
		if count.inAttempt > count.shown {
			count.shown, fresh = count.inAttempt, append(fresh, line...)
		}
		if known || len(p.lines) < mostLogged {
			p.lines[hash] = count
		} else {
			p.overflow = true
		}
	}
	return fresh
}

// startAgain reports whether the audience can tell the next attempt's prints from those that it has shown.
func (a *audience) startAgain() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	for hash, count := range a.printed.lines {
		a.printed.lines[hash] = lineCount{shown: count.shown}
	}
	return !a.printed.overflow
}

// resume follows startAgain if the next attempt starts in mid-loop. The log does not know which round printed a line.
// So it leaves out only the lines that were shown just once, and only until the loop has caught up.
func (a *audience) resume() {
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.printed.lines, func(_ uint64, count lineCount) bool { return count.shown > 1 })
	a.catchingUp = true
}

// caughtUp is called when a resumed loop has finished a round that is new.
func (p *printLog) caughtUp() {
	for hash, count := range p.lines {
		p.lines[hash] = lineCount{shown: count.inAttempt, inAttempt: count.inAttempt}
	}
}
