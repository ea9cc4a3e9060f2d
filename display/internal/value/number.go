package value

import (
	"math"
	"reflect"
	"strconv"
	"time"

	"github.com/renoir-go/renoir/display/internal/text"
	"github.com/renoir-go/renoir/engine/sketch"
)

// Measure writes a number of a unit. A time is given in UTC.
func Measure(x float64, unit sketch.Unit) string {
	switch {
	case unit == sketch.Time && math.Abs(x) < 1e15:
		return formatTime(ToTime(x).Round(time.Millisecond), true)
	case unit == sketch.Duration && math.Abs(x) < math.MaxInt64/1e9:
		return time.Duration(math.Round(Rounded(x, 6) * 1e9)).String()
	}
	return text.Computed.Float(x)
}

// ToTime is the time that a number of unit Time stands for.
func ToTime(seconds float64) time.Time {
	whole, fraction := math.Modf(seconds)
	return time.Unix(int64(whole), int64(math.Round(fraction*1e6))*1e3).UTC()
}

// Number reads v as a number, and text as one from no known file.
func Number(v reflect.Value) (float64, sketch.Unit) {
	n := new(sketch.Reader).Read(v)
	return n.X, n.Unit
}

// MayBeNumber reports whether Number can succeed for values of t.
func MayBeNumber(t reflect.Type) bool {
	_, unit := Number(reflect.Zero(Pointee(t)))
	return unit != sketch.Other
}

// IsQuantity reports whether t holds amounts, and not codes with names, such as time.Weekday.
func IsQuantity(t reflect.Type) bool {
	t = Pointee(t)
	zero := reflect.Zero(t)
	return zero.CanFloat() || t == durationType || (zero.CanInt() || zero.CanUint()) && !HasText(t)
}

// Rounded rounds x to so many significant digits.
func Rounded(x float64, digits int) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	return x
}
