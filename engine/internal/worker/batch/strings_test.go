package batch

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"unsafe"
)

func TestCopiedStringsLetGoOfTheirText(t *testing.T) {
	text := "left" + strings.Repeat("x", 3*longestCopied)
	values := []string{text[:4], text[:2], text[:0], text[:longestCopied], text[:longestCopied+1], text[:3]}
	want := slices.Clone(values)
	column := ColumnOf(TypeOf(reflect.TypeFor[string]()), values)
	column.CopyStrings(1, 100)

	if !slices.Equal(values, want) {
		t.Fatal("the strings have changed")
	}
	for i, shares := range []bool{true, false, false, false, true, false} {
		if got := unsafe.StringData(values[i]) == unsafe.StringData(text); got != shares {
			t.Errorf("string %d, of %d bytes: shares the text: %v", i, len(values[i]), got)
		}
	}
}
