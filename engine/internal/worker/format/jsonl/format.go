package jsonl

import (
	"io"
	"os"
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

func init() {
	connector.Register(Format{})
	connector.Register(Document{})
}

// Format is JSON Lines. It is a files.Writable.
type Format struct{}

func (Format) String() string                          { return "JSONLines" }
func (Format) IsText() bool                            { return true }
func (Format) Check(reflect.Type) error                { return nil }
func (Format) Fields(row reflect.Type) []rowtype.Field { return rowtype.Fields(row, "json") }
func (Format) Examine(s *files.Survey) error           { return examine(s, openLines) }

func (Format) Open(in *files.Input, share files.Share, row reflect.Type, bad *files.BadRows) (files.Rows, error) {
	return newRows(in, share, row, bad, openLines)
}

// Document is the files.Format of one array, or of values one after another.
type Document struct{}

func (Document) String() string                          { return "JSON" }
func (Document) IsText() bool                            { return true }
func (Document) Check(reflect.Type) error                { return nil }
func (Document) Fields(row reflect.Type) []rowtype.Field { return rowtype.Fields(row, "json") }

func (Document) Examine(s *files.Survey) error {
	for i := range s.Files {
		s.Files[i].Whole = true
	}
	return examine(s, openDocument)
}

func (Document) Open(in *files.Input, share files.Share, row reflect.Type, bad *files.BadRows) (files.Rows, error) {
	return newRows(in, share, row, bad, openDocument)
}

func (Format) CheckOutput(files.Request, reflect.Type) (inOnePart bool, err error) { return false, nil }

func (Format) NewEncoder(w io.Writer, out *files.Output, row reflect.Type, _ bool) (files.Encoder, error) {
	e := &lineEncoder{w: w, rowType: row, json: NewEncoder(out.TimeLayout)}
	if t := e.json.typeOf(row); t.kind == scalar.None && !t.own {
		e.fields = t.fields
	}
	return e, nil
}

func (Format) Join(first *os.File, others []*os.File) error { return files.Concatenate(first, others) }

type lineEncoder struct {
	w       io.Writer
	rowType reflect.Type
	fields  []outputField // of rows that are plain structs
	json    *Encoder
	line    []byte
}

func (e *lineEncoder) EndBatch() error { return nil }
func (e *lineEncoder) Flush() error    { return nil }

func (e *lineEncoder) Write(row unsafe.Pointer) (err error) {
	if e.fields != nil {
		e.line, err = e.json.appendStruct(e.line, row, e.fields)
	} else {
		e.line, err = e.json.Append(e.line, reflect.NewAt(e.rowType, row).Elem())
	}
	if err != nil {
		return err
	}
	return textfile.WriteLine(e.w, &e.line)
}
