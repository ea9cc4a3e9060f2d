// Package avro reads and writes users' rows as Avro container files. The library deals with
// containers, schemas and decoding; fields are bound here, by the same rules as in other formats.
package avro

import (
	"os"
	"reflect"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
)

func init() { connector.Register(Format{}) }

// Format is a files.Writable.
type Format struct{}

func (Format) String() string           { return "Avro" }
func (Format) IsText() bool             { return false }
func (Format) Check(reflect.Type) error { return nil }

func (Format) Fields(row reflect.Type) []rowtype.Field { return rowtype.Fields(row, "avro") }

func (Format) Examine(s *files.Survey) error {
	return s.Each(func(f files.Share) error {
		r, err := newRows(s.Input, f, s.Row, nil, func(field rowtype.Field, noColumn error) error {
			return s.Lacks(f.File, field, noColumn)
		})
		if err == nil {
			r.Close()
		}
		return err
	})
}

func (Format) Open(in *files.Input, share files.Share, row reflect.Type, bad *files.BadRows) (files.Rows, error) {
	return newRows(in, share, row, bad, func(rowtype.Field, error) error { return nil })
}

func (Format) Join(first *os.File, others []*os.File) error { return files.Concatenate(first, others) }
