// Package crash says why a child process has ended, from its status and from Go's crash report.
package crash

import (
	"bytes"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/renoir-go/renoir/internal/lazy"
)

// reportLimit bounds what is kept of a report. Its start names the cause and the goroutine at fault.
const reportLimit = 32 << 10

var (
	reportStart = lazy.Regexp(
		`^(fatal error: |fatal: |panic: |runtime: |runtime/cgo: |unexpected fault|SIG[A-Z]+: |Exception 0x)`)
	reasonLine = lazy.Regexp(`(?m)^(?:fatal error: (?:runtime: )?(.+)|(panic: .+)|(SIG[A-Z]+: .+))$`)
)

const stackStart = "\ngoroutine "

// A Filter is a Go process's standard error. It keeps the crash report, which lists our own goroutines, from the user.
// A closure may print a line that looks like the start of one, so such text is held back until the Filter can tell.
type Filter struct {
	// Others receives all else, in whole lines.
	Others io.Writer

	line []byte
	held []byte // from the line that may start a report
}

func (f *Filter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		f.line = append(f.line, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(f.line) > reportLimit {
			f.endLine()
		}
	}
	return len(p), nil
}

func (f *Filter) endLine() {
	if len(f.held) > reportLimit && !f.hasStack() {
		f.release()
	}
	switch {
	case len(f.held) > reportLimit, len(f.line) == 0:
	case len(f.held) > 0 || reportStart().Match(f.line):
		f.held = append(f.held, f.line...)
	default:
		_, _ = f.Others.Write(f.line)
	}
	f.line = f.line[:0]
}

func (f *Filter) hasStack() bool { return bytes.Contains(f.held, []byte(stackStart)) }

// release passes on what has turned out not to be a report.
func (f *Filter) release() {
	if len(f.held) > 0 {
		_, _ = f.Others.Write(f.held)
	}
	f.held = nil
}

// Finish is called once the process has been waited for.
func (f *Filter) Finish(state *os.ProcessState) Exit {
	f.endLine()
	exit := Exit{Status: state.ExitCode()}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		exit.Signal = status.Signal()
	}
	// No stack follows a job process's own fatal error (status 1), nor Go's under GOTRACEBACK=none (status 2).
	if !f.hasStack() && exit.Status != 1 && exit.Status != 2 {
		f.release()
	}
	exit.Report = string(f.held)
	exit.Reason = reason(exit.Report)
	return exit
}

// reason takes the last line before the stacks that gives one, since those before it may be a closure's.
func reason(report string) string {
	head, _, _ := strings.Cut(report, stackStart)
	found, _, _ := strings.Cut(head, "\n")
	for _, match := range reasonLine().FindAllStringSubmatch(head, -1) {
		found = match[1] + match[2] + match[3]
	}
	return strings.TrimSpace(found)
}
