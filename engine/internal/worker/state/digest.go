package state

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/codec"
)

// A digest stands for a key in an index. It is the key itself if that
// fits, so that comparing follows no pointer, and otherwise the key's hash.
type digest struct{ low, high uint64 }

const (
	digestSize = 16
	// hashed is the high word of a digest that is a hash. That of a short string ends with its length.
	hashed = 0xff << 56
)

// place need only be the same within a process, and so can be cheaper than the hash that exchanges use.
func (d digest) place() uint32 {
	hi, lo := bits.Mul64(d.low^0x9e3779b97f4a7c15, bits.RotateLeft64(d.high*0xc2b2ae3d27d4eb4f, 31)^0xd6e8feb86659fd93)
	return uint32((hi ^ lo) * 0x9e3779b97f4a7c15 >> 32)
}

// digestBytes is for keys of at most digestSize bytes.
func digestBytes(keys *batch.Column, digests []digest) {
	size := keys.Type().Size()
	if size == 8 {
		for i, key := range batch.Underlying[[8]byte](keys) {
			digests[i] = digest{low: binary.LittleEndian.Uint64(key[:])}
		}
		return
	}
	if size == digestSize {
		for i, key := range batch.Underlying[[digestSize]byte](keys) {
			digests[i] = digestOf(&key)
		}
		return
	}
	for i := range digests {
		var padded [digestSize]byte
		copy(padded[:], unsafe.Slice((*byte)(keys.Pointer(i)), size))
		digests[i] = digestOf(&padded)
	}
}

func digestOf(b *[digestSize]byte) digest {
	return digest{binary.LittleEndian.Uint64(b[:8]), binary.LittleEndian.Uint64(b[8:])}
}

// prefixMasks selects a digest's first bytes, by their number.
var prefixMasks = func() (masks [digestSize]digest) {
	var ones [digestSize]byte
	for n := range masks {
		masks[n], ones[n] = digestOf(&ones), 0xff
	}
	return masks
}()

// digestStrings reports whether any digest is a hash.
//
// Branching on a word's length would be mispredicted half the time. So, like the runtime's
// own string functions, it reads past a short string's end where that stays within the page.
//
//go:nocheckptr
//go:norace
func digestStrings(keys []string, digests []digest) (anyHashed bool) {
	const smallestPage = 4096
	for i, key := range keys {
		n := len(key)
		if n >= digestSize {
			digests[i], anyHashed = digest{codec.HashString(key), hashed}, true
			continue
		}
		var padded [digestSize]byte
		data := unsafe.Pointer(unsafe.StringData(key))
		if n > 0 && uintptr(data)%smallestPage <= smallestPage-digestSize {
			padded = *(*[digestSize]byte)(data)
		} else {
			copy(padded[:], key)
		}
		d, mask := digestOf(&padded), prefixMasks[n]
		digests[i] = digest{d.low & mask.low, d.high&mask.high | uint64(n)<<56}
	}
	return anyHashed
}
