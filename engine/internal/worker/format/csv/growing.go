package csv

import (
	"bytes"
	"context"
	"io"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// WholeRecords takes whole lines of a file that is still being written, and returns where the last record that they
// finish ends. Before the file has a table, it returns an end that is safe for any separator that may be detected.
func WholeRecords(lines []byte, table *files.Table, o *files.Options) int {
	separators := []string{",", ";", "\t", "|"}
	switch {
	case bytes.IndexByte(lines, '"') < 0:
		return len(lines)
	case table != nil:
		separators = []string{table.Separator}
	case o.Separator != 0:
		separators = []string{string(o.Separator)}
	}
	least := len(lines)
	for _, separator := range separators {
		splitter, end := newSplitter(separator, o), 0
		for end < len(lines) {
			length, closed := splitter.Split(lines[end:])
			if !closed {
				break
			}
			end += length
		}
		least = min(least, end)
	}
	return least
}

// EndsInQuotes reports whether a file that is to be appended to ends in a cell whose quotes are still open.
func EndsInQuotes(content io.ReaderAt, size int64, r files.Request) (bool, error) {
	file := &files.File{Name: r.Pattern, Size: size}
	end := files.Share{File: file, Content: content, From: size, To: size, Context: context.Background()}
	return newSplitter(string(writtenSeparator(r)), &r.Options).startsInside(end)
}
