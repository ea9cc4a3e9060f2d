// Package fmt stands in for the standard one in a job's program. Its Print
// functions keep each goroutine's lines whole, as the session's do.
package fmt

import (
	"fmt"
	"io"

	"github.com/renoir-go/renoir/engine/internal/worker/host"
)

func Print(a ...any) (int, error)                 { return fmt.Fprint(&host.Stdout, a...) }
func Printf(format string, a ...any) (int, error) { return fmt.Fprintf(&host.Stdout, format, a...) }
func Println(a ...any) (int, error)               { return fmt.Fprintln(&host.Stdout, a...) }

// The rest is the standard package's own.

type (
	Formatter  = fmt.Formatter
	GoStringer = fmt.GoStringer
	ScanState  = fmt.ScanState
	Scanner    = fmt.Scanner
	State      = fmt.State
	Stringer   = fmt.Stringer
)

func Append(b []byte, a ...any) []byte                 { return fmt.Append(b, a...) }
func Appendf(b []byte, format string, a ...any) []byte { return fmt.Appendf(b, format, a...) }
func Appendln(b []byte, a ...any) []byte               { return fmt.Appendln(b, a...) }
func Errorf(format string, a ...any) error             { return fmt.Errorf(format, a...) }
func FormatString(state State, verb rune) string       { return fmt.FormatString(state, verb) }

func Fprint(w io.Writer, a ...any) (int, error)                 { return fmt.Fprint(w, a...) }
func Fprintf(w io.Writer, format string, a ...any) (int, error) { return fmt.Fprintf(w, format, a...) }
func Fprintln(w io.Writer, a ...any) (int, error)               { return fmt.Fprintln(w, a...) }

func Fscan(r io.Reader, a ...any) (int, error)                 { return fmt.Fscan(r, a...) }
func Fscanf(r io.Reader, format string, a ...any) (int, error) { return fmt.Fscanf(r, format, a...) }
func Fscanln(r io.Reader, a ...any) (int, error)               { return fmt.Fscanln(r, a...) }

func Scan(a ...any) (int, error)                 { return fmt.Scan(a...) }
func Scanf(format string, a ...any) (int, error) { return fmt.Scanf(format, a...) }
func Scanln(a ...any) (int, error)               { return fmt.Scanln(a...) }

func Sprint(a ...any) string                 { return fmt.Sprint(a...) }
func Sprintf(format string, a ...any) string { return fmt.Sprintf(format, a...) }
func Sprintln(a ...any) string               { return fmt.Sprintln(a...) }

func Sscan(text string, a ...any) (int, error)          { return fmt.Sscan(text, a...) }
func Sscanf(text, format string, a ...any) (int, error) { return fmt.Sscanf(text, format, a...) }
func Sscanln(text string, a ...any) (int, error)        { return fmt.Sscanln(text, a...) }
