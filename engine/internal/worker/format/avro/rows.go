package avro

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"
	"reflect"
	"strings"
	"time"
	"unsafe"

	library "github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/assign"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// Magic starts every file.
const Magic = "Obj\x01"

// markerSize is that of the random bytes which follow a file's header and each of its blocks.
const markerSize = 16

// rows reads the blocks that begin in a share.
type rows struct {
	*ocf.Reader
	name    string
	rowType reflect.Type
	bad     *files.BadRows
	store   assign.Func
}

// newRows calls lacks for each field that has no column.
func newRows(in *files.Input, share files.Share, row reflect.Type, bad *files.BadRows,
	lacks func(rowtype.Field, error) error) (*rows, error) {
	blocks, err := blocksOf(share)
	if err != nil {
		return nil, err
	}
	r := &rows{name: share.Name, rowType: row, bad: bad}
	r.Reader, err = ocf.NewReader(bufio.NewReaderSize(blocks, 64<<10))
	if err != nil {
		return nil, r.damage(err)
	}
	r.store, err = r.bind(&assign.Assigner{Tag: "avro", TimeLayout: in.TimeLayout}, lacks)
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// blocksOf returns a container of its own: the file's header, and the share's blocks.
func blocksOf(share files.Share) (io.Reader, error) {
	magic, marker := make([]byte, 4), make([]byte, markerSize)
	if _, err := share.Content.ReadAt(magic, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, files.Cannot("read", share.Name, err)
	}
	if string(magic) != Magic || share.Size < markerSize {
		return nil, fmt.Errorf("%s is not an Avro container file", share.Name)
	}
	_, err := share.Content.ReadAt(marker, share.Size-markerSize)
	var starts [3]int64
	for i, offset := range []int64{0, share.From, share.To} {
		if err == nil {
			starts[i], err = nextBlock(share, marker, offset)
		}
	}
	if err != nil {
		return nil, files.Cannot("read", share.Name, err)
	}
	header := io.NewSectionReader(share.Content, 0, starts[0])
	blocks := io.NewSectionReader(share.Content, starts[1], starts[2]-starts[1])
	return io.MultiReader(header, blocks), nil
}

// nextBlock returns the first offset from the given one on that follows a marker.
func nextBlock(share files.Share, marker []byte, offset int64) (int64, error) {
	buffer := make([]byte, 64<<10)
	for at := max(0, offset-markerSize); at+markerSize < share.Size; at += int64(len(buffer)) - markerSize {
		stretch := buffer[:min(int64(len(buffer)), share.Size-at)]
		if n, err := share.Content.ReadAt(stretch, at); n < len(stretch) {
			return 0, err
		}
		if found := bytes.Index(stretch, marker); found >= 0 {
			return at + int64(found) + markerSize, nil
		}
	}
	return share.Size, nil
}

func (r *rows) bind(assigner *assign.Assigner, lacks func(rowtype.Field, error) error) (assign.Func, error) {
	root := r.Schema().Root()
	if !rowtype.IsStruct(r.rowType) || root.Type != "record" {
		return assigner.For(r.rowType), nil
	}
	var names []string
	for _, column := range root.Fields {
		names = append(names, column.Name)
	}
	var stores []assign.Func
	for _, field := range rowtype.Fields(r.rowType, "avro") {
		column, err := assign.Column(r.name, r.rowType, field, "avro", names)
		if len(field.Match(names)) == 0 || field.IsPath() {
			if err := lacks(field, err); err != nil {
				return nil, err
			}
			continue
		} else if err != nil {
			return nil, err
		}
		store := assigner.For(field.Type)
		stores = append(stores, func(row unsafe.Pointer, record any) error {
			if err := store(field.Make(row), record.(map[string]any)[names[column]]); err != nil {
				return fmt.Errorf("column %s: %w", names[column], err)
			}
			return nil
		})
	}
	return func(row unsafe.Pointer, record any) error {
		for _, store := range stores {
			if err := store(row, record); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// damage does not wrap its cause, which may be an io.EOF that is no end of rows.
func (r *rows) damage(cause error) error {
	if errors.Is(cause, io.ErrUnexpectedEOF) || errors.Is(cause, io.EOF) {
		return fmt.Errorf("%s is truncated: it ends in the middle of an Avro block", r.name)
	}
	// Only the library's own users could follow its advice to raise a limit.
	text, _, _ := strings.Cut(strings.TrimPrefix(cause.Error(), "ocf: "), " (raise With")
	return fmt.Errorf("%s cannot be read as Avro: %s", r.name, text)
}

// Read implements files.Rows.
func (r *rows) Read(rows unsafe.Pointer, n int) (count int, err error) {
	for count < n {
		var decoded any
		if err := r.Decode(&decoded); errors.Is(err, io.EOF) {
			return count, io.EOF
		} else if err != nil {
			return count, r.damage(err)
		}
		row := unsafe.Add(rows, uintptr(count)*r.rowType.Size())
		fault := r.store(row, plain(decoded))
		if fault == nil {
			count++
			continue
		}
		fault = fmt.Errorf("%s: %w", r.name, fault)
		if scalar.IsAmbiguous(fault) {
			return count, fault
		}
		if err := r.bad.Report(func() error { return fault }); err != nil {
			return count, err
		}
		reflect.NewAt(r.rowType, row).Elem().SetZero()
		if r.bad.Pause() {
			break
		}
	}
	return count, nil
}

// plain replaces the library's own types, in place, by those that package assign takes.
func plain(v any) any {
	switch v := v.(type) {
	case map[string]any:
		for key, entry := range v {
			v[key] = plain(entry)
		}
	case []any:
		for i, item := range v {
			v[i] = plain(item)
		}
	case *big.Rat:
		digits, _ := v.FloatPrec()
		return v.FloatString(digits)
	case [16]byte:
		return fmt.Sprintf("%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:])
	case library.Duration:
		const mostDays = 100_000 // which a time.Duration can hold
		if v.Months != 0 || v.Days > mostDays {
			return fmt.Sprintf("%d months %d days %d ms", v.Months, v.Days, v.Milliseconds)
		}
		return time.Duration(v.Days)*24*time.Hour + time.Duration(v.Milliseconds)*time.Millisecond
	}
	return v
}
