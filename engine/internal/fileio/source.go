// Package fileio is the session's half of the file sources and sinks. It finds a job's
// input files and looks at how they were saved, and it stores the parts that replicas encode.
package fileio

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"golang.org/x/text/unicode/norm"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/bucket"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// A Source is a connector.Source for the files that a request names.
type Source struct {
	files.Request
	RowType reflect.Type
	// Header, if not nil, learns the order of the columns from each job.
	Header *files.Header
	// OnPeers, if not nil, reports whether a job would use peers.
	OnPeers func() bool
}

// Check returns what is wrong with the source, without looking at any file. Its
// errors complete a sentence that starts with the source's name.
func (s Source) Check() error {
	if s.Pattern == "" {
		return errors.New("takes a path or a glob; this is empty")
	}
	return s.Format.Check(s.RowType)
}

// Describe implements connector.Source.
func (s Source) Describe() connector.Description {
	return connector.Description{Row: reflect.Zero(s.RowType).Interface()}
}

// Prepare implements connector.Source. Its Input is a files.Input.
func (s Source) Prepare(ctx context.Context) (connector.Reading, error) {
	found, notes, err := Find(ctx, s.Pattern)
	if err != nil {
		return connector.Reading{}, err
	}
	s.Pattern = bucket.Shown(s.Pattern)
	_, isColumnar := s.Format.(files.Columnar)
	for i := range found {
		found[i].ReadInOrder = !isColumnar
	}
	in := files.Input{Request: s.Request, Files: found}
	survey := &files.Survey{Input: &in, Context: ctx, Row: s.RowType, Normalize: norm.NFC.String, Notes: notes}
	survey.OnPeers = s.OnPeers != nil && s.OnPeers()
	if s.Format.IsText() {
		err = survey.Each(func(f files.Share) error { return detectStorage(f, s.Encoding) })
	}
	if err == nil {
		err = s.Format.Examine(survey)
	}
	if err == nil {
		err = survey.Finish()
	}
	if err != nil {
		return connector.Reading{}, err
	}
	if s.Header != nil {
		s.Header.Learn(&in)
	}
	const mostNotes = 3
	notes = survey.Notes
	if len(notes) > mostNotes+1 {
		notes = append(notes[:mostNotes], fmt.Sprintf("%s: %d more notes like these", s.Pattern, len(notes)-mostNotes))
	}
	const bytesPerRow = 20 // a low guess: a job that is taken for small is not compiled
	rows := in.Size()/bytesPerRow + 1
	return connector.Reading{Input: in, Rows: rows, Notes: notes, InSession: readsItself(s.RowType)}, nil
}
