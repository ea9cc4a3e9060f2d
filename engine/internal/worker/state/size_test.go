package state

import (
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

func heapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // pools take two
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func checkSize[V any](t *testing.T, value func(n int) V) {
	t.Helper()
	before := heapBytes()
	table := NewTable[V](batch.TypeOf(reflect.TypeFor[string]()))
	for n := range 10_000 {
		keys := columnOf(fmt.Sprint("the key with the number ", n))
		slot := table.Insert(&keys)[0]
		ValuesOf[V](table)[slot] = value(n)
	}
	actual := heapBytes() - before
	if estimate := table.Bytes(); estimate < actual*2/3 || estimate > actual*3/2 {
		t.Errorf("a table of %T takes %d bytes, and is said to take %d", value(0), actual, estimate)
	}
}

func TestTablesKnowTheirSize(t *testing.T) {
	type link struct {
		next *link
		text [2]string
	}
	checkSize(t, func(n int) int { return n })
	checkSize(t, func(int) time.Time { return time.Now() })
	checkSize(t, func(n int) []int { return make([]int, 1, 100+n%20) })
	checkSize(t, func(int) any { return []string{strings.Repeat("x", 500), strings.Repeat("y", 300)} })
	checkSize(t, func(int) *link { return &link{next: &link{text: [2]string{strings.Repeat("x", 900)}}} })
	checkSize(t, func(int) map[int]string {
		m := map[int]string{}
		for n := range 20 {
			m[n] = strings.Repeat("x", 30)
		}
		return m
	})
}

func TestACycleHasASize(t *testing.T) {
	cycle := []any{nil}
	cycle[0] = cycle
	if bytes := BatchBytes(&batch.Batch{Values: columnOf(cycle)}); bytes > 1000 {
		t.Errorf("it is said to take %d bytes", bytes)
	}
}
