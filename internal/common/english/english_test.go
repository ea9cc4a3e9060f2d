package english

import "testing"

func TestCounts(t *testing.T) {
	for _, c := range [][2]string{
		{Count(0), "0"},
		{Count(-123456), "-123,456"},
		{Count(1234567), "1,234,567"},
		{Plural(0, "row"), "0 rows"},
		{Plural(1, "row"), "1 row"},
		{Plural(2000, "row"), "2,000 rows"},
		{PlainPlural(1, "row"), "1 row"},
		{PlainPlural(2000, "row"), "2000 rows"},
	} {
		if got, want := c[0], c[1]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
