package csv

import (
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

func init() { connector.Register(Format{}) }

// Format is a files.Writable.
type Format struct{}

func (Format) String() string { return "CSV" }
func (Format) IsText() bool   { return true }

func (Format) Check(row reflect.Type) error {
	if row.Kind() == reflect.Map && ShapeOf(row) != ByName {
		return fmt.Errorf("reads rows into a struct, a map[string]string or a []string, not a %s", gotype.Name(row))
	}
	return nil
}

func (Format) Fields(row reflect.Type) []rowtype.Field { return rowtype.Columns(row) }

// An examiner works out how each file is laid out, and how it spells numbers and dates.
type examiner struct {
	*files.Survey
	fields   []rowtype.Field             // nil for rows that are maps or lists
	evidence map[*files.Table][]evidence // by column
}

func (Format) Examine(s *files.Survey) error {
	p := &examiner{Survey: s, evidence: map[*files.Table][]evidence{}}
	if ShapeOf(s.Row) == ByField {
		p.fields = rowtype.Columns(s.Row)
	}
	if err := s.Each(p.examineTable); err != nil {
		return err
	}
	p.settleNotations()
	if s.OnPeers && !s.NoQuotes && s.Files[0].Remote == nil { // or the session would fetch it all just for that
		spareLookingBack(s)
	}
	return nil
}

func (Format) Open(in *files.Input, share files.Share, row reflect.Type, bad *files.BadRows) (files.Rows, error) {
	if share.Table == nil {
		return nil, io.EOF
	}
	return newRows(in, share, row, bad)
}

// CheckOutput asks for one part if the first row settles the columns.
func (Format) CheckOutput(_ files.Request, row reflect.Type) (inOnePart bool, err error) {
	inOnePart = ShapeOf(row) != ByField || slices.ContainsFunc(rowtype.Columns(row), isSpreadSlice)
	return inOnePart, rowtype.CheckColumns(row)
}

func (Format) Join(first *os.File, others []*os.File) error { return files.Concatenate(first, others) }
