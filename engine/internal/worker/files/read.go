package files

import (
	"context"
	"errors"
	"io"
	"math/bits"
	"reflect"

	"github.com/renoir-go/renoir/engine/connector"
)

// A Replica is what the engine's replicas offer a file source.
type Replica interface {
	connector.Replica
	Access
	// Doubt adds to a note that the job ends with.
	Doubt(d Doubt)
}

// Open implements connector.Input, for a Replica.
func (in Input) Open(r connector.Replica) (connector.Reader, error) {
	replica := r.(Replica)
	reader := NewReader(r.Context(), &in, r.Row(), r.Index(), r.Count(), replica)
	return &reportingReader{Reader: reader, replica: replica}, nil
}

// A reportingReader tells its replica of its progress, and of the rows that it skips or doubts.
type reportingReader struct {
	*Reader
	replica Replica
}

func (r *reportingReader) Read(rows any) (int, error) {
	skipped := r.Bad.Count
	r.replica.Progress(r.Progress())
	n, err := r.Reader.Read(rows)
	r.replica.Progress(r.Progress())
	if r.Bad.Count > skipped {
		r.replica.Skipped(r.input.Pattern, r.Bad.Count-skipped, r.Bad.First)
	}
	for i, d := range r.Bad.Doubts {
		if d.Count > 0 {
			r.replica.Doubt(d)
			r.Bad.Doubts[i].Count = 0
		}
	}
	if err != nil && r.ctx.Err() != nil {
		return 0, nil // the job is ending, and knows why
	}
	return n, r.earliest(err)
}

// A Reader reads one replica's rows. The files are laid end to end and cut into
// equal ranges of bytes, so the replicas' rows, in order, are the files' rows.
type Reader struct {
	// Bad counts the rows that were skipped.
	Bad BadRows

	ctx     context.Context
	input   *Input
	rowType reflect.Type
	access  Access

	shares      []Share // those not yet opened
	content     *watched
	rows        Rows
	constants   []setFunc
	done, total int64 // bytes of the shares that are closed, and of all
}

// A watched file remembers how far into its share it has been read.
type watched struct {
	Content
	from, to, reached int64
}

func (w *watched) ReadAt(p []byte, offset int64) (int, error) {
	w.reached = offset
	return w.Content.ReadAt(p, offset)
}

// Progress returns how many of the replica's bytes it has read, and their number.
func (r *Reader) Progress() (done, total int64) {
	if w := r.content; w != nil {
		done = min(max(w.reached, w.from), w.to) - w.from
	}
	return r.done + done, r.total
}

// NewReader returns the reader for one of some replicas. It opens files as it reaches them.
func NewReader(ctx context.Context, in *Input, rowType reflect.Type, replica, replicas int, access Access) *Reader {
	r := &Reader{Bad: BadRows{Skip: in.SkipBadRows}, ctx: ctx, input: in, rowType: rowType, access: access}
	// Each file counts one byte more than it has, so that an empty one is somebody's too.
	var total int64
	for i := range in.Files {
		total += in.Files[i].Size - skipped(&in.Files[i]) + 1
	}
	from, to := cut(total, replica, replicas), cut(total, replica+1, replicas)
	for i := range in.Files {
		f := &in.Files[i]
		start := skipped(f)
		size := f.Size - start
		share := Share{File: f, From: start + max(from, 0), To: start + min(to, size), Context: ctx}
		mine := share.From < share.To
		if !f.Splittable() {
			middle := f.Size / 2
			share.From, share.To, mine = 0, f.Size, from <= middle && middle < to
		}
		if mine {
			r.shares, r.total = append(r.shares, share), r.total+share.To-share.From
		}
		from, to = from-size-1, to-size-1
	}
	return r
}

// skipped counts the bytes before a file's rows, which are nobody's work.
func skipped(f *File) int64 {
	if !f.Splittable() {
		return 0
	}
	return min(f.Start, f.Size)
}

// cut returns total*i/n, which may overflow on the way.
func cut(total int64, i, n int) int64 {
	hi, lo := bits.Mul64(uint64(total), uint64(i))
	at, _ := bits.Div64(hi, lo, uint64(n))
	return int64(at)
}

// Read fills the start of a slice of zero rows. It returns 0 and io.EOF when there are no more.
func (r *Reader) Read(rows any) (n int, err error) {
	slice := reflect.ValueOf(rows)
	for r.rows != nil || len(r.shares) > 0 {
		err = nil
		if r.rows == nil {
			err = r.openNext()
		}
		if err == nil {
			n, err = r.rows.Read(slice.UnsafePointer(), slice.Len())
		}
		for _, set := range r.constants {
			for i := range n {
				set(slice.Index(i))
			}
		}
		if !errors.Is(err, io.EOF) {
			return n, err
		}
		r.Close()
		if n > 0 {
			return n, nil
		}
	}
	return 0, io.EOF
}

func (r *Reader) openNext() error {
	share := r.shares[0]
	r.shares = r.shares[1:]
	var err error
	r.constants, err = r.input.setters(share.File, r.rowType)
	if err != nil {
		return err
	}
	content, err := r.access.Open(share.File)
	if err != nil {
		return err
	}
	r.content = &watched{Content: content, from: share.From, to: share.To}
	share.Content = r.content
	rows, err := r.input.Format.Open(r.input, share, r.rowType, &r.Bad)
	if err == nil {
		r.rows = rows
	}
	return err
}

// earliest returns the input's first fault, given the one that this reader has
// met. Replicas race to theirs, and a message should not change from run to
// run. Only an input that is quick to read again is searched.
func (r *Reader) earliest(met error) error {
	const largest, batch = 16 << 20, 256
	if _, isRow := errors.AsType[*RowError](met); !isRow || r.input.Size() > largest {
		return met
	}
	whole := NewReader(r.ctx, r.input, r.rowType, 0, 1, r.access)
	defer whole.Close()
	rows := reflect.MakeSlice(reflect.SliceOf(r.rowType), batch, batch)
	for {
		rows.Clear()
		if _, err := whole.Read(rows.Interface()); errors.Is(err, io.EOF) {
			return met
		} else if err != nil {
			return err
		}
	}
}

// Close closes the file that is open, if any.
func (r *Reader) Close() error {
	if closer, ok := r.rows.(io.Closer); ok {
		closer.Close()
	}
	if r.content != nil {
		r.content.Close()
		r.done += r.content.to - r.content.from
	}
	r.rows, r.content = nil, nil
	return nil
}
