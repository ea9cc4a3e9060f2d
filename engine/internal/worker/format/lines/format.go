// Package lines reads a text file as a string for each line.
package lines

import (
	"reflect"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

func init() { connector.Register(Format{}) }

// Format is a files.Format.
type Format struct{}

func (Format) String() string                      { return "Lines" }
func (Format) IsText() bool                        { return true }
func (Format) Check(reflect.Type) error            { return nil }
func (Format) Fields(reflect.Type) []rowtype.Field { return nil }
func (Format) Examine(*files.Survey) error         { return nil }

func (Format) Open(_ *files.Input, share files.Share, _ reflect.Type, _ *files.BadRows) (files.Rows, error) {
	r, err := textfile.NewReader(share)
	return &lineRows{reader: r}, err
}
