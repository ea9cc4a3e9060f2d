package parquet

import (
	"errors"
	"reflect"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
)

func init() { connector.Register(Format{}) }

// Format is a files.Writable.
type Format struct{}

func (Format) String() string { return "Parquet" }
func (Format) IsText() bool   { return false }

func (Format) Check(row reflect.Type) error {
	if row.Kind() == reflect.Map {
		return errors.New("reads rows into a struct, not a map; %schema FILE prints one")
	}
	return nil
}

func (Format) Fields(row reflect.Type) []rowtype.Field { return rowtype.Fields(row, "parquet") }

func (Format) Examine(s *files.Survey) error {
	return s.Each(func(f files.Share) error {
		r, err := NewRows(s.Input, f, s.Row, nil)
		if err != nil {
			return err
		}
		for _, field := range r.lacking {
			if err := s.Lacks(f.File, field.Field, field.noColumn); err != nil {
				return err
			}
		}
		return nil
	})
}

func (Format) Open(in *files.Input, share files.Share, row reflect.Type, bad *files.BadRows) (files.Rows, error) {
	return NewRows(in, share, row, bad)
}

func (Format) CheckOutput(request files.Request, row reflect.Type) (inOnePart bool, err error) {
	if request.IsGzip() {
		return false, errors.New("cannot write " + request.Pattern +
			": Parquet compresses its columns itself, so leave out .gz")
	}
	return false, rowtype.CheckColumns(row)
}
