package text

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Count writes n with separators: 1,234,567.
func Count[N int | int64](n N) string {
	s := strconv.FormatInt(int64(n), 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Plural counts a regular noun: "1 row", "2,000 rows".
func Plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

// Float writes f to six significant digits, but keeps the whole part and two
// decimals of a large number, which may be a count or an amount of money.
func Float(f float64) string {
	size := math.Abs(f)
	if !(size >= 1e-4 && size < 1e15) {
		return strconv.FormatFloat(f, 'g', 6, 64)
	}
	decimals := max(5-int(math.Floor(math.Log10(size))), 2)
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(f, 'f', decimals, 64), "0"), ".")
}

// Floats writes a column of numbers with the same decimals, so that their
// points line up. If their sizes differ too much, each is written as by Float.
func Floats(values []float64) []string {
	const longest = 12
	cells := make([]string, len(values))
	whole, decimals, exponents := 0, 0, false
	for i, f := range values {
		cells[i] = Float(f)
		before, after, _ := strings.Cut(cells[i], ".")
		whole, decimals = max(whole, len(before)), max(decimals, len(after))
		exponents = exponents || strings.Contains(cells[i], "e")
	}
	if !exponents && whole+decimals <= longest {
		for i, f := range values {
			cells[i] = strconv.FormatFloat(f, 'f', decimals, 64)
		}
	}
	return cells
}

// Duration writes a measured time to about three digits: "12.3 ms", "2m05s".
func Duration(d time.Duration) string {
	if d >= time.Minute {
		d = d.Round(time.Second)
		pad := func(n time.Duration) string { return strconv.Itoa(100 + int(n%60))[1:] }
		if d >= time.Hour {
			return strconv.Itoa(int(d/time.Hour)) + "h" + pad(d/time.Minute) + "m"
		}
		return strconv.Itoa(int(d/time.Minute)) + "m" + pad(d/time.Second) + "s"
	}
	size, unit := float64(d)/1e3, "µs"
	for _, next := range []string{"ms", "s"} {
		if size >= 999.5 {
			size, unit = size/1e3, next
		}
	}
	decimals := 0
	if size < 99.95 && unit != "µs" {
		decimals = 1
	}
	return strconv.FormatFloat(size, 'f', decimals, 64) + " " + unit
}
