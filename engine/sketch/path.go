package sketch

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/renoir-go/renoir/internal/common/reflection"
)

// A Row is an element with its key: that of a map or a keyed stream, the round
// of a state, or else its index.
type Row struct {
	Key, Value reflect.Value
	// Metrics are those of a loop's round.
	Metrics []float64
}

// A Path leads to a part of every row.
type Path struct {
	InKey bool
	// InMetrics says that the steps start at the row's metrics.
	InMetrics bool
	Steps     []Step
}

// A Step leads into a struct or a list by index, or into a map by key.
type Step struct {
	Index int
	Key   any
}

// In returns the part, or the zero Value if the row has none: there is
// nil on the way to it, a list is too short, or a map lacks the key.
func (p *Path) In(row Row) reflect.Value {
	v := row.Value
	if p.InKey {
		v = row.Key
	} else if p.InMetrics {
		v = reflect.ValueOf(row.Metrics)
	}
	for _, s := range p.Steps {
		v = Indirect(v)
		switch {
		case v.Kind() == reflect.Struct:
			v = reflection.Field(v, s.Index)
		case v.Kind() == reflect.Map:
			v = entry(v, s.Key)
		case v.IsValid() && s.Index < v.Len():
			v = v.Index(s.Index)
		default:
			return reflect.Value{}
		}
	}
	return v
}

func entry(m reflect.Value, key any) reflect.Value {
	k, want := reflect.ValueOf(key), m.Type().Key()
	switch {
	case key == nil:
		k = reflect.Zero(want)
	case k.Type() != want:
		k = k.Convert(want)
	}
	return m.MapIndex(k)
}

// Indirect follows pointers and interfaces. It gives the zero Value for nil.
func Indirect(v reflect.Value) reflect.Value {
	const longestChain = 64 // a pointer may point to itself
	for range longestChain {
		if k := v.Kind(); k != reflect.Pointer && k != reflect.Interface {
			break
		}
		v = v.Elem()
	}
	return v
}

// kept returns what v is or points to, as a value that outlives its batch.
func kept(v reflect.Value) any {
	v = Indirect(v)
	if !v.IsValid() {
		return nil
	}
	return v.Interface()
}

// Identity returns a text that is equal for the values that make one group.
func Identity(v any) string { return string(appendIdentity(nil, reflect.ValueOf(v), 0)) }

// appendIdentity appends bytes that are equal for equal values, and that sort as numbers, times and strings do.
func appendIdentity(dst []byte, v reflect.Value, depth int) []byte {
	const deepest, longest, sign = 8, 1000, 1 << 63
	v = Indirect(v)
	if !v.IsValid() || depth == deepest || len(dst) > longest {
		return append(dst, 0)
	}
	dst = append(dst, byte(v.Kind()))
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return append(append(dst, v.String()[:min(v.Len(), longest)]...), 0)
	case v.CanInt():
		return binary.BigEndian.AppendUint64(dst, uint64(v.Int())^sign)
	case v.CanUint():
		return binary.BigEndian.AppendUint64(dst, v.Uint())
	case v.CanFloat() && math.IsNaN(v.Float()):
		return append(dst, 0)
	case v.CanFloat() && v.Float() < 0:
		return binary.BigEndian.AppendUint64(dst, ^math.Float64bits(v.Float()))
	case v.CanFloat():
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Float())|sign)
	case kind == reflect.Bool && v.Bool():
		return append(dst, 1)
	case kind == reflect.Bool:
		return append(dst, 0)
	case v.Type() == timeType:
		t, _ := reflect.TypeAssert[time.Time](v)
		dst = binary.BigEndian.AppendUint64(dst, uint64(t.Unix())^sign)
		return binary.BigEndian.AppendUint32(dst, uint32(t.Nanosecond()))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			dst = appendIdentity(dst, reflection.Field(v, i), depth+1)
		}
	case kind == reflect.Array || kind == reflect.Slice:
		for i := range min(v.Len(), longest) {
			dst = appendIdentity(dst, v.Index(i), depth+1)
		}
	case kind == reflect.Map:
		return appendEntries(dst, v, depth+1)
	default:
		dst = fmt.Append(dst, v)
	}
	return append(dst, 0)
}

func appendEntries(dst []byte, m reflect.Value, depth int) []byte {
	var entries [][]byte
	for key, v := range m.Seq2() {
		entries = append(entries, appendIdentity(appendIdentity(nil, key, depth), v, depth))
	}
	slices.SortFunc(entries, bytes.Compare)
	return append(append(dst, bytes.Join(entries, nil)...), 0)
}
