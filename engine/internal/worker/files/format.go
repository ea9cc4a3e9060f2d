package files

import (
	"context"
	"fmt"
	"io"
	"os"
	"reflect"
	"unsafe"
)

// A Format is a kind of file. Each has a folder under worker/format, and
// passes its zero value to connector.Register, so that a job can link it.
type Format interface {
	// String returns the name of the format's source, such as "CSV".
	String() string
	// IsText reports whether the files are text, which may be compressed and have any encoding.
	IsText() bool
	// Check returns why no file could be read into rows of a type, as the rest of a sentence after the source's name.
	Check(row reflect.Type) error
	// Examine runs in the session when a job starts. It refuses files that do not fit
	// the rows' type, and adds to the Input all that the replicas must agree on.
	Examine(s *Survey) error
	// Open returns the rows of one share, or io.EOF if it has none.
	Open(in *Input, share Share, row reflect.Type, bad *BadRows) (Rows, error)
}

// Rows reads the rows of one Share. If it is an io.Closer, it gets closed.
type Rows interface {
	// Read fills up to n adjacent zero values at rows. It returns io.EOF,
	// perhaps with some rows, when there are no more.
	Read(rows unsafe.Pointer, n int) (int, error)
}

// A Writable is a format that can be written too. Each replica encodes a part, and the session joins the parts.
type Writable interface {
	Format
	// CheckOutput is Check for writing. If inOnePart is set, such rows cannot be encoded in parts and joined.
	CheckOutput(request Request, row reflect.Type) (inOnePart bool, err error)
	// NewEncoder starts a part. If first is not set, it will follow another in the same file.
	NewEncoder(w io.Writer, out *Output, row reflect.Type, first bool) (Encoder, error)
	// Join adds the other parts to the first. All are open at their starts.
	Join(first *os.File, others []*os.File) error
}

// A Reconciler is a Writable whose encoders make choices that all parts must then share.
type Reconciler interface {
	// Reconcile comes before any Join, and may change the parts.
	Reconcile(parts []*os.File) error
}

// An Encoder writes the rows of one part.
type Encoder interface {
	Write(row unsafe.Pointer) error
	EndBatch() error
	// Flush completes the part.
	Flush() error
}

// Concatenate is the Join of a format that has no footer.
func Concatenate(first *os.File, others []*os.File) error {
	_, err := first.Seek(0, io.SeekEnd)
	for _, part := range others {
		if err == nil {
			_, err = io.Copy(first, part)
		}
	}
	return err
}

// A Survey is the session's look at an Input, before a job reads it.
type Survey struct {
	*Input
	Context context.Context
	Row     reflect.Type
	// OnPeers says that replicas may have to fetch the files' bytes from the session.
	OnPeers bool
	// Normalize gives one spelling to names that Unicode holds equal. It needs a module, which formats are thus spared.
	Normalize func(string) string
	// Notes tell the user what was left out, such as the lines above a header.
	Notes []string
}

// Note adds to the Notes.
func (s *Survey) Note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// Each calls examine with each whole file in turn, up to the first error.
func (s *Survey) Each(examine func(Share) error) error {
	for i := range s.Files {
		if err := s.Context.Err(); err != nil {
			return err
		}
		f := &s.Files[i]
		content, err := Disk{}.Open(f)
		if err != nil {
			return err
		}
		err = examine(Share{File: f, Content: content, To: f.Size})
		content.Close()
		if err != nil {
			return err
		}
	}
	return nil
}
