package csv

import (
	"bytes"
	"context"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

// spareLookingBack finds how far CSV files go without a quote. A replica that
// starts in such a stretch would otherwise read all that lies before its share,
// up to files.MaxRecord, which is slow for a peer that reads from the session.
// It only saves time, so it gives up on any fault.
func spareLookingBack(s *files.Survey) {
	budget := int64(4 * files.MaxRecord) // further on, looking back is small beside a share
	for i := range s.Files {
		if f := &s.Files[i]; f.Table != nil && f.Splittable() && budget > 0 {
			f.Table.Unquoted = firstQuote(s.Context, f, min(f.Size, budget))
			budget -= f.Table.Unquoted
		}
	}
}

// firstQuote returns an offset at or before the rows' first quote.
func firstQuote(ctx context.Context, f *files.File, limit int64) int64 {
	content, err := files.Disk{}.Open(f)
	if err != nil {
		return 0
	}
	defer content.Close()
	offset := f.Start
	reader, err := textfile.NewReader(files.Share{File: f, Content: content, To: limit, Context: ctx})
	for err == nil {
		var block []byte
		block, err = reader.NextRaw()
		if bytes.IndexByte(block, '"') >= 0 {
			break
		}
		offset += int64(len(block))
	}
	return offset
}
