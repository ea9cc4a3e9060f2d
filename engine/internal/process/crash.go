package process

import (
	"bytes"
	"io"
	"slices"
	"strings"
)

// A crashFilter keeps a crash's report, which lists the engine's goroutines, from the user.
// A closure may print a line that looks like the start of one, so it holds such text back until it can tell.
type crashFilter struct {
	others io.Writer
	reason string
	trace  strings.Builder // not empty from the line that may start a report
}

var (
	crashStarts  = []string{"fatal error: ", "panic: ", "runtime: ", "SIGQUIT: ", "SIGSEGV: ", "SIGABRT: "}
	crashReasons = crashStarts[:2]
)

func (f *crashFilter) add(lines []byte) {
	const longestTrace = 16 << 10
	for line := range bytes.Lines(lines) {
		if f.trace.Len() > longestTrace && f.confirmed() {
			return
		} else if f.trace.Len() > longestTrace {
			f.release()
		}
		text := string(line)
		if f.trace.Len() == 0 && !slices.ContainsFunc(crashStarts, func(start string) bool { return strings.HasPrefix(text, start) }) {
			_, _ = f.others.Write(line)
			continue
		}
		for _, prefix := range crashReasons {
			if reason, ok := strings.CutPrefix(text, prefix); ok && !f.confirmed() {
				f.reason = strings.TrimSpace(reason)
			}
		}
		f.trace.WriteString(text)
	}
}

// confirmed reports whether a goroutine's stack has followed.
func (f *crashFilter) confirmed() bool { return strings.Contains(f.trace.String(), "\ngoroutine ") }

// release passes on what has turned out not to be a report.
func (f *crashFilter) release() {
	_, _ = io.WriteString(f.others, f.trace.String())
	f.trace.Reset()
	f.reason = ""
}
