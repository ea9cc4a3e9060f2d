package textfile

import (
	"errors"
	"fmt"
	"io"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// ErrNotText completes a sentence about a string that a writer refuses.
var ErrNotText = errors.New("is not valid UTF-8, so it would not read back as it is; use a []byte, " +
	"or strings.ToValidUTF8")

// WriteLine ends, writes and empties a line.
func WriteLine(w io.Writer, line *[]byte) error {
	if len(*line) >= files.MaxRecord {
		return fmt.Errorf("a row is longer than the limit of %d MiB, so it could not be read back", files.MaxRecord>>20)
	}
	*line = append(*line, '\n')
	_, err := w.Write(*line)
	*line = (*line)[:0]
	return err
}
