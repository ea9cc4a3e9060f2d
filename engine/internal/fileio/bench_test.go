package fileio_test

import (
	"bufio"
	stdcsv "encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
)

type benchPoint struct{ X, Y float64 }

const benchRows = 200_000

func pointsFile(tb testing.TB, format files.Format, header, line string) files.Request {
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	text.WriteString(header)
	for range benchRows {
		fmt.Fprintf(&text, line, 1000*random.Float64(), 1000*random.Float64())
	}
	return source(tb, format, text.String())
}

// drain reads all rows on one replica and keeps none.
func drain[T any](tb testing.TB, request files.Request) {
	in, _, err := prepare[T](tb, request, false)
	if err != nil {
		tb.Fatal(err)
	}
	reader := files.NewReader(tb.Context(), in, reflect.TypeFor[T](), 0, 1, files.Disk{})
	batch, rows := make([]T, 1024), 0
	defer reader.Close()
	for n := 0; err == nil; rows += n {
		clear(batch)
		n, err = reader.Read(batch)
	}
	if rows != benchRows {
		tb.Fatalf("read %d rows: %v", rows, err)
	}
}

// against times the reader beside the standard library's usual way.
func against[T any](b *testing.B, request files.Request, standard func(f *os.File)) {
	b.Run("renoir", func(b *testing.B) {
		for b.Loop() {
			drain[T](b, request)
		}
	})
	b.Run("standard", func(b *testing.B) {
		for b.Loop() {
			f, _ := os.Open(request.Pattern)
			standard(f)
			f.Close()
		}
	})
}

var (
	lastLine  string
	lastPoint benchPoint
)

func BenchmarkLines(b *testing.B) {
	against[string](b, pointsFile(b, linesFormat, "", "the point lies at %v and %v\n"), func(f *os.File) {
		for lines := bufio.NewScanner(f); lines.Scan(); {
			lastLine = lines.Text()
		}
	})
}

func BenchmarkCSV(b *testing.B) {
	against[benchPoint](b, pointsFile(b, csvFormat, "x,y\n", "%.4f,%.4f\n"), func(f *os.File) {
		records := stdcsv.NewReader(f)
		records.ReuseRecord = true
		for record, err := records.Read(); err == nil; record, err = records.Read() {
			lastPoint.X, _ = strconv.ParseFloat(record[0], 64)
			lastPoint.Y, _ = strconv.ParseFloat(record[1], 64)
		}
	})
}

func BenchmarkJSONLines(b *testing.B) {
	against[benchPoint](b, pointsFile(b, jsonFormat, "", "{\"x\":%.4f,\"y\":%.4f}\n"), func(f *os.File) {
		for decoder := json.NewDecoder(f); decoder.Decode(&lastPoint) == nil; {
		}
	})
}

func TestRowsCostNoAllocation(t *testing.T) {
	type row struct {
		X string
		Y *float64
	}
	for _, request := range []files.Request{
		pointsFile(t, csvFormat, "x,y\n", "%.4f,%v\n"),
		pointsFile(t, jsonFormat, "", "{\"x\":\"%.4f\",\"y\":%v}\n"),
	} {
		if allocations := testing.AllocsPerRun(1, func() { drain[row](t, request) }); allocations > benchRows/10 {
			t.Errorf("%v: %v allocations for %d rows", request.Format, allocations, benchRows)
		}
	}
}

type order struct {
	ID, Customer    int
	Region, SKU     string
	Quantity        int
	Price, Discount float64
	Placed          time.Time
	Note            string
}

func BenchmarkOrders(b *testing.B) {
	random, orders := rand.New(rand.NewPCG(1, 2)), make([]order, benchRows)
	for i := range orders {
		orders[i] = order{
			i, random.IntN(1e6), fmt.Sprint("region", random.IntN(100)),
			fmt.Sprint("sku-", random.IntN(1e5)), 1 + random.IntN(50),
			float64(random.IntN(1e5)) / 100, float64(random.IntN(11)) / 100,
			time.Unix(1.7e9+3*int64(i), 0).UTC(), fmt.Sprintf("note %016x", random.Uint64()),
		}
	}
	type twoFields struct {
		SKU      string
		Quantity int
	}
	for _, format := range []files.Format{csvFormat, jsonFormat} {
		request := source(b, format, "")
		if err := writeParts(request, orders); err != nil {
			b.Fatal(err)
		}
		for name, run := range map[string]func(){
			"read":     func() { drain[order](b, request) },
			"read two": func() { drain[twoFields](b, request) },
			"write": func() {
				encoder, _ := format.(files.Writable).NewEncoder(io.Discard,
					&files.Output{}, reflect.TypeFor[order](), true)
				for i := range orders {
					_ = encoder.Write(unsafe.Pointer(&orders[i]))
				}
			},
		} {
			b.Run(format.String()+"/"+name, func(b *testing.B) {
				for b.Loop() {
					run()
				}
			})
		}
	}
}
