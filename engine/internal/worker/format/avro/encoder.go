package avro

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"unsafe"

	library "github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

// schemaFor also returns the function that encodes rows by the schema.
func schemaFor(row reflect.Type) (*library.Schema, appendFunc, error) {
	description, appendRow, err := new(describer).describe(row, nil)
	if err != nil {
		return nil, nil, err
	}
	text, err := json.Marshal(description)
	if err != nil {
		return nil, nil, err
	}
	schema, err := library.Parse(string(text))
	return schema, appendRow, err
}

func (Format) CheckOutput(request files.Request, row reflect.Type) (inOnePart bool, err error) {
	_, _, err = schemaFor(row)
	if err == nil && request.IsGzip() {
		err = errors.New("Avro compresses its blocks itself, so leave out .gz") //nolint:staticcheck // a name
	}
	if err != nil {
		return false, fmt.Errorf("cannot write %s: %w", request.Pattern, err)
	}
	return false, nil
}

type encoder struct {
	container *ocf.Writer
	rowType   reflect.Type
	appendRow appendFunc
	datum     []byte
}

// NewEncoder leaves out the header of a part that is not the first. All parts of a file derive the same marker.
func (Format) NewEncoder(w io.Writer, out *files.Output, row reflect.Type, first bool) (files.Encoder, error) {
	schema, appendRow, err := schemaFor(row)
	if err != nil {
		return nil, err
	}
	marker := sha256.Sum256([]byte(out.Pattern + schema.String()))
	target := &struct{ io.Writer }{w}
	if !first {
		target.Writer = io.Discard
	}
	container, err := ocf.NewWriter(target, schema, ocf.WithCodec(ocf.SnappyCodec()),
		ocf.WithSyncMarker([markerSize]byte(marker[:])))
	target.Writer = w
	return &encoder{container: container, rowType: row, appendRow: appendRow}, err
}

func (e *encoder) Write(row unsafe.Pointer) (err error) {
	e.datum, err = e.appendRow(e.datum[:0], reflect.NewAt(e.rowType, row).Elem())
	if err != nil {
		return err
	}
	if len(e.datum) > files.MaxRecord/2 {
		return fmt.Errorf("a row is longer than the limit of %d MiB, so it could not be read back", files.MaxRecord>>21)
	}
	_, err = e.container.Write(e.datum)
	return err
}

func (e *encoder) EndBatch() error { return nil }
func (e *encoder) Flush() error    { return e.container.Close() }
