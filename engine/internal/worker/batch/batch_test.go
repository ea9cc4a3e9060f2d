package batch

import (
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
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
	checkGather(t, [5]int16{1}, [5]int16{4: 2}, [5]int16{3, 3})
	checkGather(t, mixed{true, "a", nil, 1}, mixed{list: []int{2}}, mixed{any: "c"})
	checkGather(t, [20]string{"a"}, [20]string{19: "b"}, [20]string{})
	checkGather[error](t, nil, os.ErrExist, nil)
}

// checkIndex compares an index with Go's map.
func checkIndex[K comparable](t *testing.T, key func(int) K) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	index := NewIndex(TypeOf(reflect.TypeFor[K]()))
	for range 2 {
		model, count := map[K]int32{}, int32(0)
		for range 30 {
			keys := make([]K, random.IntN(100))
			for i := range keys {
				keys[i] = key(random.IntN(1000))
			}
			column := columnOf(keys...)
			for i, slot := range index.Find(&column) {
				if want, ok := model[keys[i]]; ok && slot != want || !ok && slot != Missing {
					t.Fatalf("%v is found at %d", keys[i], slot)
				}
			}
			for i, slot := range index.Insert(&column) {
				want, ok := model[keys[i]]
				if !ok {
					want, model[keys[i]] = count, count
					count++
				}
				if slot != want {
					t.Fatalf("%v has slot %d, not %d", keys[i], slot, want)
				}
			}
		}
		if index.Len() != len(model) {
			t.Fatalf("there are %d keys, not %d", index.Len(), len(model))
		}
		index.Reset()
	}
}

func TestIndexAgreesWithAMap(t *testing.T) {
	type padded struct {
		small int8
		text  string
		x     float64
	}
	checkIndex(t, func(n int) int { return n << 40 })
	checkIndex(t, func(n int) int { return n })
	checkIndex(t, func(n int) int { return n * n * n / 500 }) // from direct cells to hashed ones
	checkIndex(t, func(n int) int32 { return int32(n*n*n/500 - n/999) })
	checkIndex(t, func(n int) int8 { return int8(n) })
	checkIndex(t, func(n int) [2]int { return [2]int{n % 30, -(n / 30) << 56} })
	checkIndex(t, strconv.Itoa)
	text := strings.Repeat("\x00\x00a", 3000) // keys of every length, up to and across the ends of pages
	checkIndex(t, func(n int) string { return text[4080+n%37:][:n%29] })
	checkIndex(t, func(int) struct{} { return struct{}{} })
	checkIndex(t, func(n int) [2]int32 { return [2]int32{int32(n % 30), int32(n / 30)} })
	checkIndex(t, func(n int) padded { return padded{int8(n % 3), strconv.Itoa(n % 50), float64(n % 7)} })
	checkIndex(t, func(n int) float64 { return []float64{0, math.Copysign(0, -1), math.NaN(), 1}[n%4] })
	checkIndex(t, func(n int) any { return []any{n % 9, strconv.Itoa(n % 9), nil}[n%3] })
}

func TestIndexChangesItsCellsWithItsKeys(t *testing.T) {
	index := NewIndex(TypeOf(reflect.TypeFor[int]()))
	var keys []int
	insert := func(added ...int) {
		t.Helper()
		keys = append(keys, added...)
		column := columnOf(keys...)
		for i, slot := range index.Insert(&column) {
			if int(slot) != i {
				t.Fatalf("%d has slot %d, not %d", keys[i], slot, i)
			}
		}
	}
	insert(2, 0, 1, 5, 4, 6)
	if got := index.Ascending(); !slices.Equal(got, []int32{1, 2, 0, 4, 3, 5}) {
		t.Errorf("the ascending slots are %v", got)
	}
	if insert(2 * directCellsAnyway); index.direct || index.Ascending() != nil {
		t.Error("sparse keys have direct cells")
	}
	var many []int
	for n := range directCellsAnyway {
		many = append(many, 7+n)
	}
	if insert(many...); !index.direct {
		t.Error("dense keys have hashed cells")
	}
	insert(-1)
}

func keyedBatch(shape *Shape, n int) *Batch {
	b := shape.New()
	b.Append(&Batch{Values: columnOf([]int{n}, nil), Keys: columnOf("k", strconv.Itoa(n)), Stamps: []int64{int64(n), -1}})
	b.Mark = Mark{Set: n%2 == 0, Sender: n * (1 - n%2), Time: int64(n * (1 - n%2))}
	return b
}

func keyedShape() *Shape {
	return &Shape{Value: TypeOf(reflect.TypeFor[[]int]()), Key: TypeOf(reflect.TypeFor[string]()), Stamped: true}
}

func sameBatch(a, b *Batch) bool {
	return reflect.DeepEqual(Values[[]int](&a.Values), Values[[]int](&b.Values)) &&
		slices.Equal(Values[string](&a.Keys), Values[string](&b.Keys)) && slices.Equal(a.Stamps, b.Stamps) && a.Mark == b.Mark
}

func TestBufferKeepsOrderAcrossMemoryAndDisk(t *testing.T) {
	shape := keyedShape()
	spill := &Spill{Limit: 1000, Folder: t.TempDir(), Fail: func(err error) { t.Fatal(err) }}
	buffer, taken, spilled := NewBuffer(shape, spill), 0, false
	take := func() {
		if got := buffer.Take(); !sameBatch(got, keyedBatch(shape, taken)) {
			t.Fatalf("batch %d is %+v", taken, got)
		}
		taken++
	}
	for n := range 100 {
		buffer.Add(keyedBatch(shape, n))
		last, own := buffer.Peek(buffer.Len() - 1)
		if spilled = spilled || own; !sameBatch(last, keyedBatch(shape, n)) {
			t.Fatalf("batch %d is %+v", n, last)
		}
		if n%3 == 0 {
			take()
		}
	}
	for buffer.Len() > 0 {
		take()
	}
	if left, _ := os.ReadDir(spill.Folder); !spilled || taken != 100 || len(left)+len(spill.files) > 0 || spill.used.Load() != 0 {
		t.Errorf("spilled: %v; took %d; left %v and %d bytes", spilled, taken, left, spill.used.Load())
	}
}

func FuzzDecode(f *testing.F) {
	shape := keyedShape()
	whole, _ := keyedBatch(shape, 2).Encode(nil, codec.Local)
	for n := range len(whole) + 1 {
		f.Add(whole[:n])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		b := shape.New()
		if b.Decode(data, codec.Local) == nil && (b.Keys.Len() != b.Len() || len(b.Stamps) != 0 && len(b.Stamps) != b.Len()) {
			t.Errorf("columns of %d, %d and %d values", b.Len(), b.Keys.Len(), len(b.Stamps))
		}
	})
}
