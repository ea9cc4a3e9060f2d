package journal

import (
	"hash/crc32"
	"math/bits"
	"os"
	"reflect"
	"time"
	"unsafe"
)

// An outcome tells whether two runs gave a variable the same value, without keeping either.
type outcome struct {
	// recipe is a hash of the statement's text and of what it read.
	recipe uint64
	// sample is a hash of the value, or of parts of it unless whole is set.
	sample uint64
	whole  bool
	// digest is a hash of all of a large value, or 0. It is taken only when a comparison is coming: see digest.go.
	digest uint64
	// proof says that the digest has left nothing out, such as a library's object.
	proof bool
}

func (o outcome) same(other outcome) bool {
	if o.digest != 0 && other.digest != 0 && o.digest != other.digest {
		return false
	}
	// Recipes may differ for one value: what a compiled call has read is known less exactly than an interpreted one's.
	return o.sample == other.sample && (o.whole && other.whole || o.proof && other.proof || o.recipe == other.recipe)
}

// identity is equal for outcomes that are the same.
func (o outcome) identity() uint64 {
	if o.whole {
		return o.sample
	}
	return hash([2]uint64{o.recipe, o.sample})
}

// hash takes a string, a pair of them, or up to two words of numbers. It has no seed, for a journal may change process.
func hash[T comparable](v T) uint64 {
	switch v := any(v).(type) {
	case string:
		return hashData(unsafe.Slice(unsafe.StringData(v), len(v)))
	case [2]string:
		return mix(hash(v[0]), hash(v[1]))
	}
	var words [2]uint64
	*(*T)(unsafe.Pointer(&words)) = v
	return mix(words[0], words[1])
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// hashData joins two checksums that processors have instructions for.
func hashData(data []byte) uint64 {
	return mix(uint64(crc32.ChecksumIEEE(data))<<32|uint64(crc32.Checksum(data, castagnoli)), uint64(len(data)))
}

func mix(a, b uint64) uint64 {
	fold := func(x uint64) uint64 {
		high, low := bits.Mul64(x^0x9e3779b97f4a7c15, 0xd6e8feb86659fd93)
		return high ^ low
	}
	return fold(fold(a) + b)
}

// These bound a sample to about a millisecond.
const (
	mostParts = 20_000
	mostBytes = 4 << 20
	maxDepth  = 200
)

// mostFileBytes bounds what hashFiles reads.
const mostFileBytes = 8 << 20

// hashFiles stands in for the parts of a value that a sample leaves out. It takes small files by their contents,
// so that writing the same again changes nothing, and others by their size and time.
func hashFiles(paths []string) (sum uint64) {
	budget := int64(mostFileBytes)
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case err != nil || !info.Mode().IsRegular():
			sum += hash(path) // that of a file on a server holds its version
		case info.Size() > budget:
			sum += hash([2]int64{info.Size(), info.ModTime().UnixNano()})
		case info.Size() > 0: // the system's own files have no size, and a read of one may block
			budget -= info.Size()
			contents, _ := os.ReadFile(path)
			sum += hashData(contents)
		}
	}
	return sum
}

// A sampler hashes values. It calls none of their methods.
type sampler struct {
	parts, bytes int
	partial      bool
	// full, if not nil, lifts the bounds.
	full *traversal
}

func sampleOf(typeKey string, v reflect.Value) (sample uint64, whole bool) {
	var s sampler
	sample = hash([2]uint64{hash(typeKey), s.hash(v, 0)})
	return sample, !s.partial
}

func (s *sampler) hash(v reflect.Value, depth int) uint64 {
	if s.full == nil {
		s.parts++
	}
	if s.parts > mostParts || depth > maxDepth && s.full == nil {
		s.partial = true
		return 0
	}
	switch {
	case v.CanInt():
		return hash(v.Int())
	case v.CanUint():
		return hash(v.Uint())
	case v.CanFloat():
		return hashBits(v.Float())
	case v.CanComplex():
		return hashBits(v.Complex())
	}
	switch v.Kind() {
	case reflect.Bool:
		return hash(v.Bool())
	case reflect.String:
		return s.hashBytes(unsafe.Slice(unsafe.StringData(v.String()), v.Len()))
	case reflect.Slice, reflect.Array:
		if s.full != nil && v.Kind() == reflect.Slice {
			return s.hashOnce(v, depth)
		}
		return s.hashElements(v, depth)
	case reflect.Struct:
		var sum uint64
		for i := range v.NumField() {
			sum = hash([2]uint64{sum, s.hash(v.Field(i), depth+1)})
		}
		return sum
	}
	return s.hashReferent(v, depth)
}

// hashBits takes a NaN for equal to itself.
func hashBits[T float64 | complex128](x T) uint64 {
	return hashData(unsafe.Slice((*byte)(unsafe.Pointer(&x)), unsafe.Sizeof(x)))
}

func (s *sampler) hashBytes(data []byte) uint64 {
	if s.full != nil {
		return hashData(data)
	}
	n := min(len(data), mostBytes-s.bytes)
	s.bytes += n
	s.partial = s.partial || n < len(data)
	return hash([2]uint64{uint64(len(data)), hashData(data[:n])})
}

func (s *sampler) hashElements(v reflect.Value, depth int) uint64 {
	element := v.Type().Elem()
	if v.Kind() == reflect.Slice && element.Kind() <= reflect.Complex128 {
		return s.hashBytes(unsafe.Slice((*byte)(v.UnsafePointer()), v.Len()*int(element.Size())))
	}
	const mostElements = mostParts / 10
	stride := 1 + v.Len()/mostElements
	if s.full != nil {
		stride = 1
	}
	s.partial = s.partial || stride > 1
	sum := uint64(v.Len())
	for i := 0; i < v.Len() && s.parts <= mostParts; i += stride {
		sum = hash([2]uint64{sum, s.hash(v.Index(i), depth+1)})
	}
	return sum
}

func (s *sampler) hashReferent(v reflect.Value, depth int) uint64 {
	switch {
	case v.IsNil():
		return 0
	case v.Kind() == reflect.Interface:
		return hash([2]uint64{hash(v.Elem().Type().String()), s.hash(v.Elem(), depth+1)})
	case v.Type() == reflect.TypeFor[*time.Location]():
		return hash((*time.Location)(v.UnsafePointer()).String())
	case s.full != nil && (v.Kind() == reflect.Map || v.Kind() == reflect.Pointer && isPlainData(v.Type().Elem())):
		return s.hashOnce(v, depth)
	case v.Kind() == reflect.Map:
		return s.hashEntries(v, depth)
	case v.Kind() == reflect.Pointer && isOwn(v.Type().Elem()):
		return hash(s.hash(v.Elem(), depth+1))
	}
	// A library's object may be in use elsewhere, and functions and channels cannot be looked into.
	s.partial = true
	return 1
}

func isOwn(t reflect.Type) bool { return t.PkgPath() == "" || t.PkgPath() == "main" }

// hashEntries must not depend on the map's order, so it takes all of them or none.
func (s *sampler) hashEntries(m reflect.Value, depth int) uint64 {
	sum, bytes := uint64(m.Len()), s.bytes
	for entry := m.MapRange(); entry.Next() && s.parts <= mostParts; {
		sum += hash([2]uint64{s.hash(entry.Key(), depth+1), s.hash(entry.Value(), depth+1)})
	}
	if s.parts > mostParts || s.bytes >= mostBytes {
		s.parts, s.bytes, s.partial = mostParts+1, bytes, true
		return uint64(m.Len())
	}
	return sum
}
