package summary

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// A keyFiller writes one part of each of a batch's keys, which start as zero.
type keyFiller func(b *batch.Batch, keys *batch.Column)

func newKeyFiller(c *flow.Context, keys []Key, index int) keyFiller {
	key := keys[index]
	t, offset := keyPart(c.Shape().Key.Real, index, len(keys))
	var within uintptr
	if key.Nullable {
		within = t.Field(1).Offset
	}
	r := newReader(c, key.Path)
	assign := copierOf(r.typ)
	if key.FloatStep > 0 || key.WholeStep > 0 {
		assign = rounder(c, r.typ, key)
	}
	loneText := len(keys) == 1 && t.Kind() == reflect.String // the usual key, which is worth a loop of its own
	return func(b *batch.Batch, keys *batch.Column) {
		found := r.read(b)
		if loneText && found.list == nil {
			texts := batch.Underlying[string](keys)
			first, stride := found.steps()
			for i := range texts {
				texts[i] = *nth[string](first, stride, int32(i))
			}
			return
		}
		for i := range found.count {
			from, to := found.at(i), unsafe.Add(keys.Pointer(i), offset)
			c.At = i
			switch {
			case from == nil && key.Nullable:
				continue
			case from == nil:
				c.Fail(errors.New("an element is nil, and so has no key; Filter those out first"))
			case key.Nullable:
				*(*bool)(to) = true
			}
			assign(unsafe.Add(to, within), from)
		}
	}
}

// rounder returns a copier that rounds down to the key's step.
func rounder(c *flow.Context, t reflect.Type, key Key) copier {
	if t == reflect.TypeFor[time.Time]() {
		return func(to, from unsafe.Pointer) {
			*(*time.Time)(to) = floorTime(*(*time.Time)(from), time.Duration(key.WholeStep))
		}
	}
	return func(to, from unsafe.Pointer) {
		x, floor := reflect.NewAt(t, from).Elem(), reflect.NewAt(t, to).Elem()
		switch step := key.WholeStep; {
		case x.CanFloat():
			floor.SetFloat(floorFloat(x.Float(), key.FloatStep, t.Bits()))
		case x.CanUint():
			floor.SetUint(x.Uint() - x.Uint()%uint64(step))
		default:
			rest := x.Int() % step
			if rest < 0 {
				rest += step
			}
			floor.SetInt(x.Int() - rest)
			if floor.Int() != x.Int()-rest || floor.Int() > x.Int() {
				c.Fail(fmt.Errorf("%d, rounded down to a multiple of %d, does not fit in %s", x.Int(), step, t.Kind()))
			}
		}
	}
}

// floorFloat takes a number within rounding error of a multiple to be on it: by steps of 0.1, 0.3 stays 0.3.
func floorFloat(x, step float64, bits int) float64 {
	tolerance := 0x1p-51
	if bits == 32 {
		tolerance = 0x1p-24
	}
	steps := x / step
	if math.IsInf(steps, 0) {
		return x
	}
	if nearest := math.Round(steps); math.Abs(steps-nearest) <= math.Abs(steps)*tolerance {
		steps = nearest
	}
	if steps == 0 {
		return 0 // not -0, which would name the whole group
	}
	// A step such as 0.1 is no float, but the quotient of two.
	for scale := 1.0; scale <= 1e15; scale *= 10 {
		if whole := math.Round(step * scale); whole/scale == step {
			return math.Floor(steps) * whole / scale
		}
	}
	return math.Floor(steps) * step
}

// floorTime goes by the clock of the time's own zone, so that a day starts at its midnight.
func floorTime(t time.Time, step time.Duration) time.Time {
	_, offset := t.Zone()
	shift := time.Duration(offset) * time.Second
	clock := t.Add(shift).UTC().Truncate(step)
	floor := clock.Add(-shift).In(t.Location())
	if _, then := floor.Zone(); then == offset {
		return floor
	}
	// The clocks have changed since the step began.
	year, month, day := clock.Date()
	return time.Date(year, month, day, clock.Hour(), clock.Minute(), clock.Second(), clock.Nanosecond(), t.Location())
}
