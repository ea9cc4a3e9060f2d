package state

import (
	"math/rand/v2"
	"reflect"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
)

// Sizes are estimates from a few values that are picked by chance, so that measuring costs the same for any number.
const (
	sampledValues = 6
	// deepest bounds the references that are followed, and so ends cycles.
	deepest = 5
)

// BatchBytes estimates the memory that a batch takes, with all that its elements refer to.
func BatchBytes(b *batch.Batch) int64 {
	const overhead = 160
	return overhead + columnBytes(&b.Values) + columnBytes(&b.Keys) + 8*int64(cap(b.Stamps))
}

// ElementsIn returns how many elements like those of a batch take about that many bytes: from 1 up to most.
func ElementsIn(bytes int, b *batch.Batch, most int) int {
	size := 8 * int64(len(b.Stamps))
	for _, c := range [...]*batch.Column{&b.Values, &b.Keys} {
		if c.Len() == 0 {
			continue
		}
		size += int64(c.Len()) * int64(c.Type().Size())
		if !c.Type().Flat() {
			size += sampleBytes(c.Reflect(), 2, deepest)
		}
	}
	return int(min(max(int64(bytes)*int64(b.Len())/max(size, 1), 1), int64(most)))
}

// ValueBytes estimates the memory that a value takes, with all that it refers to.
func ValueBytes(value any) int64 { return referredBytes(reflect.ValueOf(value), deepest+1) }

func columnBytes(c *batch.Column) int64 {
	if c.Cap() == 0 {
		return 0
	}
	bytes := int64(c.Cap()) * int64(c.Type().Size())
	if !c.Type().Flat() {
		bytes += sampleBytes(c.Reflect(), sampledValues, deepest)
	}
	return bytes
}

// sampleBytes estimates what a slice's or an array's elements refer to, from one in each of some equal stretches.
func sampleBytes(list reflect.Value, samples, depth int) (bytes int64) {
	samples = min(samples, list.Len())
	for i := range samples {
		lo, hi := i*list.Len()/samples, (i+1)*list.Len()/samples
		bytes += int64(hi-lo) * referredBytes(list.Index(lo+rand.IntN(hi-lo)), depth)
	}
	return bytes
}

// referredBytes estimates the memory that v refers to, without its own.
func referredBytes(v reflect.Value, depth int) (bytes int64) {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return int64(v.Len())
	case kind == reflect.Array:
		return sampleBytes(v, 2, depth)
	case kind == reflect.Struct && v.Type() != reflect.TypeFor[time.Time](): // times share their locations
		for i := range v.NumField() {
			bytes += referredBytes(v.Field(i), depth)
		}
	case depth == 0:
	case kind == reflect.Slice:
		return int64(v.Cap())*int64(v.Type().Elem().Size()) + sampleBytes(v, 2, depth-1)
	case (kind == reflect.Pointer || kind == reflect.Interface) && !v.IsNil():
		return int64(v.Elem().Type().Size()) + referredBytes(v.Elem(), depth-1)
	case kind == reflect.Map:
		for key, value := range v.Seq2() { // which starts at a random entry
			cells := int64(max(8, 2*v.Len())) * int64(key.Type().Size()+value.Type().Size())
			return cells + int64(v.Len())*(referredBytes(key, depth-1)+referredBytes(value, depth-1))
		}
	}
	return bytes
}
