package fileio_test

import (
	"math/big"
	"strings"
	"testing"
	"time"

	library "github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/renoir-go/renoir/engine/internal/worker/format/avro"
)

func TestAvroReadsBackFromSeveralParts(t *testing.T) {
	type point struct{ X, y float32 }
	type row struct {
		N     int
		Big   uint64
		Ok    bool
		text  string
		Maybe *float64
		At    time.Time
		Took  time.Duration
		Inner *point
		Bytes []byte
		Grid  [][]*int
		Index map[string]point
	}
	rows := make([]row, 9000)
	for i := 1; i < len(rows); i++ {
		rows[i] = row{
			-i, 1<<63 - 1, true, "é", new(0.1), time.UnixMicro(int64(i)).UTC(), time.Hour + 1,
			&point{0.1, 2}, []byte{0}, [][]*int{{&i, nil}, {}, nil}, map[string]point{"k": {}},
		}
	}
	request := target(t, avro.Format{}, "out")
	if err := writeParts(request, nil, rows[:5000], nil, rows[5000:]); err != nil {
		t.Fatal(err)
	}
	expectRows(t, request, rows...)
	expectError[struct{ Town string }](t, request, "field Town")
	expectError[struct{ Maybe float64 }](t, request, "column Maybe", "*float64")
	whole := contentOf(t, request.Pattern)
	for _, end := range []int{40, len(whole) / 2, len(whole) - 1} {
		expectError[row](t, source(t, avro.Format{}, whole[:end]), "truncated")
	}
	expectError[row](t, source(t, avro.Format{}, "a,b\n"), "not an Avro")
	roundTrip[row](t, request)
	roundTrip(t, request, 3, -1)
	mentions(t, writeParts(request, []time.Time{time.Unix(0, 1)}), "microsecond")
	mentions(t, writeParts(request, []struct{ V any }{}), "field V", "no type")
}

func TestAvroWithLogicalTypes(t *testing.T) {
	schema := library.MustParse(`{"type": "record", "name": "Sale", "fields": [
		{"name": "unit_price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 2}},
		{"name": "day", "type": {"type": "int", "logicalType": "date"}},
		{"name": "kind", "type": {"type": "enum", "name": "Kind", "symbols": ["a", "b"]}},
		{"name": "count", "type": ["null", "int", "string"]}]}`)
	var content strings.Builder
	w, err := ocf.NewWriter(&content, schema, ocf.WithCodec(ocf.DeflateCodec(1)))
	if err == nil {
		err = w.Encode(map[string]any{
			"unit_price": big.NewRat(-1234, 100), "day": day(2024, 3, 1), "kind": "b", "count": "7",
		})
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	type row struct {
		UnitPrice float64
		Exact     string `avro:"unit_price"`
		Day       time.Time
		Kind      string
		Count     *int
	}
	expectRows(t, source(t, avro.Format{}, content.String()), row{-12.34, "-12.34", day(2024, 3, 1), "b", new(7)})
}
