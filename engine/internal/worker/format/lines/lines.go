package lines

import (
	"bytes"
	"strings"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

// lineRows reads a share's lines as strings.
type lineRows struct {
	reader *textfile.Reader
	block  []byte
	// chunk holds the next lines. They are cut from it, so that a line costs no allocation.
	chunk string
	hasCR bool
}

// Read implements files.Rows.
func (l *lineRows) Read(rows unsafe.Pointer, n int) (int, error) {
	lines := unsafe.Slice((*string)(rows), n)
	size := 0
	for i := range lines {
		if l.chunk == "" {
			if size > files.BatchBytes {
				return i, nil
			}
			if err := l.nextChunk(); err != nil {
				return i, err
			}
			size += len(l.chunk)
		}
		if l.hasCR {
			line, rest := textfile.CutLine(unsafe.Slice(unsafe.StringData(l.chunk), len(l.chunk)))
			lines[i], l.chunk = l.chunk[:len(line)], l.chunk[len(l.chunk)-len(rest):]
		} else if end := strings.IndexByte(l.chunk, '\n'); end >= 0 {
			lines[i], l.chunk = l.chunk[:end], l.chunk[end+1:]
		} else {
			lines[i], l.chunk = l.chunk, ""
		}
	}
	return n, nil
}

func (l *lineRows) nextChunk() (err error) {
	if len(l.block) == 0 {
		l.block, err = l.reader.Next()
		if err != nil {
			return err
		}
		l.hasCR = bytes.IndexByte(l.block, '\r') >= 0
	}
	_, rest := textfile.CutLine(l.block[min(scalar.ChunkSize*7/8, len(l.block)):])
	l.chunk, l.block = string(l.block[:len(l.block)-len(rest)]), rest
	return nil
}
