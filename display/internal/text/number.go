package text

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// A Precision is the most digits that a float may have and still be written
// exactly. A longer one is rounded to six, though a large one keeps its whole
// part and two decimals.
type Precision int

const (
	// Data leaves prices, coordinates and measurements as they were written down.
	Data Precision = 10
	// Computed is for the results of calculations, whose last digits say little.
	Computed Precision = 6
)

// Float writes one number.
func (p Precision) Float(f float64) string {
	if !isPlain(f) {
		return strconv.FormatFloat(f, 'g', 6, 64)
	}
	s := strconv.FormatFloat(f, 'f', p.decimals(f, 6), 64)
	if strings.Contains(s, ".") {
		s = strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
	}
	return s
}

// isPlain reports whether f reads well without an exponent.
func isPlain(f float64) bool { return f == 0 || math.Abs(f) >= 1e-4 && math.Abs(f) < 1e15 }

// decimals is the number that show f exactly if it is short, and otherwise to so many digits.
func (p Precision) decimals(f float64, digits int) int {
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(math.Abs(f), 'f', -1, 64), ".")
	if len(fraction) <= 2 || len(strings.TrimLeft(whole+fraction, "0")) <= int(p) {
		return len(fraction)
	}
	return max(digits-1-int(math.Floor(math.Log10(math.Abs(f)))), 2)
}

// Floats writes a column of numbers with the same decimals, so that their
// points line up. If their sizes differ too much, each is written as by Float.
func (p Precision) Floats(values []float64) []string {
	longest := int(p) + 3
	largest, needed, plain := 0.0, 0, true
	for _, f := range values {
		if !math.IsNaN(f) && !math.IsInf(f, 0) {
			largest, needed, plain = max(largest, math.Abs(f)), max(needed, p.decimals(f, 4)), plain && isPlain(f)
		}
	}
	needed = max(needed, p.decimals(largest, 6))
	cells := make([]string, len(values))
	for i, f := range values {
		cells[i] = p.Float(f)
		if plain && len(strconv.FormatFloat(largest, 'f', needed, 64)) <= longest {
			cells[i] = strconv.FormatFloat(f, 'f', needed, 64)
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
