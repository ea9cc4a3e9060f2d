package schema

import (
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
	"unsafe"

	library "github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/format/avro"
	"github.com/renoir-go/renoir/engine/internal/worker/format/parquet"
)

func expect(t *testing.T, name, rows, source string) {
	t.Helper()
	s, err := Of(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(s.Columns, s.Rows); got != rows {
		t.Errorf("got rows %s\nwant     %s", got, rows)
	}
	source = strings.ReplaceAll(source, "´", "`")
	if s.Source != source {
		t.Errorf("got\n%s\nwant\n%s", s.Source, source)
	}
}

func save(t *testing.T, content string) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("in", []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestCSV(t *testing.T) {
	save(t,
		"Title\nuser_id;Price (€);ZIP;2024;sold on;ok\n1;1,5;01234;NA;03/04/2024;true\n2;2;99999;7;04/04/2024;FALSE\n")
	expect(t, "in", "[user_id Price (€) ZIP 2024 sold on ok] [[1 1,5 01234 NA 03/04/2024 true] [2 2 99999 7 04/04/2024 FALSE]]", `type Row struct {
	UserID int
	Price  float64 ´csv:"Price (€)"´
	Zip    string
	X2024  *int   ´csv:"2024"´
	SoldOn string // day or month first? for a time.Time, pass renoir.TimeLayout("02/01/2006") or ("01/02/2006")
	Ok     bool
}
rows := renoir.CSV("in", Row{})
`)
}

func TestCSVWithoutHeader(t *testing.T) {
	save(t, "1,2.5\n3,4\n")
	expect(t, "in", "[column1 column2] [[1 2.5] [3 4]]",
		"type Row struct {\n\tColumn1 int\n\tColumn2 float64\n}\nrows := renoir.CSV(\"in\", Row{}, renoir.NoHeader)\n")
}

func TestJSONLines(t *testing.T) {
	save(t,
		`{"n":1,"at":"2024-03-01","tags":["a"],"geo":{"x":1}}`+"\n"+`{"n":1.5,"at":"2024-03-02","tags":[],"late":true}`)
	expect(t, "in", `[n at tags geo late] [[1 2024-03-01 ["a"] {"x":1} ] [1.5 2024-03-02 []  true]]`, `type Row struct {
	N    float64
	At   time.Time
	Tags []string
	Geo  *struct {
		X int
	}
	Late *bool
}
rows := renoir.JSONLines("in", Row{})
`)
}

func TestParquet(t *testing.T) {
	type row struct {
		Name  string
		Score *float32
		At    time.Time
		Seen  map[string][]uint8
	}
	saveRows(t, parquet.Format{}, row{"a", nil, time.Unix(0, 0), map[string][]uint8{"k": []byte("v")}})
	expect(t, "in", "[Name Score At Seen] [[a  1970-01-01T00:00:00Z map[k:v]]]", `type Row struct {
	Name  string
	Score *float32
	At    time.Time
	Seen  map[string][]byte
}
rows := renoir.Parquet("in", Row{})
`)
}

// saveRows writes "in" in a format that holds its own schema.
func saveRows[T any](t *testing.T, format files.Writable, rows ...T) {
	var content strings.Builder
	encoder, err := format.NewEncoder(&content, new(files.Output), reflect.TypeFor[T](), true)
	for i := 0; i < len(rows) && err == nil; i++ {
		err = encoder.Write(unsafe.Pointer(&rows[i]))
	}
	if err != nil || errors.Join(encoder.EndBatch(), encoder.Flush()) != nil {
		t.Fatal("cannot encode the rows: ", err)
	}
	save(t, content.String())
}

func TestParquetWithANullGroupAndKeysThatAreLists(t *testing.T) {
	expect(t, "testdata/nested.parquet", "[at grid] [[{} [{[7] true}]]]", `type Row struct {
	At *struct {
		X int
	}
	Grid []struct {
		Key   []int
		Value bool
	}
}
rows := renoir.Parquet("testdata/nested.parquet", Row{})
`)
}

func TestAvro(t *testing.T) {
	var content strings.Builder
	w, err := ocf.NewWriter(&content, library.MustParse(`{"type": "record", "name": "shop.Sale", "fields": [
		{"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 2}},
		{"name": "at", "type": ["null", {"type": "long", "logicalType": "timestamp-millis"}]},
		{"name": "from", "type": {"type": "enum", "name": "Town", "symbols": ["a", "b"]}},
		{"name": "via", "type": {"type": "map", "values": {"type": "array", "items": "shop.Town"}}},
		{"name": "count", "type": ["int", "string"]},
		{"name": "next", "type": ["null", "Sale"]}]}`))
	if err == nil {
		err = w.Encode(map[string]any{
			"price": big.NewRat(5, 4), "at": nil, "from": "a",
			"via": map[string]any{"k": []any{"b"}}, "count": "7", "next": nil,
		})
	}
	if err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	save(t, content.String())
	expect(t, "in", "[price at from via count next] [[1.25  a map[k:[b]] 7 ]]", `type Row struct {
	Price string
	At    *time.Time
	From  string
	Via   map[string][]string
	Count any
	Next  any
}
rows := renoir.Avro("in", Row{})
`)
	saveRows(t, avro.Format{}, 7)
	if _, err := Of(t.Context(), "in"); !strings.Contains(fmt.Sprint(err), "read it into int") {
		t.Error(err)
	}
}

func TestTheEncodingMayFollowTheFile(t *testing.T) {
	const source = "type Row struct {\n\tName string\n}\nrows := renoir.%s(\"in\", Row{}, renoir.Encoding(\"cp1251\"))\n"
	save(t, "{\"name\": \"\xc8\xe2\xe0\xed\"}\n")
	expect(t, "in cp1251", "[name] [[Иван]]", fmt.Sprintf(source, "JSONLines"))
	save(t, "name\n\xc8\xe2\xe0\xed\n")
	expect(t, `"in" cp1251`, "[name] [[Иван]]", fmt.Sprintf(source, "CSV"))
	if _, err := Of(t.Context(), "in"); !strings.Contains(fmt.Sprint(err), "%schema FILE ENCODING") {
		t.Error(err)
	}
}

func TestAJSONArrayOfNumbersIsNoTable(t *testing.T) {
	save(t, "[1,2,3]\n")
	if err := os.Rename("in", "in.json"); err != nil {
		t.Fatal(err)
	}
	if _, err := Of(t.Context(), "in.json"); !strings.Contains(fmt.Sprint(err), "does not hold objects") {
		t.Error(err)
	}
}

func TestAnAddressIsReadWithItsSecretAndShownWithout(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Get("token") == "hunter2" && r.URL.Path != "/empty" {
			http.ServeFile(w, r, "testdata/nested.parquet")
		}
	}))
	defer server.Close()
	s, err := Of(t.Context(), server.URL+"/a?token=hunter2")
	if err != nil || len(s.Rows) != 1 || !strings.Contains(s.Source, "/a?token=*******") {
		t.Errorf("got %+v: %v", s, err)
	}
	if _, err := Of(t.Context(), server.URL+"/empty?token=hunter2"); !strings.HasSuffix(fmt.Sprint(err), "?... is empty") {
		t.Error(err)
	}
}
