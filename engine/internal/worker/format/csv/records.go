package csv

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

const (
	ifNoQuotes    = "; if quotes are ordinary text in this file, pass renoir.NoQuotes"
	ifBackslashes = `; if \" stands for a quote, pass renoir.BackslashEscapes`
)

var (
	errUnclosed   = errors.New("a quote opens here and is never closed" + ifNoQuotes)
	errLongRecord = fmt.Errorf("the record is longer than the limit of %d MiB; is a quote not closed?",
		files.MaxRecord>>20)
	// ErrWideRecord is a fault that no option mends.
	ErrWideRecord = fmt.Errorf("the row has more than the limit of %d cells", maxCells)
)

// Records reads the records that begin in a share.
//
// A share starts at a line, but that line may lie inside a quoted cell, and
// nothing after it can tell. So the reader looks back. From some line before the
// share it follows both possibilities, inside quotes and outside, up to the
// share; nearly any quoted cell on the way makes them agree, and the answer is
// then certain. Failing that it looks further back: a stretch with no quote
// that is longer than any record lies outside quotes, and so does the start of
// the file. It never guesses, and needs no word from other replicas.
type Records struct {
	*Splitter
	reader *textfile.Reader
	block  []byte
	used   int    // bytes of block
	beyond []byte // the rest of a block that lies past the share

	onBlock func(block []byte) // if not nil, sees each new block

	record   []byte
	joined   []byte // holds a record that spans blocks
	joinedAt textfile.Place
	isJoined bool
}

// NewRecords returns a reader that stands before the share's first record.
func NewRecords(share files.Share, separator string, o *files.Options) (*Records, error) {
	reader, err := textfile.NewReader(share)
	if err != nil {
		return nil, err
	}
	r := &Records{Splitter: newSplitter(separator, o), reader: reader}
	inside, err := r.startsInside(share)
	for inside && err == nil {
		var closed bool
		r.block, err = reader.Next()
		r.used, closed = r.restOfRecord(r.block)
		inside = !closed
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return r, err
}

func (s *Splitter) startsInside(share files.Share) (bool, error) {
	if !s.quotes || !share.Splittable() || share.From <= share.Start ||
		share.Table != nil && share.From < share.Table.Unquoted {
		return false, nil
	}
	for _, reach := range []int64{16 << 10, files.MaxRecord + 1<<20} {
		if share.From-reach <= share.Start {
			break
		}
		if inside, certain, err := s.lookBack(share, share.From-reach); certain || err != nil {
			return inside, err
		}
	}
	inside, _, err := s.lookBack(share, share.Start)
	return inside, err
}

// lookBack follows the text from an earlier offset up to the share, taking it
// to start outside quotes. The result is certain if the opposite start agrees.
func (s *Splitter) lookBack(share files.Share, from int64) (inside, certain bool, err error) {
	share.From, share.To = from, share.From
	reader, err := textfile.NewReader(share)
	opposite, quoteless := true, 0
	for err == nil {
		var block []byte
		block, err = reader.NextRaw()
		if bytes.IndexByte(block, '"') >= 0 {
			opposite = certain || s.insideAfter(block, opposite)
			inside, quoteless = s.insideAfter(block, inside), 0
			certain = certain || inside == opposite
			continue
		}
		quoteless += len(block)
		if quoteless > files.MaxRecord {
			inside, certain = false, true
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return inside, certain, err
}

// Next sets Cells to the next record, or returns io.EOF.
func (r *Records) Next() (err error) {
	isNew := r.used == len(r.block)
	if isNew {
		r.used = 0
		r.block, err = r.reader.Next()
		if err != nil {
			return err
		}
	}
	length, closed := r.Split(r.block[r.used:])
	r.record, r.isJoined = r.block[r.used:r.used+length], false
	r.used += length
	if !closed {
		err = r.join()
	}
	if r.onBlock != nil && (isNew || !closed) {
		r.onBlock(r.block)
	}
	if err == nil && len(r.Cells) > maxCells {
		return r.ErrorAt(0, "", ErrWideRecord)
	}
	return err
}

// rowFollows reports whether the file has a row after the share, whose records have all been read.
func (r *Records) rowFollows(quotesAll bool) (bool, error) {
	for block := r.beyond; ; {
		for len(block) > 0 {
			length, closed := r.Split(block)
			if !closed || !isBlank(r.Cells, quotesAll) {
				return true, nil
			}
			block = block[length:]
		}
		var err error
		block, _, err = r.reader.Overrun()
		if errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
}

// join completes a record that is still inside quotes where its block ends.
func (r *Records) join() error {
	r.joinedAt, r.isJoined = r.placeOfRecord(), true
	r.joined = append(r.joined[:0], r.record...)
	for closed := false; !closed; {
		block, inShare, err := r.reader.Overrun()
		if errors.Is(err, io.EOF) {
			return r.abandon(errUnclosed)
		} else if err != nil {
			return err
		}
		r.used, closed = r.restOfRecord(block)
		r.joined = append(r.joined, block[:r.used]...)
		r.block = block
		if !inShare {
			r.block, r.beyond = block[:r.used], block[r.used:]
		}
		if len(r.joined) > files.MaxRecord {
			return r.abandon(errLongRecord)
		}
	}
	r.record = r.joined
	r.Split(r.record)
	return nil
}

func (r *Records) abandon(err error) error {
	r.record = r.joined
	r.Split(r.record)
	last := len(r.Cells) - 1
	if firstLine, _ := textfile.CutLine(r.record[r.Cells[last].Offset:]); r.mayHaveBackslashes(firstLine) {
		err = fmt.Errorf("%w%s", err, ifBackslashes)
	}
	return r.ErrorAt(last, fmt.Sprintf("column %d", last+1), err)
}

func (s *Splitter) mayHaveBackslashes(text []byte) bool {
	return !s.backslashes && bytes.Contains(text, []byte(`\"`))
}

func (r *Records) placeOfRecord() textfile.Place {
	if r.isJoined {
		return r.joinedAt
	}
	return r.reader.Place(r.block[:r.used-len(r.record)])
}

// Raw returns the latest record as it was written, with its line end.
func (r *Records) Raw() []byte { return r.record }

// ErrorAt returns err with the file and the line of a cell of the latest record.
func (r *Records) ErrorAt(cell int, where string, err error) error {
	place := r.placeOfRecord()
	place.LinesOn += textfile.CountLines(r.record[:r.Cells[cell].Offset])
	return r.reader.ErrorAt(place, where, err)
}
