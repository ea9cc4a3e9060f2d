package scalar

import "encoding/binary"

// A Word is eight bytes of text, the first one lowest, to be searched in one step.
type Word uint64

const eachByte = 0x0101010101010101

// WordAt returns the word that starts at text[i].
func WordAt(text []byte, i int) Word { return Word(binary.LittleEndian.Uint64(text[i:])) }

// Repeated returns a word of one byte.
func Repeated(c byte) Word { return Word(c) * eachByte }

// Matches returns the top bit of each byte that is the same in both words.
func (w Word) Matches(other Word) uint64 {
	const low = 0x7f * eachByte
	x := uint64(w ^ other)
	return ^((x&low + low) | x | low)
}
