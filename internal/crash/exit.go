package crash

import (
	"fmt"
	"strings"
	"syscall"
)

// An Exit is how a process ended.
type Exit struct {
	Status int            // -1 after a signal
	Signal syscall.Signal // 0 if none ended it
	// Report is the start of Go's crash report, and Reason its cause, such as
	// "concurrent map writes". Both are empty if the process did not crash.
	Report, Reason string
}

// String returns the rest of a sentence that starts with the process.
func (e Exit) String() string {
	switch {
	case e.Reason != "":
		return "crashed: " + e.Reason
	case e.Signal == syscall.SIGKILL:
		return "was killed, perhaps because memory ran out"
	case e.Signal != 0:
		return fmt.Sprintf("was killed (%v)", e.Signal)
	}
	return fmt.Sprintf("ended with status %d", e.Status)
}

const memoryAdvice = "Keep large data in streams rather than slices, or write it to a file."

var adviceByCause = []struct{ part, advice string }{
	{"concurrent map", "Go ends a program whose goroutines use a map while one writes it. Guard it with a sync.Mutex."},
	{"out of memory", memoryAdvice},
	{"memory ran out", memoryAdvice},
	{"cannot allocate memory", memoryAdvice},
	{"stack overflow", "A function called itself without end, or a value that contains itself was printed."},
	{"unlock of unlocked", "Go ends a program that unlocks a mutex which is not locked."},
}

// Advice returns a sentence on how to avoid a cause of death, or "" if it knows none.
func Advice(cause string) string {
	for _, a := range adviceByCause {
		if strings.Contains(cause, a.part) {
			return a.advice
		}
	}
	return ""
}
