package parquet

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"
	"time"
	"unsafe"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/format/jsonl"
)

// A leaf says what a column's stored values mean.
type leaf struct {
	kind   scalar.Kind // None for bytes that are not known to be text
	goType string      // that suits it best
	// text writes a value out. It is the way to any type that has no quicker one.
	text func(dst []byte, v *pq.Value) []byte
	// One of these is set for the kinds Int, Uint and Duration, Float, and Time.
	whole func(v *pq.Value) int64
	float func(v *pq.Value) float64
	time  func(v *pq.Value) time.Time
}

func leafOf(c *pq.Column) leaf {
	stored := c.Type().Kind()
	whole := (*pq.Value).Int64
	if stored == pq.Int32 {
		whole = func(v *pq.Value) int64 { return int64(v.Int32()) }
	}
	switch logical := logicalType(c).(type) {
	case *format.DateType:
		return timeLeaf(time.DateOnly, func(v *pq.Value) time.Time { return time.Unix(whole(v)*86400, 0) })
	case *format.TimestampType:
		unit := unitOf(logical.Unit)
		perSecond := int64(time.Second) / unit
		return timeLeaf("", func(v *pq.Value) time.Time { return time.Unix(whole(v)/perSecond, whole(v)%perSecond*unit) })
	case *format.TimeType:
		unit := unitOf(logical.Unit)
		return leaf{kind: scalar.Duration, goType: "time.Duration", whole: func(v *pq.Value) int64 { return whole(v) * unit },
			text: func(dst []byte, v *pq.Value) []byte { return append(dst, time.Duration(whole(v)*unit).String()...) }}
	case *format.DecimalType:
		return leaf{kind: scalar.Float, goType: "float64", text: func(dst []byte, v *pq.Value) []byte { return appendDecimal(dst, v, whole, int(logical.Scale)) }}
	case *format.UUIDType:
		return leaf{goType: "string", text: func(dst []byte, v *pq.Value) []byte {
			b := v.ByteArray()
			return fmt.Appendf(dst, "%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}}
	case *format.Float16Type:
		return floatLeaf(32, halfFloat)
	case *format.StringType, *format.EnumType, *format.JsonType, *format.NullType:
		return leaf{kind: scalar.String, goType: "string", text: appendBytes}
	case *format.IntType:
		if !logical.IsSigned {
			mask := uint64(math.MaxUint64) >> (64 - logical.BitWidth)
			return leaf{kind: scalar.Uint, goType: "uint" + strconv.Itoa(int(logical.BitWidth)), whole: func(v *pq.Value) int64 { return whole(v) & int64(mask) },
				text: func(dst []byte, v *pq.Value) []byte { return strconv.AppendUint(dst, uint64(whole(v))&mask, 10) }}
		}
	}
	switch stored {
	case pq.Boolean:
		return leaf{kind: scalar.Bool, goType: "bool", text: func(dst []byte, v *pq.Value) []byte { return strconv.AppendBool(dst, v.Boolean()) }}
	case pq.Int32, pq.Int64:
		return leaf{kind: scalar.Int, goType: "int", whole: whole, text: func(dst []byte, v *pq.Value) []byte { return strconv.AppendInt(dst, whole(v), 10) }}
	case pq.Float:
		return floatLeaf(32, func(v *pq.Value) float64 { return float64(v.Float()) })
	case pq.Double:
		return floatLeaf(64, (*pq.Value).Double)
	case pq.Int96: // older timestamps: nanoseconds of the day, then the Julian day
		return timeLeaf("", func(v *pq.Value) time.Time {
			const julianEpoch = 2440588
			words := v.Int96()
			return time.Unix((int64(words[2])-julianEpoch)*86400, int64(words[1])<<32|int64(words[0]))
		})
	}
	return leaf{goType: "[]byte", text: appendBytes}
}

func appendBytes(dst []byte, v *pq.Value) []byte { return append(dst, v.ByteArray()...) }

func timeLeaf(layout string, at func(*pq.Value) time.Time) leaf {
	return leaf{kind: scalar.Time, goType: "time.Time", time: at,
		text: func(dst []byte, v *pq.Value) []byte { return scalar.AppendTime(dst, at(v).UTC(), layout) }}
}

func floatLeaf(bits int, float func(*pq.Value) float64) leaf {
	return leaf{kind: scalar.Float, goType: "float" + strconv.Itoa(bits), float: float,
		text: func(dst []byte, v *pq.Value) []byte { return scalar.AppendFloat(dst, float(v), bits) }}
}

func unitOf(unit format.TimeUnit) int64 {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return int64(time.Millisecond)
	case *format.MicroSeconds:
		return int64(time.Microsecond)
	}
	return 1
}

func halfFloat(v *pq.Value) float64 {
	b := v.ByteArray()
	exponent, fraction := int(b[1]>>2&0x1f), float64(int(b[1]&3)<<8|int(b[0]))
	x := math.Ldexp(fraction+1024, exponent-25)
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		x = math.Inf(1)
	case exponent == 0x1f:
		x = math.NaN()
	}
	return math.Copysign(x, float64(int8(b[1])))
}

func appendDecimal(dst []byte, v *pq.Value, whole func(*pq.Value) int64, scale int) []byte {
	unscaled := big.NewInt(whole(v))
	if v.Kind() == pq.ByteArray || v.Kind() == pq.FixedLenByteArray {
		b := v.ByteArray()
		if unscaled.SetBytes(b); len(b) > 0 && b[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
		}
	}
	if unscaled.Sign() < 0 {
		dst = append(dst, '-')
	}
	digits := fmt.Sprintf("%0*d", scale+1, unscaled.Abs(unscaled))
	if dst = append(dst, digits[:len(digits)-scale]...); scale > 0 {
		dst = append(append(dst, '.'), digits[len(digits)-scale:]...)
	}
	return dst
}

// A storeFunc stores a column's value in the zero value at dst. Its error completes a sentence.
type storeFunc func(dst unsafe.Pointer, v *pq.Value) error

func (r *Rows) bindLeaf(n *node, t reflect.Type) (readFunc, error) {
	l := leafOf(n.column)
	store := r.storeFor(l, n.column, t)
	if store == nil {
		return nil, r.mismatch(n, t)
	}
	c := &cursor{column: n.column.Index()}
	r.cursors = append(r.cursors, c)
	return func(dst unsafe.Pointer) {
		v := c.next()
		if err := store(dst, v); err != nil {
			r.blame(n, fmt.Errorf("%s %w", files.Quote(l.text(nil, v)), err))
		}
	}, nil
}

// storeFor returns nil if no value of the column could make sense as a t.
func (r *Rows) storeFor(l leaf, c *pq.Column, t reflect.Type) storeFunc {
	parser := scalar.NewParser(t, scalar.Notation{Mark: scalar.LikelyPoint, Layout: r.layout, Order: scalar.OrderOfLayout(r.layout)}, &r.arena)
	kind, isBytes := parser.Kind, l.kind == scalar.None || l.kind == scalar.String
	_, isJSON := logicalType(c).(*format.JsonType)
	var text []byte
	switch {
	case l.whole != nil && (kind == scalar.Int || kind == scalar.Uint || kind == scalar.Duration && (l.kind == kind || r.file.own)):
		return func(dst unsafe.Pointer, v *pq.Value) error {
			if n := l.whole(v); n < 0 && l.kind != scalar.Uint {
				return parser.SetWhole(dst, -uint64(n), true)
			}
			return parser.SetWhole(dst, uint64(l.whole(v)), false)
		}
	case l.float != nil && kind == scalar.Float && t.Bits() == 64:
		return func(dst unsafe.Pointer, v *pq.Value) error { *(*float64)(dst) = l.float(v); return nil }
	case l.time != nil && kind == scalar.Time:
		return func(dst unsafe.Pointer, v *pq.Value) error { *(*time.Time)(dst) = l.time(v).UTC(); return nil }
	case l.kind == scalar.Bool && kind == scalar.Bool:
		return func(dst unsafe.Pointer, v *pq.Value) error { *(*bool)(dst) = v.Boolean(); return nil }
	case isBytes && kind == scalar.None && !isJSON && holdsBytes(t):
		return storeBytes(t)
	case isBytes && (kind == scalar.None && (isJSON || l.kind == scalar.String && t.Kind() != reflect.Interface) || isJSON && kind != scalar.String):
		decoder := jsonl.NewDecoder(t, r.layout, &r.arena)
		return func(dst unsafe.Pointer, v *pq.Value) error {
			if err := decoder.Decode(dst, v.ByteArray()); err != nil {
				return fmt.Errorf("is not JSON for a %s: %w", rowtype.TypeName(t), err)
			}
			return nil
		}
	case isBytes && kind != scalar.None, kind == scalar.String, kind == scalar.Text,
		l.kind.IsNumber() && (kind.IsNumber() || kind == scalar.Bool || kind == scalar.Time):
		return func(dst unsafe.Pointer, v *pq.Value) error {
			text = l.text(text[:0], v)
			return parser.Parse(dst, text)
		}
	}
	return nil
}

// holdsBytes reports whether t is stored as plain bytes.
func holdsBytes(t reflect.Type) bool {
	return (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) && t.Elem().Kind() == reflect.Uint8
}

func storeBytes(t reflect.Type) storeFunc {
	return func(dst unsafe.Pointer, v *pq.Value) error {
		target, data := reflect.NewAt(t, dst), v.ByteArray()
		switch {
		case t.Kind() == reflect.Slice:
			target.Elem().SetBytes(append([]byte{}, data...))
		case len(data) != t.Len():
			return fmt.Errorf("does not have the length of a %s", rowtype.TypeName(t))
		default:
			copy(target.Elem().Bytes(), data)
		}
		return nil
	}
}
