package text

import (
	"math"
	"strings"
	"testing"
	"time"
)

func TestWriting(t *testing.T) {
	third := 1.0 / 3
	column := func(values ...float64) string { return strings.Join(Data.Floats(values), " ") }
	for _, c := range [][2]string{
		{Data.Float(100), "100"}, {Data.Float(third), "0.333333"}, {Data.Float(40.712776), "40.712776"},
		{Data.Float(1e7 + third), "10000000.33"},
		{Data.Float(1e-7 * third), "3.33333e-08"}, {Data.Float(math.NaN()), "NaN"},
		{column(18, 39.15, math.Inf(1)), "18.00 39.15 +Inf"},
		{column(100*third, third), "33.3333 0.3333"},
		{Computed.Float(14.74609375), "14.7461"},
		{column(1, 1e-9), "1 1e-09"},
		{Duration(1500), "2 µs"}, {Duration(999_700), "1.0 ms"}, {Duration(123 * time.Millisecond), "123 ms"},
		{Duration(125 * time.Second), "2m05s"}, {Duration(61 * time.Minute), "1h01m"},
		{Cut("帝企鹅", 4), "帝…"}, {Right("鹅", 3), " 鹅"}, {Prefix("aé", 2), "a"},
		{Escape("a\tb\u009b\ufffd"), `a\tb\u009b` + "\ufffd"}, {EscapeLines("a\r\nb\r"), "a\nb\\r"},
		{Bar(0.001, 4), "▏"}, {Bar(0.5, 3), "█▌"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
