package batch

import (
	"os"
	"reflect"
	"strconv"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

func columnOf[T any](values ...T) Column { return ColumnOf(TypeOf(reflect.TypeFor[T]()), values) }

func checkGather[T any](t *testing.T, a, b, c T) {
	t.Helper()
	from := columnOf(a, b, c)
	to := NewColumn(from.Type())
	to.Gather(&from, []int32{2, 0})
	to.Append(from.Slice(1, 3))
	boxed := ColumnOf(to.Type(), Values[any](&to))
	if got, want := Values[T](&boxed), []T{c, a, b, c}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestColumnsMoveEveryLayout(t *testing.T) {
	type mixed struct {
		flag bool
		text string
		list []int
		any  any
	}
	checkGather(t, struct{}{}, struct{}{}, struct{}{})
	checkGather[int8](t, 1, 2, 3)
	checkGather[float32](t, 1, 2, 3)
	checkGather(t, 1, 2, 3)
	checkGather(t, "a", "b", "c")
	checkGather(t, [2]int{1}, [2]int{0, 2}, [2]int{3, 3})
	checkGather(t, [3]int{1}, [3]int{2: 2}, [3]int{3, 3})
	checkGather(t, [8]int{1}, [8]int{7: 2}, [8]int{3, 3})
	checkGather(t, [9]int{1}, [9]int{8: 2}, [9]int{3, 3})
	checkGather(t, [2]string{"a"}, [2]string{1: "b"}, [2]string{})
	checkGather(t, [5]int16{1}, [5]int16{4: 2}, [5]int16{3, 3})
	checkGather(t, mixed{true, "a", nil, 1}, mixed{list: []int{2}}, mixed{any: "c"})
	checkGather(t, [20]string{"a"}, [20]string{19: "b"}, [20]string{})
	checkGather[error](t, nil, os.ErrExist, nil)
}

func keyedBatch(shape *Shape, n int) *Batch {
	b := shape.New()
	b.Append(&Batch{
		Values: columnOf([]int{n}, nil), Keys: columnOf("k", strconv.Itoa(n)), Stamps: []int64{int64(n), -1},
	})
	b.Mark = Mark{Set: n%2 == 0, Sender: n * (1 - n%2), Time: int64(n * (1 - n%2))}
	return b
}

func keyedShape() *Shape {
	return &Shape{Value: TypeOf(reflect.TypeFor[[]int]()), Key: TypeOf(reflect.TypeFor[string]()), Stamped: true}
}

func FuzzDecode(f *testing.F) {
	shape := keyedShape()
	whole, _ := keyedBatch(shape, 2).Encode(nil, codec.Local)
	for n := range len(whole) + 1 {
		f.Add(whole[:n])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		b := shape.New()
		if b.Decode(data, codec.Local) == nil &&
			(b.Keys.Len() != b.Len() || len(b.Stamps) != 0 && len(b.Stamps) != b.Len()) {
			t.Errorf("columns of %d, %d and %d values", b.Len(), b.Keys.Len(), len(b.Stamps))
		}
	})
}
