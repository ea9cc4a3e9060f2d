package fileio_test

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/format/avro"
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
	first := row{
		new(-1), 1<<32 - 1, "x", time.Date(2024, 3, 1, 1, 2, 3, 4000, time.UTC), day(2024, 3, 1), -0.05, "-0.05",
		[][]string{{"a", "b"}, {}}, &inner{[]int{2}}, map[string]int{"k": 1},
	}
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

func TestParquetInEveryEncoding(t *testing.T) {
	type row struct {
		N    int
		X    *float64
		Text string
		Odd  bool
		List []float64
		Wait time.Duration
	}
	var want []row
	for i := range 200 {
		r := row{2_000_000_000*(i%3-1) + i, new(float64(i) / 4), fmt.Sprint("text ", i/2), i%2 == 1,
			slices.Repeat([]float64{float64(i)}, i%3), time.Duration(i) * time.Second}
		if i%7 == 0 {
			r.X = nil
		}
		want = append(want, r)
	}
	for _, name := range []string{"gzip", "brotli", "zstd", "lz4", "deltas", "duckdb"} {
		t.Run(name, func(t *testing.T) {
			request := files.Request{Format: parquetFormat, Pattern: "testdata/encodings/" + name + ".parquet"}
			expectRows(t, request, want...)
			// Damage anywhere gives an error or as many rows, and never a crash or a hang.
			whole := contentOf(t, request.Pattern)
			request.Pattern = filepath.Join(t.TempDir(), "damaged")
			for at := 4; at < len(whole); at += 97 {
				save(t, request.Pattern, whole[:at]+"\xff"+whole[at+1:])
				if got := readWith[row](t, request, 2); got.err == nil && len(got.rows) != len(want) {
					t.Errorf("damage at byte %d gave %d rows", at, len(got.rows))
				}
			}
		})
	}
}

func TestOneRowGroupIsSharedByAllReplicas(t *testing.T) {
	request := target(t, parquetFormat, "out")
	roundTrip(t, request, make([]int, 100_000)...)
	in, _, err := prepare[int](t, request, false)
	if err != nil {
		t.Fatal(err)
	}
	for replica := range 4 {
		reader := files.NewReader(t.Context(), in, reflect.TypeFor[int](), replica, 4, files.Disk{})
		if n, err := reader.Read(make([]int, 100_000)); n < 24_000 || n > 26_000 {
			t.Errorf("replica %d reads %d rows: %v", replica, n, err)
		}
		reader.Close()
	}
}

func TestParquetSkipsOnlyTheBadRows(t *testing.T) {
	type written struct {
		N    *int
		Text string
	}
	type row struct {
		N    int8
		Text string
	}
	request := target(t, parquetFormat, "out")
	roundTrip(t, request, written{new(1), "a"}, written{nil, "b"}, written{new(300), "c"}, written{new(4), "d"})
	expectError[row](t, request, "row 2, column N")
	request.SkipBadRows = true
	expectRows(t, request, row{1, "a"}, row{4, "d"})
}

// Spark refuses nanoseconds, so they are used only where microseconds would lose something.
func TestParquetTimesAreAsFineAsTheyNeed(t *testing.T) {
	type row struct {
		Coarse, Fine time.Time
		List         []time.Time
	}
	rows := make([]row, 140_000)
	for i := range rows {
		at := time.UnixMicro(int64(i)).UTC()
		rows[i] = row{Coarse: at, Fine: at}
	}
	rows[0].List, rows[1].Fine = []time.Time{rows[5].Fine, {}}, time.Time{}
	rows[139_990].Fine = time.Unix(0, 1).UTC()
	rows[139_991].List = []time.Time{time.Unix(0, 2).UTC()}
	for _, name := range []string{"out", "part-*"} {
		request := target(t, parquetFormat, name)
		if err := writeParts(request, rows[:10], rows[10:], nil); err != nil {
			t.Fatal(err)
		}
		if got := readWith[row](t, request, 2); got.err != nil || !reflect.DeepEqual(got.rows, rows) {
			t.Errorf("%s: %d other rows came back: %v", name, len(got.rows), got.err)
		}
		var units []string
		for _, element := range schemaOf(t, request.FileName(0)) {
			if timestamp, ok := element.LogicalType.Value.(*format.TimestampType); ok {
				units = append(units, timestamp.Unit.Value.Duration().String())
			}
		}
		if want := []string{"1µs", "1ns", "1ns"}; !slices.Equal(units, want) {
			t.Errorf("%s has the units %v, want %v", name, units, want)
		}
	}
}

// schemaOf decodes a file's footer with the library's own structures.
func schemaOf(t *testing.T, path string) []format.SchemaElement {
	data := []byte(contentOf(t, path))
	end := len(data) - 8
	var footer format.FileMetaData
	start := end - int(binary.LittleEndian.Uint32(data[end:]))
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), data[start:end], &footer); err != nil {
		t.Fatal(err)
	}
	return footer.Schema
}

func TestParquetDatesGoByTheTimesOwnCalendar(t *testing.T) {
	type row struct {
		On time.Time `parquet:",date"`
	}
	request := target(t, parquetFormat, "out")
	if err := writeParts(request, []row{{time.Date(1969, 3, 1, 0, 30, 0, 0, time.FixedZone("", 9*3600))}}); err != nil {
		t.Fatal(err)
	}
	expectRows(t, request, struct{ On string }{"1969-03-01"})
}

func TestANullGroupIsNotReadAsZeros(t *testing.T) {
	type point struct{ X float64 }
	type label struct{ Text string }
	type row struct {
		At    *point
		List  []float64
		Label *label
	}
	for _, format := range []files.Format{parquetFormat, avro.Format{}} {
		request := target(t, format, "out")
		roundTrip(t, request, row{})
		expectError[struct{ At point }](t, request, "column At", "make it a pointer")
		expectError[struct{ List [2]float64 }](t, request, "column List", "make it a pointer")
		expectRows(t, request, struct{ Label label }{})
	}
}

func TestAParquetMapCanBeReadAsItsEntries(t *testing.T) {
	type entry struct {
		Key   string
		Value int
	}
	type row struct{ Counts []entry }
	request := files.Request{Format: parquetFormat, Pattern: "testdata/arrow-new.parquet"}
	expectRows(t, request, row{[]entry{{"k", 1}}}, row{[]entry{}})
}

func TestATimeThatMicrosecondsCannotCountIsRefused(t *testing.T) {
	for _, format := range []files.Format{parquetFormat, avro.Format{}} {
		mentions(t, writeParts(target(t, format, "out"), []time.Time{day(5_000_000, 1, 1)}), "too far from 1970")
	}
}
