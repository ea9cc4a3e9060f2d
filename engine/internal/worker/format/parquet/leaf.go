package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// A value is one of a page.Window's words or texts.
type value struct {
	word uint64
	text string
}

// A leaf says what a column's stored values mean.
type leaf struct {
	kind   scalar.Kind // None for bytes that are not known to be text
	goType string      // that suits it best
	// text writes a value out. It is the way to any type that has no quicker one.
	text func(dst []byte, v value) []byte
	// One of these is set for the kinds Int and Uint, Float, Time, and Duration.
	whole    func(v value) int64
	float    func(v value) float64
	time     func(v value) time.Time
	duration func(v value) (time.Duration, error)
}

func leafOf(n *node) leaf {
	switch logical := n.element.logicalType().(type) {
	case *format.DateType:
		return timeLeaf(time.DateOnly, func(v value) time.Time { return time.Unix(int64(v.word)*86400, 0) })
	case *format.TimestampType:
		return timeLeaf("", timestampIn(logical.Unit.Value.Duration()))
	case *format.TimeType:
		l := durationLeaf(countOf(logical.Unit.Value.Duration()))
		l.whole = func(v value) int64 { return int64(v.word) * int64(logical.Unit.Value.Duration()) }
		return l
	case *format.DecimalType:
		return decimalLeaf(logical, n.column.HasTexts())
	case *format.UUIDType:
		return leaf{goType: "string", text: func(dst []byte, v value) []byte {
			return fmt.Appendf(dst, "%x-%x-%x-%x-%x", v.text[:4], v.text[4:6], v.text[6:8], v.text[8:10], v.text[10:])
		}}
	case *format.Float16Type:
		return floatLeaf(32, halfFloat)
	case *format.StringType, *format.EnumType, *format.JsonType, *format.NullType:
		return leaf{kind: scalar.String, goType: "string", text: appendBytes}
	case *format.IntType:
		if !logical.IsSigned {
			return unsignedLeaf(int(logical.BitWidth))
		}
	}
	return storedLeaf(n)
}

// storedLeaf is for a column that has no logical type.
func storedLeaf(n *node) leaf {
	switch stored := n.column.Type; {
	case n.element.converted(deprecated.Interval):
		return durationLeaf(interval)
	case n.unit != 0 && stored == format.Int64:
		l := durationLeaf(countOf(n.unit))
		l.whole = signed // an integer field gets the count, as in Arrow
		return l
	case stored == format.Boolean:
		return leaf{kind: scalar.Bool, goType: "bool", text: func(dst []byte, v value) []byte {
			return strconv.AppendBool(dst, v.word != 0)
		}}
	case stored == format.Int32 || stored == format.Int64:
		return leaf{kind: scalar.Int, goType: "int", whole: signed,
			text: func(dst []byte, v value) []byte { return strconv.AppendInt(dst, signed(v), 10) }}
	case stored == format.Float:
		return floatLeaf(32, func(v value) float64 { return float64(math.Float32frombits(uint32(v.word))) })
	case stored == format.Double:
		return floatLeaf(64, func(v value) float64 { return math.Float64frombits(v.word) })
	case stored == format.Int96:
		return timeLeaf("", julianTime)
	}
	return leaf{goType: "[]byte", text: appendBytes}
}

func signed(v value) int64 { return int64(v.word) }

func appendBytes(dst []byte, v value) []byte { return append(dst, v.text...) }

func unsignedLeaf(bits int) leaf {
	mask := uint64(math.MaxUint64) >> (64 - bits)
	return leaf{kind: scalar.Uint, goType: "uint" + strconv.Itoa(bits),
		whole: func(v value) int64 { return int64(v.word & mask) },
		text:  func(dst []byte, v value) []byte { return strconv.AppendUint(dst, v.word&mask, 10) }}
}

func floatLeaf(bits int, float func(value) float64) leaf {
	return leaf{kind: scalar.Float, goType: "float" + strconv.Itoa(bits), float: float,
		text: func(dst []byte, v value) []byte { return scalar.AppendFloat(dst, float(v), bits) }}
}

func halfFloat(v value) float64 {
	low, high := v.text[0], v.text[1]
	exponent, fraction := int(high>>2&0x1f), float64(int(high&3)<<8|int(low))
	x := math.Ldexp(fraction+1024, exponent-25)
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		x = math.Inf(1)
	case exponent == 0x1f:
		x = math.NaN()
	}
	return math.Copysign(x, float64(int8(high)))
}

func timeLeaf(layout string, at func(value) time.Time) leaf {
	return leaf{kind: scalar.Time, goType: "time.Time", time: at,
		text: func(dst []byte, v value) []byte { return scalar.AppendTime(dst, at(v).UTC(), layout) }}
}

func timestampIn(unit time.Duration) func(value) time.Time {
	switch unit {
	case time.Millisecond:
		return func(v value) time.Time { return time.UnixMilli(int64(v.word)) }
	case time.Microsecond:
		return func(v value) time.Time { return time.UnixMicro(int64(v.word)) }
	}
	return func(v value) time.Time { return time.Unix(0, int64(v.word)) }
}

// julianTime reads an older timestamp: nanoseconds of the day, then the Julian day.
func julianTime(v value) time.Time {
	const julianEpoch = 2440588
	nanos, day := binary.LittleEndian.Uint64([]byte(v.text)), binary.LittleEndian.Uint32([]byte(v.text[8:]))
	return time.Unix((int64(int32(day))-julianEpoch)*86400, int64(nanos))
}

func durationLeaf(duration func(value) (time.Duration, error)) leaf {
	text := func(dst []byte, v value) []byte {
		d, err := duration(v)
		switch {
		case err == nil:
			return append(dst, d.String()...)
		case v.text == "":
			return strconv.AppendInt(dst, signed(v), 10)
		}
		months, days, millis := intervalParts(v)
		return fmt.Appendf(dst, "%d months %d days %v", months, days, time.Duration(millis)*time.Millisecond)
	}
	return leaf{kind: scalar.Duration, goType: "time.Duration", duration: duration, text: text}
}

var errLongDuration = errors.New("is longer than the 292 years that a time.Duration can hold; read it as a string")

func countOf(unit time.Duration) func(value) (time.Duration, error) {
	return func(v value) (time.Duration, error) {
		d := time.Duration(v.word) * unit
		if d/unit != time.Duration(v.word) {
			return 0, errLongDuration
		}
		return d, nil
	}
}

func intervalParts(v value) (months, days, millis int32) {
	part := func(i int) int32 { return int32(binary.LittleEndian.Uint32([]byte(v.text[4*i:]))) }
	return part(0), part(1), part(2)
}

func interval(v value) (time.Duration, error) {
	months, days, millis := intervalParts(v)
	if months != 0 {
		return 0, errors.New("has months, which are of no fixed length; read it as a string")
	}
	return countOf(time.Millisecond)(value{word: uint64(int64(days)*86_400_000 + int64(uint32(millis)))})
}

func decimalLeaf(decimal *format.DecimalType, inBytes bool) leaf {
	scale := int(decimal.Scale)
	if scale < 0 || scale > 1000 {
		panic("a decimal's scale is impossible")
	}
	l := leaf{kind: scalar.Float, goType: rowtype.DecimalSketch(int(decimal.Precision), scale),
		text: func(dst []byte, v value) []byte { return appendDecimal(dst, v, scale) }}
	if power := math.Pow10(scale); !inBytes && scale <= 22 {
		l.float = func(v value) float64 {
			if n := signed(v); -1<<53 < n && n < 1<<53 {
				return float64(n) / power // both are exact, so it is rounded once
			}
			x, _ := strconv.ParseFloat(string(l.text(nil, v)), 64)
			return x
		}
	}
	return l
}

func appendDecimal(dst []byte, v value, scale int) []byte {
	unscaled := big.NewInt(signed(v))
	if v.text != "" {
		unscaled.SetBytes([]byte(v.text))
		if v.text[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(v.text))))
		}
	}
	if unscaled.Sign() < 0 {
		dst = append(dst, '-')
	}
	digits := fmt.Sprintf("%0*d", scale+1, unscaled.Abs(unscaled))
	dst = append(dst, digits[:len(digits)-scale]...)
	if scale > 0 {
		dst = append(append(dst, '.'), digits[len(digits)-scale:]...)
	}
	return dst
}
