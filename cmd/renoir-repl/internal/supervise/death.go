package supervise

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"syscall"
)

// A Death is an end that the session did not choose.
type Death struct {
	Cause  string // a phrase, such as "concurrent map writes"
	Advice string // a sentence, or empty
	Cell   *Cell  // the cell that was running, or nil
	Early  bool   // the session had not finished starting
	Late   bool   // it was already shutting down
	// IdleInARow counts the deaths just before this one since a cell last started.
	IdleInARow int
	// Exited says that library code called os.Exit, with ExitStatus.
	Exited     bool
	ExitStatus int
}

const memoryAdvice = "Keep large data in streams rather than slices, or write it to a file."

// adviceByCause is searched for a part of the cause.
var adviceByCause = []struct{ part, advice string }{
	{"concurrent map", "Go ends a program whose goroutines use a map while one writes it. Guard the map with a sync.Mutex."},
	{"out of memory", memoryAdvice},
	{"cannot allocate memory", memoryAdvice},
	{"stack overflow", "A function called itself without end, or a value that contains itself was printed."},
	{"unlock of unlocked", "Go ends a program that unlocks a mutex which is not locked."},
}

var causeLine = regexp.MustCompile(`(?m)^(?:fatal error: (.+)|(panic: .+)|(SIG[A-Z]+: .+))$`)

func diagnose(state *os.ProcessState, trace string, abandoned bool) *Death {
	sig, killed := killedBy(state)
	switch {
	case abandoned:
		return &Death{Cause: "it was ended because the cell did not stop"}
	case trace != "":
		return explainTrace(trace)
	case killed && sig == syscall.SIGKILL:
		return &Death{Cause: "its process was killed", Advice: "If nobody killed it, the system ran out of memory. " + memoryAdvice}
	case killed:
		return &Death{Cause: fmt.Sprintf("its process was ended by signal %d (%v)", sig, sig)}
	}
	return &Death{Cause: fmt.Sprintf("its process exited with status %d", state.ExitCode()), Exited: true, ExitStatus: state.ExitCode()}
}

func explainTrace(trace string) *Death {
	cause, _, _ := strings.Cut(trace, "\n")
	if m := causeLine.FindStringSubmatch(trace); m != nil {
		cause = m[1] + m[2] + m[3]
	}
	death := &Death{Cause: strings.TrimPrefix(cause, "runtime: "), Advice: "Set GOTRACEBACK=single to see Go's trace next time."}
	for _, a := range adviceByCause {
		if strings.Contains(cause, a.part) {
			death.Advice = a.advice
		}
	}
	return death
}

func killedBy(state *os.ProcessState) (syscall.Signal, bool) {
	status, ok := state.Sys().(syscall.WaitStatus)
	return status.Signal(), ok && status.Signaled()
}

var traceStart = regexp.MustCompile(`^(fatal error: |fatal: |panic: |runtime: |runtime/cgo: |unexpected fault|SIG[A-Z]+: |Exception 0x)`)

const traceLimit = 16 << 10

// A traceFilter passes on the lines that it is given until a Go trace starts,
// and from there keeps them.
type traceFilter struct {
	rest      io.Writer
	showTrace bool // pass on the trace too
	line      []byte
	trace     []byte
}

func (f *traceFilter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		f.line = append(f.line, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(f.line) > traceLimit {
			f.endLine()
		}
	}
	return len(p), nil
}

func (f *traceFilter) endLine() {
	inTrace := f.trace != nil || traceStart.Match(f.line)
	if inTrace && len(f.trace) < traceLimit {
		f.trace = append(f.trace, f.line...)
	}
	if len(f.line) > 0 && (!inTrace || f.showTrace) {
		_, _ = f.rest.Write(f.line)
	}
	f.line = f.line[:0]
}

func (f *traceFilter) finish() string {
	f.endLine()
	return string(f.trace)
}
