package describe

import (
	"math"
	"reflect"
	"time"

	"github.com/renoir-go/renoir/display/internal/value"
)

// A column gathers what is said about one field. Numbers and times are
// measured, and other values but lists counted. Text from a file read without a struct
// gets both, until it turns out not to be numbers.
type column struct {
	value.Field
	untyped         bool
	measure, counts bool

	count             int64
	unit              value.Unit
	low, high         float64
	lowest, highest   reflect.Value // the same, exactly
	sum, compensation float64       // of the values times sumScale
	tally             tally
}

// sumScale keeps a sum of huge values finite. As a power of two, it costs no precision.
const sumScale = 0x1p-64

func newColumn(f value.Field) *column {
	t := value.Pointee(f.Type)
	c := &column{Field: f, untyped: f.InMap() && t.Kind() == reflect.String || t.Kind() == reflect.Interface}
	c.measure = c.untyped || value.IsQuantity(t) || t == reflect.TypeFor[time.Time]()
	isList := t.Kind() == reflect.Slice || t.Kind() == reflect.Array || t.Kind() == reflect.Map
	c.counts = c.untyped || !c.measure && (!isList || value.HasText(t))
	return c
}

func (c *column) add(v reflect.Value) {
	if v = value.Indirect(v); !v.IsValid() {
		return
	}
	if v.Kind() == reflect.String && (v.Len() == 0 || c.untyped && value.IsBlank(v.String())) {
		return
	}
	if c.measure {
		x, unit := value.Number(v)
		if math.IsNaN(x) || unit == value.Missing {
			return
		}
		if c.unit = c.unit.Join(unit); c.unit == value.Other || v.Kind() == reflect.Bool {
			c.measure = false
		} else {
			c.addNumber(x, v)
		}
	}
	if c.counts {
		c.tally.add(v)
	}
	c.count++
}

func (c *column) addNumber(x float64, v reflect.Value) {
	// Large integers and close times can differ though their floats do not.
	tie := func(with reflect.Value) int {
		if c.untyped || math.Abs(x) < 1<<53 && c.unit != value.Time {
			return 0
		}
		return value.Compare(v, with)
	}
	if c.count == 0 || x < c.low || x == c.low && tie(c.lowest) < 0 {
		c.low, c.lowest = x, assign(c.lowest, v)
	}
	if c.count == 0 || x > c.high || x == c.high && tie(c.highest) > 0 {
		c.high, c.highest = x, assign(c.highest, v)
	}
	// Neumaier's summation: the mean of a billion values is still right to the digits shown.
	x *= sumScale
	sum := c.sum + x
	if math.Abs(c.sum) >= math.Abs(x) {
		c.compensation += c.sum - sum + x
	} else {
		c.compensation += x - sum + c.sum
	}
	c.sum = sum
}

// assign copies v, into old if it can: in sorted data every value is a new maximum.
func assign(old, v reflect.Value) reflect.Value {
	if !old.IsValid() || old.Type() != v.Type() {
		return value.Copy(v)
	}
	old.Set(v)
	return old
}

func (c *column) isMeasured() bool { return c.measure && (c.count > 0 || !c.untyped) }

// measures returns the minimum, the mean and the maximum.
func (c *column) measures() []string {
	if c.count == 0 {
		return []string{"", "", ""}
	}
	sum := c.sum
	if !math.IsInf(sum, 0) {
		sum += c.compensation
	}
	mean := sum / float64(c.count) / sumScale
	if c.unit == value.Time && c.high-c.low > 60 {
		mean = math.Round(mean)
	}
	average := c.unit.Format(mean)
	if t, ok := value.AsTime(c.lowest); ok {
		average = value.Cell.String(reflect.ValueOf(value.ToTime(mean).In(t.Location())))
	}
	return []string{value.Cell.String(c.lowest), average, value.Cell.String(c.highest)}
}
