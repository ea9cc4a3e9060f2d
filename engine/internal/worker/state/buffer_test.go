package state

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

func keyedBatch(shape *batch.Shape, n int) *batch.Batch {
	b := shape.New()
	b.Append(&batch.Batch{
		Values: columnOf([]int{n}, nil), Keys: columnOf("k", strconv.Itoa(n)), Stamps: []int64{int64(n), -1},
	})
	b.Mark = batch.Mark{Set: n%2 == 0, Sender: n * (1 - n%2), Time: int64(n * (1 - n%2))}
	return b
}

func keyedShape() *batch.Shape {
	return &batch.Shape{
		Value: batch.TypeOf(reflect.TypeFor[[]int]()), Key: batch.TypeOf(reflect.TypeFor[string]()), Stamped: true,
	}
}

func sameBatch(a, b *batch.Batch) bool {
	return reflect.DeepEqual(batch.Values[[]int](&a.Values), batch.Values[[]int](&b.Values)) &&
		slices.Equal(batch.Values[string](&a.Keys), batch.Values[string](&b.Keys)) &&
		slices.Equal(a.Stamps, b.Stamps) && a.Mark == b.Mark
}

func TestBufferKeepsOrderAcrossMemoryAndDisk(t *testing.T) {
	shape := keyedShape()
	var notes []string
	budget := &Budget{Folder: t.TempDir(), Fail: func(err error) { t.Fatal(err) }}
	budget.Note = func(note string) { notes = append(notes, note) }
	budget.Set(Share{Job: 4000, Host: 1 << 30})
	buffer, taken, spilled := budget.NewBuffer(shape, "Join"), 0, false
	take := func() {
		if got := buffer.Take(); !sameBatch(got, keyedBatch(shape, taken)) {
			t.Fatalf("batch %d is %+v", taken, got)
		}
		taken++
	}
	for n := range 100 {
		buffer.Add(keyedBatch(shape, n))
		last, own := buffer.Peek(buffer.Len() - 1)
		spilled = spilled || own
		if !sameBatch(last, keyedBatch(shape, n)) {
			t.Fatalf("batch %d is %+v", n, last)
		}
		if n%3 == 0 {
			take()
		}
	}
	for buffer.Len() > 0 {
		take()
	}
	if len(notes) != 1 || !strings.HasPrefix(notes[0], "Join spills to disk, to stay within the memory budget of 1GB") {
		t.Errorf("the notes are %q", notes)
	}
	left, _ := os.ReadDir(budget.Folder)
	if !spilled || taken != 100 || len(left) > 0 || buffer.disk.file != nil || budget.buffered.Load() != 0 {
		t.Errorf("spilled: %v; took %d; left %v and %d bytes", spilled, taken, left, budget.buffered.Load())
	}
}

func TestAFileThatIsCutShortIsNoticed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "chunks")
	f, err := OpenFile(path, os.O_RDWR|os.O_CREATE)
	if err != nil {
		t.Fatal(err)
	}
	written := errors.Join(f.Append([]byte("first")), f.Append([]byte("second")), f.Close())
	if err := errors.Join(written, os.Truncate(path, f.Size()-1)); err != nil {
		t.Fatal(err)
	}
	f, err = OpenFile(path, os.O_RDONLY)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	chunk, next, err := f.Read(0, nil)
	if string(chunk) != "first" || err != nil {
		t.Errorf("the first chunk is %q, %v", chunk, err)
	}
	if chunk, _, err := f.Read(next, nil); err == nil {
		t.Errorf("the second chunk is %q", chunk)
	}
}
