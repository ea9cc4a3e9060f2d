package vm

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"sync/atomic"
)

// printStandIns write to a job's output, and see the methods that were declared after a value was made.
var printStandIns = map[string]any{
	"fmt.Print":    func(v ...any) (int, error) { return fmt.Fprint(stdout(), forFmt(v)...) },
	"fmt.Printf":   func(format string, v ...any) (int, error) { return fmt.Fprintf(stdout(), format, forFmt(v)...) },
	"fmt.Println":  func(v ...any) (int, error) { return fmt.Fprintln(stdout(), forFmt(v)...) },
	"fmt.Fprint":   func(w io.Writer, v ...any) (int, error) { return fmt.Fprint(w, forFmt(v)...) },
	"fmt.Fprintf":  func(w io.Writer, f string, v ...any) (int, error) { return fmt.Fprintf(w, f, forFmt(v)...) },
	"fmt.Fprintln": func(w io.Writer, v ...any) (int, error) { return fmt.Fprintln(w, forFmt(v)...) },
	"fmt.Sprint":   func(v ...any) string { return fmt.Sprint(forFmt(v)...) },
	"fmt.Sprintf":  func(format string, v ...any) string { return fmt.Sprintf(format, forFmt(v)...) },
	"fmt.Sprintln": func(v ...any) string { return fmt.Sprintln(forFmt(v)...) },
	"fmt.Errorf":   func(format string, v ...any) error { return fmt.Errorf(format, forFmt(v)...) },
	"log.Print":    func(v ...any) { log.Print(forFmt(v)...) },
	"log.Printf":   func(format string, v ...any) { log.Printf(format, forFmt(v)...) },
	"log.Println":  func(v ...any) { log.Println(forFmt(v)...) },

	"encoding/json.Marshal": func(v any) ([]byte, error) { return json.Marshal(forJSON(v)) },
	"encoding/json.MarshalIndent": func(v any, prefix, indent string) ([]byte, error) {
		return json.MarshalIndent(forJSON(v), prefix, indent)
	},
	"(*encoding/json.Encoder).Encode": func(e *json.Encoder, v any) error { return e.Encode(forJSON(v)) },
}

// A printer is where fmt.Print writes on a job's replica.
//
// The engine's writer keeps lines whole, so it holds an unfinished one back. Nothing can
// intercept a write to os.Stdout, which would overtake that line. So from the moment
// that a replica's code reads os.Stdout, its fmt.Print writes there too, as in compiled Go.
type printer struct {
	lines  io.Writer
	direct atomic.Bool
}

func stdout() io.Writer {
	t := currentTask()
	switch {
	case t.muted.Load():
		return io.Discard
	case t.printer != nil && !t.printer.direct.Load():
		return t.printer.lines
	}
	return os.Stdout
}

// Mute drops what the calling goroutine's task prints with fmt.Print.
func Mute() { currentTask().muted.Store(true) }

// UseStdout is called before code reads the variable os.Stdout.
func UseStdout() {
	if p := currentTask().printer; p != nil && !p.direct.Swap(true) {
		if held, ok := p.lines.(interface{ Flush() }); ok {
			held.Flush()
		}
	}
}
