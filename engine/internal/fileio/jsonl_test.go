package fileio_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/format/jsonl"
)

const salesJSON = `{"city_name":"München","unit price":1234.5,"quantity":1200,"sold_on":"2024-03-01T00:00:00Z"}
{"city_name":"Oslo €","unit price":2.125,"quantity":3,"sold_on":"2024-03-25T00:00:00Z","discount":0.5}
{"discount":null,"sold_on":"2024-12-02T00:00:00Z","quantity":40,"unit price":-7,"city_name":"Rome"}
`

func TestJSONLinesHoweverSaved(t *testing.T) {
	for dialect, spelled := range map[string]func(string) string{
		"clean":        replacing(),
		"blank lines":  replacing("\n", "\n\n \n"),
		"spaces":       replacing(`":`, `" : `, ",", " , "),
		"escapes":      replacing("ü", `\u00fc`),
		"key spelling": replacing("city_name", "CityName", "sold_on", "SOLD-ON"),
		"other keys":   replacing("{", `{"_quantity":7,"more":{"a":[1,"}"]},`),
		"numbers":      replacing("1200", "1.2e3", ":40", `:"40"`, ":3,", ":3.0,"),
		"dates":        replacing("01T00:00:00Z", "01", "25T00:00:00Z", "25 00:00:00+0000"),
	} {
		for saving, saved := range savings {
			t.Run(dialect+"/"+saving, func(t *testing.T) {
				expectRows(t, source(t, jsonFormat, saved(spelled(salesJSON))), sales...)
			})
		}
	}
}

func TestBadJSONLines(t *testing.T) {
	type row struct {
		N     int                  `json:",omitempty"`
		Inner struct{ List []int } `json:"inner,omitzero"`
	}
	good := strings.Repeat(`{"n":1}`+"\n", 20_000)
	for bad, parts := range map[string][]string{
		`{"n":"x"}`:                      {`key "n"`, `"x" is not a number`},
		`{"n":1.5}`:                      {"1.5", "whole number"},
		`{"n":null}`:                     {"null", "*int"},
		`{"inner":{"list":[1,{"a":2}]}}`: {`key "inner.list[1]"`, `{"a":2}`},
		`{"n":1`:                         {"line ends"},
		`{"n":01}`:                       {"column 7"},
		`{"n":-}`:                        {"column 6"},
		`{"n":1},`:                       {"column 8"},
		`{n:1}`:                          {"column 2", "double quotes"},
		`[{"n":1}]`:                      {"JSON array"},
		`null`:                           {"null"},
	} {
		t.Run(bad, func(t *testing.T) {
			expectError[row](t, source(t, jsonFormat, good+bad), append(parts, "in:20001:")...)
			got := readWith[row](t, source(t, jsonFormat, bad+"\n{\"n\":2}\n{}", files.Options{SkipBadRows: true}), 1)
			if got.err != nil || got.skipped != 1 || len(got.rows) != 2 || got.rows[0].N != 2 ||
				got.rows[0].Inner.List != nil {
				t.Errorf("skipping gave %+v", got)
			}
		})
	}
}

func TestFieldWhoseKeyNeverComes(t *testing.T) {
	type row struct {
		Name, Town string
		Age        *int
	}
	expectError[row](t, source(t, jsonFormat, `{"name":"a","city":"b"}`), "field Town", `"name", "city"`)
	expectRows(t, source(t, jsonFormat, "{\"name\":\"a\"}\n{\"town\":\"b\"}"), row{Name: "a"}, row{Town: "b"})
	expectError[struct{ Age *int }](t, source(t, jsonFormat, `{"years":3}`), "field Age")
}

func TestAnAbsentKeyIsNoZero(t *testing.T) {
	type inner struct{ X int }
	type row struct {
		N      float64
		At     time.Time `json:"at,omitzero"`
		Inner  inner
		Text   string `json:",omitempty"`
		Sure   bool   `json:",omitempty"`
		Others []inner
	}
	const good = `{"n":1,"inner":{"x":2}}` + "\n"
	expectRows(t, source(t, jsonFormat, good), row{N: 1, Inner: inner{2}})
	for bad, part := range map[string]string{
		`{"inner":{"x":2}}`:                     `no key "N"`,
		`{"n":1}`:                               `no key "Inner"`,
		`{"n":1,"inner":null}`:                  "missing value",
		`{"n":1,"inner":{}}`:                    `no key "X"`,
		`{"n":1,"inner":{"x":2},"others":[{}]}`: `"others[0]"`,
	} {
		expectError[row](t, source(t, jsonFormat, good+bad), "in:2:", part, "make it a pointer")
	}
}

func TestTheClosestKeyCounts(t *testing.T) {
	type row struct {
		V  *int `json:"v"`
		ID *string
	}
	lines := func(values ...string) files.Request { return source(t, jsonFormat, strings.Join(values, "\n")) }
	expectRows(t, lines(`{"v":3,"V":8}`, `{"V":9,"v":4}`, `{"V":7}`), row{V: new(3)}, row{V: new(4)}, row{})
	expectRows(t, lines(`{"_id":"a"}`, `{"id":"b"}`), row{}, row{ID: new("b")})
	expectRows(t, lines(`{"_id":"a"}`), row{ID: new("a")})
	expectRows(t, lines(`{"Id":"a"}`, `{"id":"b"}`), row{ID: new("a")}, row{ID: new("b")})
	expectError[row](t, lines(`{"Id":"a","id":"b"}`), "several keys", "ID")
	expectRows(t, lines(`{"a,b":1,"a b":2}`), struct {
		A int `json:"'a,b'"`
		B int `json:"a b"`
	}{1, 2})
}

func TestIntegersInAnAnyAreExact(t *testing.T) {
	const text = "[1,9007199254740992,9007199254740993,1152921504606846976,-18446744073709551615,0.12345678901234568]\n"
	want := []any{
		1.0,
		float64(1 << 53),
		int64(1<<53 + 1),
		int64(1 << 60),
		json.Number("-18446744073709551615"),
		0.12345678901234568,
	}
	expectRows(t, source(t, jsonFormat, text), want)
	expectText(t, target(t, jsonFormat, "out"), text, want)
}

func TestJSONDocuments(t *testing.T) {
	document := jsonl.Document{}
	spread := strings.NewReplacer(`,"`, ",\n  \"").Replace
	array := "[" + strings.Replace(salesJSON, "}\n", "},", 2) + "]"
	for _, text := range []string{array, spread(array), spread(salesJSON), strings.ReplaceAll(salesJSON, "\n", "")} {
		for _, saved := range savings {
			expectRows(t, source(t, document, saved(text)), sales...)
		}
	}
	expectRows(t, source(t, document, `["a]\"", "\\"] ["c"]`), `a]"`, `\`, "c")
	expectRows(t, source(t, document, "[[1,2],[3]]"), []int{1, 2}, []int{3})
	expectRows(t, source(t, document, "[1,2]\n[3]"), []int{1, 2}, []int{3})
	expectRows(t, source(t, document, "1 2\n3"), 1, 2, 3)
	expectRows[sale](t, source(t, document, " [ ] "))

	type row struct{ N int }
	good := "[" + strings.Repeat("{\r\n\"n\":1},\r\n", 10_000)
	for bad, parts := range map[string][]string{
		"{\n\"n\":\"x\"}]":       {"in:20002:", "not a number"},
		"{\n\"n\" 1}]":           {"in:20002:", "column 5", "colon"},
		`{"n":1} {"n":1}]`:       {"in:20001:", "comma"},
		`{"n":1}`:                {"truncated"},
		`{"n":1`:                 {"in:20001:", "truncated"},
		"{\"n\":1,\n\"\xe9\":1}": {"in:20002:", "renoir.Encoding"},
	} {
		expectError[row](t, source(t, document, good+bad), parts...)
	}
	expectRows(t, source(t, document, `[{"n":"x"},{"n":2}]`, options{SkipBadRows: true}), row{2})
	expectError[row](t, source(t, jsonFormat, good), "renoir.JSON")
}
