package files

import (
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/renoir-go/renoir/internal/common/oserror"
)

// MaxRecord is the size of the longest line or CSV record that is read.
const MaxRecord = 64 << 20

// A RowError is a fault at a line of a file.
type RowError struct {
	File  string
	Line  int
	Place string // such as `column "price"`; empty if the whole row is at fault
	Err   error
}

func (e *RowError) Error() string {
	if e.Place == "" {
		return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
	}
	return fmt.Sprintf("%s:%d: %s: %v", e.File, e.Line, e.Place, e.Err)
}

func (e *RowError) Unwrap() error { return e.Err }

// BadRows decides what becomes of the rows that one replica cannot read.
type BadRows struct {
	Skip  bool
	Count int
	First error
}

// Report returns the error that describe builds, or nil if the row is to be
// skipped. Finding a line number is slow, so it is done only for the first.
func (b *BadRows) Report(describe func() error) error {
	if !b.Skip {
		return describe()
	}
	if b.Count++; b.Count == 1 {
		b.First = describe()
	}
	return nil
}

// Pause reports whether a reader should return after the row that it has just
// skipped, so that a file of nothing but bad rows can be interrupted.
func (b *BadRows) Pause() bool { return b.Count%1024 == 0 }

// Cannot words a failure of the file system with the user's name for the file.
func Cannot(verb, name string, err error) error {
	return fmt.Errorf("cannot %s %s: %w", verb, name, oserror.Cause(err))
}

// Quote quotes a file's text for a message, cutting it if it is long.
func Quote[T string | []byte](text T) string {
	const longest = 60
	if len(text) <= longest {
		return strconv.Quote(string(text))
	}
	end := longest
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return strconv.Quote(string(text[:end])) + "..."
}

// Count spells a number of things.
func Count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return strconv.Itoa(n) + " " + thing + "s"
}
