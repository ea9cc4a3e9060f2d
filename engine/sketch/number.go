package sketch

import (
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
)

// Unit says what a number stands for.
type Unit uint8

// The units.
const (
	Missing  Unit = iota // nil, or a text such as "NA"
	Other                // not a number
	Integer              // a whole number, or a bool as 0 or 1
	Real                 // any number
	Duration             // seconds
	Time                 // seconds since the Unix epoch
)

// IsNumber reports whether a value of this unit can be drawn.
func (u Unit) IsNumber() bool { return u >= Integer }

// Join is the unit of a field that has had values of both units.
func (u Unit) Join(other Unit) Unit {
	switch {
	case u == other || other == Missing:
		return u
	case u == Missing:
		return other
	case min(u, other) == Integer && max(u, other) == Real:
		return Real
	}
	return Other
}

// A Number is a value as it is drawn.
type Number struct {
	X float64
	// Fine orders large integers and close times, which can differ though their floats do not.
	Fine int64
	Unit Unit
}

func (n Number) less(other Number) bool {
	return n.X < other.X || n.X == other.X && n.Fine < other.Fine
}

const lowBits = 1<<12 - 1 // all that a float64 can lose of 64 bits, and one more

func ofInt(n int64) Number {
	x := float64(n)
	return Number{x, n&lowBits + int64(float64(n&^lowBits)-x), Integer}
}

func ofUint(n uint64) Number {
	x := float64(n)
	return Number{x, int64(n&lowBits) + int64(float64(n&^lowBits)-x), Integer}
}

func ofTime(t time.Time) Number {
	x := float64(t.Unix()) + float64(t.Nanosecond())/1e9
	return Number{x, (t.Unix()-int64(x))*1e9 + int64(t.Nanosecond()), Time}
}

// Float reads a float such that float32(0.1) gives 0.1.
func Float(v reflect.Value) float64 {
	if v.Kind() == reflect.Float64 {
		return v.Float()
	}
	var digits [32]byte
	f, _ := strconv.ParseFloat(string(strconv.AppendFloat(digits[:0], v.Float(), 'g', -1, 32)), 64)
	return f
}

// A Notation is how a file's column writes its numbers and dates.
type Notation = scalar.Notation

// A Reader reads values as numbers. It takes text as a file's reader would for a field of a numeric type,
// since a file that is read without a struct holds nothing else. It is for one goroutine.
type Reader struct {
	// Notation is nil for text that comes from no known file.
	Notation *Notation

	integers, naturals, reals, times *scalar.Parser
	integer                          int64
	natural                          uint64
	real                             float64
	time                             time.Time
}

// Read returns v as a number.
func (r *Reader) Read(v reflect.Value) Number {
	v = Indirect(v)
	switch {
	case v.CanFloat():
		return Number{X: Float(v), Unit: Real}
	case v.CanInt() && v.Type() == durationType:
		return Number{time.Duration(v.Int()).Seconds(), v.Int(), Duration}
	case v.CanInt():
		return ofInt(v.Int())
	case v.CanUint():
		return ofUint(v.Uint())
	case !v.IsValid():
		return Number{}
	case v.Kind() == reflect.Bool && v.Bool():
		return ofInt(1)
	case v.Kind() == reflect.Bool:
		return ofInt(0)
	case v.Kind() == reflect.String:
		n, _ := r.parse(v.String())
		return n
	case v.Type() == timeType:
		t, _ := reflect.TypeAssert[time.Time](v)
		return ofTime(t)
	}
	return Number{Unit: Other}
}

// Exact returns a copy of v or, for a text, of the number or time that it spells.
func (r *Reader) Exact(v reflect.Value) any {
	v = Indirect(v)
	if v.Kind() == reflect.String {
		if n, parsed := r.parse(v.String()); n.Unit.IsNumber() {
			return kept(reflect.ValueOf(parsed))
		}
	}
	return kept(v)
}

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

func isMissing(s string) bool { return scalar.IsMissing(bytesOf(strings.TrimSpace(s))) }

// parse also returns a pointer to the exact value, which is valid until the next call.
func (r *Reader) parse(s string) (Number, any) {
	if isMissing(s) {
		return Number{}, nil
	}
	if r.reals == nil {
		r.start()
	}
	s = strings.TrimSpace(s)
	text := bytesOf(s)
	if r.reals.Parse(unsafe.Pointer(&r.real), text) == nil {
		switch {
		case r.real != math.Trunc(r.real):
		case r.integers.Parse(unsafe.Pointer(&r.integer), text) == nil:
			return ofInt(r.integer), &r.integer
		case r.naturals.Parse(unsafe.Pointer(&r.natural), text) == nil:
			return ofUint(r.natural), &r.natural
		}
		return Number{X: r.real, Unit: Real}, &r.real
	}
	if r.times.Parse(unsafe.Pointer(&r.time), text) != nil {
		month, err := time.Parse("2006-01", s)
		if err != nil {
			return Number{Unit: Other}, nil
		}
		r.time = month
	}
	return ofTime(r.time), &r.time
}

func (r *Reader) start() {
	notation := Notation{Mark: scalar.LikelyPoint}
	if r.Notation != nil {
		notation = *r.Notation
	}
	r.integers = scalar.NewParser(reflect.TypeFor[int64](), notation, nil)
	r.naturals = scalar.NewParser(reflect.TypeFor[uint64](), notation, nil)
	r.reals = scalar.NewParser(reflect.TypeFor[float64](), notation, nil)
	r.times = scalar.NewParser(timeType, notation, nil)
}

// Finite reports whether x is neither NaN nor infinite.
func Finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// A Span is the range of some numbers. The zero Span holds none.
type Span struct {
	Low, High float64
	Any       bool
}

// Add widens the span to hold x.
func (s *Span) Add(x float64) {
	if !s.Any {
		*s = Span{x, x, true}
	}
	s.Low, s.High = min(s.Low, x), max(s.High, x)
}

// Join widens the span to hold another.
func (s *Span) Join(other Span) {
	if other.Any {
		s.Add(other.Low)
		s.Add(other.High)
	}
}

// Half is half the span's length, which cannot overflow.
func (s Span) Half() float64 { return s.High/2 - s.Low/2 }
