package scalar

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"
	"unsafe"
)

func parse[T any](text string, notation Notation) (v T, err error) {
	err = NewParser(reflect.TypeFor[T](), notation, new(Arena)).Parse(unsafe.Pointer(&v), []byte(text))
	return v, err
}

// expect checks texts against the value that they print as, or a part of their error after "!".
func expect[T any](t *testing.T, notation Notation, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		got, err := parse[T](text, notation)
		part, fails := strings.CutPrefix(want, "!")
		if fails && (err == nil || !strings.Contains(err.Error(), part)) ||
			!fails && (err != nil || fmt.Sprint(got) != want) {
			t.Errorf("%q with %+v: got %v, %v; want %s", text, notation, got, err, want)
		}
	}
}

func TestNumbers(t *testing.T) {
	expect[float64](t, Notation{}, map[string]string{
		"1.5": "1.5", "1,5": "1.5", "0,123": "0.123", "1234,567": "1234.567",
		".5": "0.5", "5.": "5", "+1e3": "1000", "1,5E-1": "0.15",
		"1,234.5": "1234.5", "1.234,5": "1234.5", "1 234,5": "1234.5",
		"1'234.5": "1234.5", "1,23,456": "123456", "1.000.000": "1e+06",
		"−2": "-2", "(2)": "-2", "2-": "-2", "NaN": "NaN", "-inf": "-Inf",
		"1,234": "!ambiguous", "1.234": "!ambiguous", "1e999": "!range",
		"": "!not a number", "-": "!not a number", ".": "!not a number",
		"1.2.3": "!not a number", "1,2,3": "!not a number", "1 2": "!not a number",
		"0x10": "!not a number", "1_000": "!not a number",
		"5 kg": "!not a number", "5%": "!not a number", "--5": "!not a number", "1.234,5.6": "!not a number",
	})
	expect[float64](t, Notation{Mark: Point},
		map[string]string{"1,234": "1234", "1.234": "1.234", "1,5": "!DecimalComma", "0x1p4": "!not a number"})
	expect[float64](t, Notation{Mark: Comma},
		map[string]string{"1,234": "1.234", "1.234": "1234", "1.5": "!DecimalPoint"})
	expect[float32](t, Notation{Mark: LikelyPoint},
		map[string]string{"1,234": "!ambiguous", "1.234": "1.234", "1e40": "!range"})
	expect[int64](t, Notation{Mark: LikelyPoint}, map[string]string{
		"-9223372036854775808": "-9223372036854775808",
		"9223372036854775808":  "!range", "9007199254740993.0": "9007199254740993",
		"1,234": "1234", "1,000": "!ambiguous", "1.000": "1",
		"1.234": "!whole", "1.2e3": "1200", "120e-1": "12", "1e-1": "!whole", "1e30": "!range", "0e999999999": "0",
	})
	expect[uint8](t, Notation{}, map[string]string{"255": "255", "256": "!range", "-1": "!range", "-0": "0"})
}

func TestTimes(t *testing.T) {
	const midnight, afternoon = "2024-03-01 00:00:00 +0000 UTC", "2024-03-01 14:05:00 +0000 UTC"
	expect[time.Time](t, Notation{}, map[string]string{
		"2024-03-01": midnight, "2024/3/1": midnight, "20240301": midnight,
		"1.3.2024": midnight, "01-MAR-24": midnight, "Friday, March 1st, 2024": midnight,
		"2024-03-01 14:05": afternoon, "20240301T140500Z": afternoon,
		"Fri, 01 Mar 2024 14:05:00 GMT": afternoon, "Mar 1, 2024, 2:05\u202fPM": afternoon, afternoon: afternoon,
		"2024-03-01T14:05:00.1234567891+05:30": "2024-03-01 14:05:00.123456789 +0530 +0530",
		"2024-03-01 14:05:00 -0500 EST":        "2024-03-01 14:05:00 -0500 -0500",
		"3/13/99":                              "1999-03-13 00:00:00 +0000 UTC",
		"01/03/2024":                           "!ambiguous",
		"2024-02-30":                           "!exists", "2024-03-01 25:00": "!exists", "13/13/2024": "!exists",
		"2024-03-01 14:05 CST": "!time zone", "45352": "!excel",
		"24-03-01": "!TimeLayout", "14:05": "!TimeLayout", "soon": "!TimeLayout",
	})
	expect[time.Time](t, Notation{Order: MonthFirst},
		map[string]string{"03/01/2024": midnight, "13/01/2024": "!day first"})
	expect[time.Time](t, Notation{Layout: "06-01-02 15h04"},
		map[string]string{"24-03-01 14h05": afternoon, "soon": "!does not fit"})
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"0.1", "-0", "123456789012.345", "1,234.5e3", "2024-03-01T14:05:00.5+01:00", "1 Mar 24 2:05 pm",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		x, err := parse[float64](text, Notation{Mark: Point})
		want, wantErr := strconv.ParseFloat(text, 64)
		if wantErr == nil && !strings.ContainsAny(text, "xX_") &&
			(err != nil || math.Float64bits(x) != math.Float64bits(want)) {
			t.Errorf("got %v, %v; want %v", x, err, want)
		}
		if n, nErr := parse[int32](text, Notation{Mark: Point}); nErr == nil && (err != nil || float64(n) != x) {
			t.Errorf("as an int it is %v, but as a float %v, %v", n, x, err)
		}
		at, err := parse[time.Time](text, Notation{})
		var exact time.Time
		if exact.UnmarshalText([]byte(text)) == nil && exact.Format(time.RFC3339Nano) == text &&
			err == nil && !at.Equal(exact) {
			t.Errorf("got %v, want %v", at, exact)
		}
	})
}
