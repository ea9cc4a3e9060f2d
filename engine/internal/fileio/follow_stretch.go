package fileio

import (
	"bytes"
	"context"
	"errors"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// A stretch is some whole records of a followed file. Its format reads it as a file of its own.
type stretch struct {
	input       files.Input
	text        []byte
	linesBefore int
}

func (s *stretch) open(replica files.Replica) (connector.Reader, error) {
	reader, err := s.input.Open(stretchReplica{replica, s})
	return stretchReader{reader, s}, err
}

// renumber gives an error the line that it has in the whole file.
func (s *stretch) renumber(err error) error {
	if inRow, ok := errors.AsType[*files.RowError](err); ok {
		moved := *inRow
		moved.Line += s.linesBefore
		return &moved
	}
	return err
}

type stretchReader struct {
	connector.Reader
	*stretch
}

func (r stretchReader) Read(rows any) (int, error) {
	n, err := r.Reader.Read(rows)
	return n, r.renumber(err)
}

type stretchReplica struct {
	files.Replica
	*stretch
}

func (r stretchReplica) Progress(int64, int64) {} // a followed file has no end to measure by

func (r stretchReplica) Open(*files.File) (files.Content, error) {
	return openText{bytes.NewReader(r.text)}, nil
}

func (r stretchReplica) Skipped(input string, rows int, first error) {
	r.Replica.Skipped(input, rows, r.renumber(first))
}

type openText struct{ *bytes.Reader }

func (openText) Close() error { return nil }

// inMemory is a files.Remote, which is how a survey reads what is on no disk.
type inMemory []byte

func (text inMemory) ReadAt(_ context.Context, p []byte, offset int64) (int, error) {
	return bytes.NewReader(text).ReadAt(p, offset)
}
