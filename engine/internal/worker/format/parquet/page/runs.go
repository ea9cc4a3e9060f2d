package page

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/bitpack"
)

// runs decodes the format's mixture of repeated and bit-packed numbers, which holds levels and
// dictionary indexes. It expands only what is asked for: a few bytes may stand for billions.
type runs struct {
	data  []byte
	width int // in bits

	repeats int // left of value
	value   int32
	groups  int // of eight packed numbers, left at the start of data
	group   [8]int32
	unread  int // at the end of group
}

func (r *runs) nextRun() {
	header, length := binary.Uvarint(r.data)
	if length <= 0 || r.width > 32 {
		panic("a page's levels or indexes end too early")
	}
	r.data = r.data[length:]
	count := int(min(header>>1, 1<<31))
	if header&1 == 1 {
		r.groups = count
		return
	}
	var value [4]byte
	size := (r.width + 7) / 8
	copy(value[:size], r.data)
	r.data = r.data[size:]
	r.repeats, r.value = count, int32(binary.LittleEndian.Uint32(value[:]))
}

// skipRepeats passes over the next n numbers if they are one run of a value.
func (r *runs) skipRepeats(value int32, n int) bool {
	if r.repeats+r.groups+r.unread == 0 {
		r.nextRun()
	}
	if r.repeats < n || r.value != value {
		return false
	}
	r.repeats -= n
	return true
}

// read returns the next n numbers, in a buffer that it may grow.
func (r *runs) read(buffer *[]int32, n int) []int32 {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	for rest := *buffer; len(rest) > 0; {
		filled := 0
		switch {
		case r.unread > 0:
			filled = copy(rest, r.group[8-r.unread:])
			r.unread -= filled
		case r.repeats > 0:
			filled = min(r.repeats, len(rest))
			for i := range rest[:filled] {
				rest[i] = r.value
			}
			r.repeats -= filled
		case r.groups > 0 && len(rest) >= 8:
			filled = 8 * min(r.groups, len(rest)/8)
			r.unpack(rest[:filled])
		case r.groups > 0:
			r.unpack(r.group[:])
			r.unread = 8
		default:
			r.nextRun()
		}
		rest = rest[filled:]
	}
	return *buffer
}

// unpack fills whole groups.
func (r *runs) unpack(numbers []int32) {
	groups := len(numbers) / 8
	r.groups -= groups
	if r.width == 0 {
		clear(numbers)
		return
	}
	size := groups * r.width
	if len(r.data) <= size-r.width { // some writers leave out the unused end of the last group
		panic("a page's levels or indexes end too early")
	}
	bitpack.Unpack(numbers, r.data[:size], uint(r.width))
	r.data = r.data[min(size, len(r.data)):]
}
