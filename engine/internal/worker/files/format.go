package files

import (
	"io"
	"os"
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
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
	// Fields lists the fields that columns fill, in rows that are structs.
	Fields(row reflect.Type) []rowtype.Field
	// Examine runs in the session when a job starts. It refuses files that do not fit
	// the rows' type, and adds to the Input all that the replicas must agree on.
	Examine(s *Survey) error
	// Open returns the rows of one share, or io.EOF if it has none.
	Open(in *Input, share Share, row reflect.Type, bad *BadRows) (Rows, error)
}

// BatchBytes is how much of a file makes Rows return early, so that a batch of long rows stays small.
const BatchBytes = 4 << 20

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
