package interp

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/redact"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/check"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// ErrInterrupted is the error of a cell whose context was cancelled.
var ErrInterrupted = engine.ErrInterrupted

// ErrFailedInBackground is among the errors of Close if a script has left a failure in the background unhandled.
var ErrFailedInBackground = errors.New("a background job or a goroutine has failed, and the script never waited for it")

// An ExitError says that a script called os.Exit or log.Fatal.
type ExitError struct {
	Code int
}

func (e *ExitError) Error() string { return fmt.Sprint("exit status ", e.Code) }

// mostErrors bounds the errors shown for a cell that does not compile.
const mostErrors = 10

func (s *Session) explain(err error) error {
	failure, panicked := errors.AsType[*vm.Panic](err)
	if errors.Is(err, ErrInterrupted) {
		return ErrInterrupted
	}
	if panicked && s.config.Script {
		if exit, ok := failure.Value.(*vm.Exit); ok {
			return &ExitError{Code: exit.Code}
		}
	}
	if list, ok := errors.AsType[check.Errors](err); ok {
		s.suggestNames(list)
	}
	return errors.New(describe(err, s.sources))
}

// describe gives each message its place, and the line that stands there if it is among sources.
func describe(err error, sources []*catalog.Source) string {
	if list, ok := errors.AsType[check.Errors](err); ok {
		var messages []string
		for _, e := range list[:min(len(list), mostErrors)] {
			messages = append(messages, placed(e, e.Message, sources))
		}
		if len(list) > mostErrors {
			messages = append(messages, fmt.Sprintf("and %d more errors", len(list)-mostErrors))
		}
		return strings.Join(messages, "\n")
	}
	failure, ok := errors.AsType[*vm.Panic](err)
	if !ok {
		return err.Error()
	}
	text := placed(failure, panicMessage(failure), sources)
	if failure.PackagePlace() != "" {
		text += "\nraised at " + failure.PackagePlace()
	}
	file, line, _ := failure.Where()
	for _, caller := range failure.Trace {
		if callerFile, callerLine, _ := caller.Where(); callerFile != file || callerLine != line {
			text += "\ncalled from " + caller.String()
			file, line = callerFile, callerLine
		}
	}
	return text
}

// panicMessage does not say "panic" of the errors with which the engine and the session end a cell.
func panicMessage(failure *vm.Panic) string {
	_, isError := failure.Value.(error)
	_, isFault := failure.Value.(runtime.Error)
	if failure.Raised || isFault || !isError {
		return "panic: " + failure.Error()
	}
	return failure.Error()
}

type place interface {
	Where() (file string, line, column int)
}

func placed(at place, message string, sources []*catalog.Source) string {
	file, line, column := at.Where()
	if file == "" {
		return message
	}
	text, found := sourceLine(sources, file, line)
	if column <= 0 {
		column = len(text) - len(strings.TrimLeft(text, " \t")) + 1
	}
	message = fmt.Sprintf("%s:%d:%d: %s", file, line, column, message)
	if !found || strings.TrimSpace(text) == "" {
		return message
	}
	return message + "\n" + excerpt(text, column)
}

func sourceLine(sources []*catalog.Source, file string, line int) (string, bool) {
	for _, source := range slices.Backward(sources) {
		if source.File != file || line < source.Line {
			continue
		}
		if lines := strings.Split(strings.TrimSuffix(source.Text, "\n"), "\n"); line-source.Line < len(lines) {
			return lines[line-source.Line], true
		}
	}
	return "", false
}

// excerpt shows the part of a line around a column, and a caret under it.
func excerpt(line string, column int) string {
	const reach = 60
	line = redact.Text(line)
	cut := min(column-1, len(line))
	before := strings.ReplaceAll(strings.TrimLeft(line[:cut], " \t"), "\t", " ")
	if excess := runewidth.StringWidth(before) - reach; excess > 1 {
		before = runewidth.TruncateLeft(before, excess, "…")
	}
	after := runewidth.Truncate(strings.TrimRight(line[cut:], " \t\r"), 2*reach-runewidth.StringWidth(before), "…")
	return "\t" + before + after + "\n\t" + strings.Repeat(" ", runewidth.StringWidth(before)) + "^"
}
