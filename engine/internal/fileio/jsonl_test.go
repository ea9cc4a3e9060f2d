package fileio_test

import (
	"strings"
	"testing"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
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
		N     int
		Inner struct{ List []int } `json:"inner,omitzero"`
	}
	good := strings.Repeat(`{"n":1}`+"\n", 20_000)
	for bad, parts := range map[string][]string{
		`{"n":"x"}`:                      {`key "n"`, `"x" is not a number`},
		`{"n":1.5}`:                      {"1.5", "whole number"},
		`{"n":null}`:                     {"null", "*int"},
		`{"inner":{"list":[1,{"a":2}]}}`: {`key "inner.list[1]"`, `{"a":2}`},
		`{"n":1`:                         {"line ends"},
		`{"n":1},`:                       {"column 8"},
		`{n:1}`:                          {"column 2", "double quotes"},
		`[{"n":1}]`:                      {"JSON array"},
		`null`:                           {"null"},
	} {
		t.Run(bad, func(t *testing.T) {
			expectError[row](t, source(t, jsonFormat, good+bad), append(parts, "in:20001:")...)
			got := readWith[row](t, source(t, jsonFormat, bad+"\n{\"n\":2}\n{}", files.Options{SkipBadRows: true}), 1)
			if got.err != nil || got.skipped != 1 || len(got.rows) != 2 || got.rows[0].N != 2 || got.rows[0].Inner.List != nil {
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
