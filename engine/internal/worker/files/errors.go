package files

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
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

// A Refusal completes a sentence about a compressed file that is not damaged, but cannot be read.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// MaxWindow is the most memory that a compressed file may ask of its reader.
const MaxWindow = 256 << 20

// ErrLargeWindow refuses a file that asks for more.
const ErrLargeWindow = Refusal("takes more than the limit of 256 MiB of memory to decompress; unpack it first")

// BadRows decides what becomes of the rows that one replica cannot read.
type BadRows struct {
	Skip  bool
	Count int
	First error
	// Doubts count the rows that are not bad, but that the user should hear of.
	Doubts []Doubt
}

// A Doubt is a note with a count, which is summed over the replicas.
type Doubt struct {
	Format  string // with one %d
	Count   int
	Example string // ends the note
}

func (d Doubt) String() string { return fmt.Sprintf(d.Format, d.Count) + d.Example }

// Doubt adds to the count of a note, in which # stands for that count. It calls example only for the first.
func (b *BadRows) Doubt(input, note string, count int, example func() string) {
	format := strings.ReplaceAll(input, "%", "%%") + ": " + strings.Replace(note, "#", "%d", 1)
	i := slices.IndexFunc(b.Doubts, func(d Doubt) bool { return d.Format == format })
	if i < 0 {
		i, b.Doubts = len(b.Doubts), append(b.Doubts, Doubt{Format: format, Example: example()})
	}
	b.Doubts[i].Count += count
}

// Report returns the error that describe builds, or nil if the row is to be
// skipped. Finding a line number is slow, so it is done only for the first.
func (b *BadRows) Report(describe func() error) error {
	if !b.Skip {
		return describe()
	}
	b.Count++
	if b.Count == 1 {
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
