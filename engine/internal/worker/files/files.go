// Package files is the replicas' half of the file sources and sinks, for any format.
//
// Reading takes two steps. When a job starts, package fileio runs in the
// session: it expands the glob, works out how each file was saved, and has the
// format bind columns to fields. Its result, an Input, is plain data. Each
// replica, on any host, then opens that Input, and so all of them interpret the
// files alike however they are split.
package files

import (
	"errors"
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
	NoHeader    bool
	Separator   rune // 0 to detect it
	Decimal     scalar.Mark
	TimeLayout  string
	Encoding    string // empty for UTF-8, or what a byte-order mark says
	SkipBadRows bool
}

// An Input is a source's files as they were when the job started. It is a connector.Input.
type Input struct {
	Request
	Files []File
	// Unread lists the fields of the rows' struct that a Columnar format leaves zero.
	Unread []int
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
		versions["input file "+f.Name] = fmt.Sprint(f.Path, f.Size, f.Modified, f.Serial)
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

	Gzip    bool
	Decoder Decoder // nil for UTF-8
	// Start is where the rows begin, counted in bytes of the text once it is
	// decompressed and decoded.
	Start int64
	Table *Table // of a CSV file; nil if it has no rows
	// Skipped lists, in order, the groups of rows that a Columnar format passes over.
	Skipped []int
}

// Is reports whether info, on any host, describes this very file, unchanged.
func (f *File) Is(info os.FileInfo) bool {
	return f.Serial != 0 && Serial(info) == f.Serial && info.Size() == f.Size && info.ModTime().UnixNano() == f.Modified
}

// Open fails if another file has taken this one's place, which its size and layout would not fit.
// A file that has only grown is still the same.
func (f *File) Open() (*os.File, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	// Some file systems give one file a new serial number now and then.
	if info, err := file.Stat(); err == nil && f.Size > 0 && Serial(info) != f.Serial && info.ModTime().UnixNano() != f.Modified {
		file.Close()
		return nil, errors.New("it was replaced while the job ran")
	}
	return file, nil
}

// A Decoder turns text into UTF-8.
type Decoder interface {
	Decode(text io.Reader) io.Reader
}

// Splittable reports whether a reader can start in the middle of the file.
// Some system files have content although their size is 0.
func (f *File) Splittable() bool {
	return !f.Gzip && f.Decoder == nil && f.Size > 0 && (f.Table == nil || len(f.Table.Separator) <= 1)
}

// A Table says how a CSV file's rows are laid out.
type Table struct {
	Separator string // empty if the file has one column
	Columns   []Column
	// Required is how many cells a row must have. Columns past it have no name.
	Required int
	// Unquoted is an offset before which no row has a quote.
	Unquoted int64
}

// A Column is a column of a CSV file.
type Column struct {
	Name     string
	Fields   []int // those that it fills, as indexes into rowtype.Columns of the row type
	Notation scalar.Notation
}

// A Share is the rows of a file that begin in a range of its bytes.
type Share struct {
	*File
	Content  io.ReaderAt
	From, To int64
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

// Disk is the Access to this host's own files.
type Disk struct{}

// Open opens f.Path.
func (Disk) Open(f *File) (Content, error) {
	file, err := f.Open()
	if err != nil {
		return nil, Cannot("read", f.Name, err)
	}
	return file, nil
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
