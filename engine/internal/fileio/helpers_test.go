package fileio_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/renoir-go/renoir/engine/connector"
	"github.com/renoir-go/renoir/engine/internal/fileio"
	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/format/csv"
	"github.com/renoir-go/renoir/engine/internal/worker/format/jsonl"
	"github.com/renoir-go/renoir/engine/internal/worker/format/lines"
	"github.com/renoir-go/renoir/engine/internal/worker/format/parquet"
)

var (
	linesFormat   files.Format = lines.Format{}
	csvFormat     files.Format = csv.Format{}
	jsonFormat    files.Format = jsonl.Format{}
	parquetFormat files.Format = parquet.Format{}
)

func prepare[T any](t testing.TB, request files.Request, onPeers bool) (*files.Input, []string, error) {
	source := fileio.Source{Request: request, RowType: reflect.TypeFor[T](), OnPeers: func() bool { return onPeers }}
	reading, err := source.Prepare(t.Context())
	in, _ := reading.Input.(files.Input)
	return &in, reading.Notes, err
}

// An outcome is what some replicas, taken in order, have read.
type outcome[T any] struct {
	rows    []T
	notes   []string
	skipped int
	err     error
}

func readWith[T any](t testing.TB, request files.Request, replicas int) (o outcome[T]) {
	in, notes, err := prepare[T](t, request, replicas > 2)
	if err != nil {
		return outcome[T]{err: err}
	}
	o.notes = notes
	batch := make([]T, 100)
	var doubts []files.Doubt
	for replica := 0; replica < replicas && o.err == nil; replica++ {
		r := files.NewReader(t.Context(), in, reflect.TypeFor[T](), replica, replicas, files.Disk{})
		for o.err == nil {
			var n int
			clear(batch)
			n, o.err = r.Read(batch)
			o.rows = append(o.rows, batch[:n]...)
		}
		r.Close()
		for _, d := range r.Bad.Doubts {
			if i := slices.IndexFunc(doubts, func(other files.Doubt) bool { return other.Format == d.Format }); i >= 0 {
				doubts[i].Count += d.Count
			} else {
				doubts = append(doubts, d)
			}
		}
		o.skipped += r.Bad.Count
		if errors.Is(o.err, io.EOF) {
			o.err = nil
		}
	}
	for _, d := range doubts {
		o.notes = append(o.notes, d.String())
	}
	return o
}

var replicaCounts = []int{1, 2, 7}

// expectRows checks that every number of replicas reads want.
func expectRows[T any](t *testing.T, request files.Request, want ...T) {
	t.Helper()
	for _, replicas := range replicaCounts {
		got := readWith[T](t, request, replicas)
		if got.err != nil {
			t.Errorf("%d replicas: %v", replicas, got.err)
			return
		}
		for i := range max(len(got.rows), len(want)) {
			if i >= min(len(got.rows), len(want)) {
				t.Errorf("%d replicas read %d rows, want %d: %.300v",
					replicas, len(got.rows), len(want), got.rows[:min(len(got.rows), 5)])
				return
			} else if !reflect.DeepEqual(got.rows[i], want[i]) {
				t.Errorf("%d replicas, row %d:\n got %#v\nwant %#v", replicas, i, got.rows[i], want[i])
				return
			}
		}
	}
}

// expectNotes checks that every number of replicas gives one note for each part.
func expectNotes[T any](t *testing.T, request files.Request, parts ...string) {
	t.Helper()
	for _, replicas := range replicaCounts {
		got := readWith[T](t, request, replicas)
		if got.err != nil || !slices.EqualFunc(got.notes, parts, strings.Contains) {
			t.Errorf("%d replicas give the notes %q, want %q (%v)", replicas, got.notes, parts, got.err)
			return
		}
	}
}

// expectError checks that every number of replicas fails with a message that has all the parts.
func expectError[T any](t *testing.T, request files.Request, parts ...string) {
	t.Helper()
	for _, replicas := range replicaCounts {
		if !mentions(t, readWith[T](t, request, replicas).err, parts...) {
			return
		}
	}
}

func mentions(t *testing.T, err error, parts ...string) bool {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
			return false
		}
	}
	return true
}

func save(t testing.TB, path, content string) string {
	t.Helper()
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// source saves content as the file "in" and returns a request for it.
func source(t testing.TB, format files.Format, content string, options ...files.Options) files.Request {
	request := files.Request{Format: format, Pattern: save(t, filepath.Join(t.TempDir(), "in"), content)}
	for _, request.Options = range options {
	}
	return request
}

// A replica has what a file writer asks of one.
type replica struct {
	connector.Replica
	index int
	row   reflect.Type
}

func (r replica) Index() int        { return r.index }
func (r replica) Row() reflect.Type { return r.row }

// writeParts gives each list of rows to one replica.
func writeParts[T any](request files.Request, parts ...[]T) error {
	writing, err := fileio.Sink{Request: request}.Plan(reflect.TypeFor[T]())
	if err != nil {
		return err
	}
	defer writing.Transaction.Abort()
	if writing.OneReplica {
		parts = [][]T{slices.Concat(parts...)}
	}
	for i, rows := range parts {
		if err := writePart(writing, i, rows); err != nil {
			return err
		}
	}
	if err := writing.Transaction.Finish(context.Background()); err != nil {
		return err
	}
	return writing.Transaction.Commit()
}

func writePart[T any](writing connector.Writing, index int, rows []T) error {
	part, err := writing.Transaction.Part(index)
	if err != nil {
		return err
	}
	writer, err := writing.Output.Open(replica{index: index, row: reflect.TypeFor[T]()}, part)
	if err != nil {
		return err
	}
	defer writer.Close()
	for batch := range slices.Chunk(rows, 1000) {
		if _, err := writer.Write(batch); err != nil {
			return err
		}
	}
	return writer.Flush()
}

func gzipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, text)
	w.Close()
	return b.String()
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		b = order.AppendUint16(b, unit)
	}
	return string(b)
}

// savings are the ways to save any text file that must not change its rows.
var savings = map[string]func(string) string{
	"as it is":          func(s string) string { return s },
	"byte-order mark":   func(s string) string { return "\ufeff" + s },
	"UTF-16LE":          func(s string) string { return inUTF16(binary.LittleEndian, "\ufeff"+s) },
	"UTF-16BE":          func(s string) string { return inUTF16(binary.BigEndian, "\ufeff"+s) },
	"CR LF":             func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"CR":                func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
	"mixed line ends":   func(s string) string { return strings.Replace(s, "\n", "\r\n", 2) },
	"no final line end": func(s string) string { return strings.TrimSuffix(s, "\n") },
	"gzip":              gzipped,
	"gzip in members":   func(s string) string { return gzipped(s[:len(s)/2]) + gzipped(s[len(s)/2:]) },
	"gzip of UTF-16":    func(s string) string { return gzipped(inUTF16(binary.LittleEndian, "\ufeff"+s)) },
}
