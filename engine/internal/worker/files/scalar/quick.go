package scalar

import (
	"encoding/binary"
	"math/bits"
)

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// LeadingFloat reads the usual short decimal at the start of text, and returns
// its length, or 0 if there is none. Its digits and its power of ten are both
// exact as floats, so one division rounds correctly.
func LeadingFloat(text []byte, mark Mark) (x float64, length int) {
	sign := 0
	if len(text) > 0 && text[0] == '-' {
		sign = 1
	}
	digits, end := accumulate(0, text, sign)
	count, decimals := end-sign, 0
	if end < len(text) && mark != UnknownMark && text[end] == mark.Char() {
		start := end + 1
		digits, end = accumulate(digits, text, start)
		decimals = end - start
	}
	count += decimals
	if count == 0 || count >= len(powersOfTen) {
		return 0, 0
	}
	x = float64(digits) / powersOfTen[decimals]
	if sign == 1 {
		x = -x
	}
	return x, end
}

// LeadingInt is LeadingFloat for a whole number that surely fits.
func LeadingInt(text []byte) (n int64, length int) {
	sign := 0
	if len(text) > 0 && text[0] == '-' {
		sign = 1
	}
	n, end := accumulate(0, text, sign)
	if end == sign || end-sign > 18 {
		return 0, 0
	}
	if sign == 1 {
		n = -n
	}
	return n, end
}

var wholePowersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// accumulate appends to n the digits from text[i] on, and returns where they end. It takes
// up to seven in one step, since the end of a loop over them would often be mispredicted.
func accumulate(n int64, text []byte, i int) (int64, int) {
	const ones = 0x0101010101010101
	if i+8 <= len(text) {
		values := binary.LittleEndian.Uint64(text[i:]) ^ '0'*ones
		if overNine := (values + (0x80-10)*ones | values) & (0x80 * ones); overNine != 0 {
			count := bits.TrailingZeros64(overNine) / 8 & 7
			values = values << 8 << (56 - 8*count) // the digits, after leading zeros
			values = (values*10 + values>>8) & 0x00ff00ff00ff00ff
			values = (values*100 + values>>16) & 0x0000ffff0000ffff
			return n*wholePowersOfTen[count] + int64(uint32(values*10000+values>>32)), i + count
		}
	}
	for ; i < len(text) && isDigit(text[i]); i++ {
		n = n*10 + int64(text[i]-'0')
	}
	return n, i
}

// Char returns the character of a mark that is not unknown.
func (m Mark) Char() byte {
	if m == LikelyPoint {
		return '.'
	}
	return byte(m)
}
