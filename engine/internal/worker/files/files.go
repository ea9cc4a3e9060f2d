// Package files is the replicas' half of the file sources and sinks, for any format.
//
// Reading takes two steps. When a job starts, package fileio runs in the
// session: it expands the glob, works out how each file was saved, and has the
// format bind columns to fields. Its result, an Input, is plain data. Each
// replica, on any host, then opens that Input, and so all of them interpret the
// files alike however they are split.
package files

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

func init() {
	connector.Register(Input{})
	connector.Register(Output{})
}

// A Request is a call of a file source or a writer.
type Request struct {
	Format  Format
	Pattern string
	Options
}

// Options are the user's word on what would otherwise be detected.
type Options struct {
	Decimal     scalar.Mark
	TimeLayout  string
	Encoding    string   // empty for UTF-8, or what a byte-order mark says
	Missing     []string // further marks of a missing value
	SkipBadRows bool

	// These are for CSV alone.
	Separator                              rune // 0 to detect it
	Comment                                rune // 0 for none
	NoHeader, RowNames                     bool
	NoQuotes, BackslashEscapes, Whitespace bool
	ShortRows, KeepEmptyRows               bool
	Verbatim                               bool
}

// IsMarkedMissing reports whether text is one of the user's marks of a missing value.
func (o *Options) IsMarkedMissing(text []byte) bool {
	for _, mark := range o.Missing {
		if mark == string(text) {
			return true
		}
	}
	return false
}

// An Input is a source's files as they were when the job started. It is a connector.Input.
type Input struct {
	Request
	Files []File
	// Unread lists the fields of the rows' struct that a Columnar format leaves zero.
	Unread []int
	// Rivals lists JSON keys that look like a field's name, but that the files use for something else.
	Rivals []string
}

// Size returns the files' total size in bytes.
func (in *Input) Size() (size int64) {
	for _, f := range in.Files {
		size += f.Size
	}
	return size
}

// Versions returns a text for each file that changes when the file does, as plan.Node wants them.
func (in *Input) Versions() map[string]string {
	versions := map[string]string{}
	for _, f := range in.Files {
		versions["input file "+f.Name] = fmt.Sprint(f.Path, f.Size, f.Modified, f.Serial, f.Sample)
	}
	return versions
}

// A File is one file of an Input.
type File struct {
	Name     string // as the user's pattern matched it, for messages
	Path     string // absolute, on the session's host
	Size     int64
	Modified int64  // in Unix nanoseconds
	Serial   uint64 // tells it from a copy; 0 if not known
	Sample   uint32 // a checksum of some stretches of it
	// Remote is nil unless the file lies on a server. Then Path only tells it, in this version,
	// from the job's other files.
	Remote Remote
	// ReadInOrder says that fetching a remote file ahead pays.
	ReadInOrder bool

	Compression Compression // nil for none
	Decoder     Decoder     // nil for UTF-8
	// Whole says that its format cannot be read from the middle.
	Whole bool
	// Start is where the rows begin, counted in bytes of the text once it is
	// decompressed and decoded.
	Start int64
	Table *Table // of a CSV file; nil if it has no rows
	// Skipped lists, in order, the groups of rows that a Columnar format passes over.
	Skipped []int

	// Partition has what folders such as year=2021 say of all its rows.
	Partition []Constant
	// Constants are the fields, or the entries of rows that are maps, that its path fills.
	Constants []Constant
}

// A Compression is a way to pack a text file. Its type is registered, so only the jobs that need it link it.
type Compression interface {
	// String returns its name, such as "gzip".
	String() string
	// Decompress returns the contents. They end in io.ErrUnexpectedEOF if the file is truncated.
	Decompress(packed *io.SectionReader) (io.Reader, error)
}

// A Decoder turns text into UTF-8.
type Decoder interface {
	Decode(text io.Reader) io.Reader
}

// Splittable reports whether a reader can start in the middle of the file.
// Some system files have content although their size is 0.
func (f *File) Splittable() bool {
	return f.Compression == nil && f.Decoder == nil && f.Size > 0 && !f.Whole
}

// A Table says how a CSV file's rows are laid out.
type Table struct {
	Separator string // empty if the file has one column
	Columns   []Column
	// Required is how many cells a row must have. Columns past it have no name.
	Required int
	// Unquoted is an offset before which no row has a quote.
	Unquoted int64
	// QuotesAll says that plain text is in quotes too, as WriteCSV never has it.
	QuotesAll bool
}

// A Column is a column of a CSV file.
type Column struct {
	Name     string // unlike any other column's
	Heading  string // as the header has it
	Fields   []int  // those that it fills, as indexes into rowtype.Columns of the row type
	Notation scalar.Notation
}

// A Share is the rows of a file that begin in a range of its bytes.
type Share struct {
	*File
	Content  io.ReaderAt
	From, To int64
	// Context stops a reader that finds nothing to return, as in gigabytes of blank lines.
	Context context.Context
}

// Access opens the files of an Input. A host that lacks one reads it from the session.
type Access interface {
	Open(f *File) (Content, error)
}

// Content is an open file.
type Content interface {
	io.ReaderAt
	io.Closer
}

// ExpandHome replaces a leading ~/ with the user's home folder.
func ExpandHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return home + string(os.PathSeparator) + rest
		}
	}
	return path
}
