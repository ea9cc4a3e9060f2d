package fileio_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

func TestParquetFromAnotherWriter(t *testing.T) {
	type inner struct{ Y []int }
	type row struct {
		Small    *int
		Unsigned int
		Kind     string
		At, Day  time.Time
		Price    float64
		Exact    string `parquet:"Price ($)"`
		Lists    [][]string
		Inner    *inner
		Counts   map[string]int
	}
	first := row{new(-1), 1<<32 - 1, "x", time.Date(2024, 3, 1, 1, 2, 3, 4000, time.UTC), day(2024, 3, 1), -0.05, "-0.05", [][]string{{"a", "b"}, {}}, &inner{[]int{2}}, map[string]int{"k": 1}}
	second := row{nil, 0, "y", day(1900, 1, 1), day(9999, 12, 31), 12.34, "12.34", nil, nil, map[string]int{}}
	expectRows(t, files.Request{Format: parquetFormat, Pattern: "testdata/*.parquet"}, first, second, first, second)
}

func TestParquetRowGroupsAreShared(t *testing.T) {
	rows := make([]int32, 300_000)
	for i := range rows {
		rows[i] = int32(i)
	}
	request := target(t, parquetFormat, "out")
	if err := writeParts(request, rows); err != nil {
		t.Fatal(err)
	}
	if got := readWith[int32](t, request, 5); got.err != nil || !slices.Equal(got.rows, rows) {
		t.Errorf("read %d rows: %v", len(got.rows), got.err)
	}
	mentions(t, readWith[int16](t, request, 5).err, "row 32769, column value", "out of range")
}

func TestParquetThatDoesNotFit(t *testing.T) {
	request := target(t, parquetFormat, "out")
	roundTrip(t, request, sales...)
	expectRows(t, request, []struct{ Quantity float32 }{{1200}, {3}, {40}}...)
	expectError[struct{ Town string }](t, request, "field Town", `"CityName", "Price"`)
	expectError[struct{ Discount float64 }](t, request, "row 1, column Discount", "*float64")
	expectError[struct{ Price int }](t, request, `"1234.5"`, "whole number")
	expectError[struct{ SoldOn bool }](t, request, "time.Time values", "bool")

	whole := contentOf(t, request.Pattern)
	for _, end := range []int{4, len(whole) / 2, len(whole) - 1} {
		expectError[sale](t, source(t, parquetFormat, whole[:end]), "truncated")
	}
	expectError[sale](t, source(t, parquetFormat, salesCSV), "not a Parquet file")
	// Damage must give an error or the same number of rows, never a panic or a short result.
	for at := 4; at < len(whole)-8; at += 5 {
		save(t, request.Pattern, whole[:at]+string([]byte{whole[at] ^ 0x15})+whole[at+1:])
		if got := readWith[sale](t, request, 1); got.err == nil && len(got.rows) != len(sales) {
			t.Errorf("damage at byte %d gave %s", at, fmt.Sprint(got.rows))
		}
	}
}
