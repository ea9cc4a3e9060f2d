package csv

import (
	"fmt"
	"io"
	"os"
	"reflect"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
)

func init() { connector.Register(Format{}) }

// Format is a files.Writable.
type Format struct{}

func (Format) String() string { return "CSV" }
func (Format) IsText() bool   { return true }

func (Format) Check(row reflect.Type) error {
	if row.Kind() == reflect.Map && ShapeOf(row) != ByName {
		return fmt.Errorf("reads rows into a struct, a map[string]string or a []string, not a %s", rowtype.TypeName(row))
	}
	return nil
}

// An examiner works out how each file is laid out, and how it spells numbers and dates.
type examiner struct {
	*files.Survey
	evidence map[*files.Table][]evidence // by column
}

func (Format) Examine(s *files.Survey) error {
	p := &examiner{Survey: s, evidence: map[*files.Table][]evidence{}}
	if err := s.Each(p.examineTable); err != nil {
		return err
	}
	p.settleNotations()
	if s.OnPeers {
		spareLookingBack(s)
	}
	return nil
}

func (Format) Open(_ *files.Input, share files.Share, row reflect.Type, bad *files.BadRows) (files.Rows, error) {
	if share.Table == nil {
		return nil, io.EOF
	}
	return NewRows(share, row, bad)
}

// CheckOutput asks for one part if the first row settles the columns.
func (Format) CheckOutput(_ files.Request, row reflect.Type) (inOnePart bool, err error) {
	return ShapeOf(row) != ByField, rowtype.CheckColumns(row)
}

func (Format) Join(first *os.File, others []*os.File) error { return files.Concatenate(first, others) }
