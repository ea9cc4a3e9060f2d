package scalar

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"unicode/utf8"
	"unsafe"
)

// A Mark is the character before a number's fraction.
type Mark byte

// The marks.
const (
	UnknownMark Mark = 0
	Point       Mark = '.'
	Comma       Mark = ','
	// LikelyPoint is for a file that has shown no mark: 1.234 is taken as it looks, but 1,234 is not.
	LikelyPoint Mark = 1
)

var (
	errNumber   = errors.New("is not a number")
	errFraction = errors.New("is not a whole number; make the field a float64")
	errRange    = errors.New("is out of range for the field's type")
	errHasComma = errors.New("has a decimal comma, but the file is being read with decimal points; " +
		"pass renoir.DecimalComma if all its numbers have commas")
	errHasPoint = errors.New("has a decimal point, but the file is being read with decimal commas; " +
		"pass renoir.DecimalPoint if all its numbers have points")
	errCommaAmbiguous = Ambiguity("is ambiguous: the comma may mark decimals or thousands; " +
		"pass renoir.DecimalComma for decimals, or renoir.DecimalPoint for thousands")
	errPointAmbiguous = Ambiguity("is ambiguous: the point may mark decimals or thousands; " +
		"pass renoir.DecimalPoint for decimals, or renoir.DecimalComma for thousands")
)

// An Ambiguity is a value with two readings.
type Ambiguity string

func (a Ambiguity) Error() string { return string(a) }

// IsAmbiguous reports whether err is about a value that an option would make
// readable. Such a row is not bad, and skipping it would lose good data.
func IsAmbiguous(err error) bool {
	_, ok := errors.AsType[Ambiguity](err)
	return ok
}

// view returns text as a string that must not outlive it.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func parseFloat(text []byte, mark Mark, bits int) (float64, error) {
	if (mark == Point || mark == LikelyPoint) && !bytes.ContainsAny(text, "_xX") {
		if x, err := strconv.ParseFloat(view(text), bits); err == nil {
			return x, nil
		}
	}
	n, ok := spell(text)
	if !ok {
		// What is left for strconv is NaN and the infinities.
		if x, err := strconv.ParseFloat(view(text), bits); err == nil && (math.IsNaN(x) || math.IsInf(x, 0)) {
			return x, nil
		}
		return 0, errNumber
	}
	var buffer [32]byte
	plain, err := n.appendPlain(buffer[:0], mark)
	if err != nil {
		return 0, err
	}
	x, err := strconv.ParseFloat(string(plain), bits)
	if err != nil {
		return 0, errRange
	}
	return x, nil
}

// parseWhole reads any spelling of a whole number, such as 1,200 or 12.0 or
// 1.2e3, exactly.
func parseWhole(text []byte, mark Mark) (magnitude uint64, negative bool, err error) {
	n, ok := spell(text)
	if !ok {
		return 0, false, errNumber
	}
	if n.either && n.assume(mark) == UnknownMark && !bytes.HasSuffix(n.body, []byte("000")) {
		mark = n.mark.other() // only as thousands is it a whole number
	}
	var buffer [32]byte
	plain, err := n.appendPlain(buffer[:0], mark)
	if err != nil {
		return 0, false, err
	}
	digits, _, _ := bytes.Cut(bytes.TrimPrefix(plain, []byte{'-'}), []byte{'e'})
	whole, _, _ := bytes.Cut(digits, []byte{'.'})
	places := len(whole) + n.exponent
	for _, c := range digits {
		switch {
		case c == '.':
		case places <= 0 && c != '0':
			return 0, false, errFraction
		case places > 0:
			if magnitude > (math.MaxUint64-uint64(c-'0'))/10 {
				return 0, false, errRange
			}
			magnitude, places = magnitude*10+uint64(c-'0'), places-1
		}
	}
	for ; places > 0 && magnitude > 0; places-- {
		if magnitude > math.MaxUint64/10 {
			return 0, false, errRange
		}
		magnitude *= 10
	}
	return magnitude, n.negative, nil
}

func (m Mark) other() Mark { return Point + Comma - m }

// A spelling is a number as people write it, taken apart.
type spelling struct {
	negative bool
	body     []byte // digits and separators
	exponent int
	mark     Mark // the decimal mark that the separators show, if any
	either   bool // its one separator, mark, might also stand between thousands
}

// MarkOf returns the decimal mark that a number shows, and whether it needs
// one to be known before it can be read.
func MarkOf(text []byte) (mark Mark, ambiguous, isNumber bool) {
	n, ok := spell(text)
	if !ok || n.either {
		return UnknownMark, ok, ok
	}
	return n.mark, false, true
}

func spell(text []byte) (n spelling, ok bool) {
	n.body, n.negative = cutSign(bytes.TrimSpace(text))
	if i := bytes.IndexAny(n.body, "eE"); i >= 0 {
		exponent, err := strconv.ParseInt(view(n.body[i+1:]), 10, 32)
		if err != nil {
			return n, false
		}
		n.body, n.exponent = n.body[:i], int(exponent)
	}
	points, commas := bytes.Count(n.body, []byte{'.'}), bytes.Count(n.body, []byte{','})
	whole, fraction := n.body, []byte(nil)
	if last := bytes.LastIndexAny(n.body, ".,"); last >= 0 {
		n.mark = Mark(n.body[last])
		if points+commas > 1 && (points == 0 || commas == 0) {
			n.mark = n.mark.other()
		} else {
			whole, fraction = n.body[:last], n.body[last+1:]
		}
		n.either = points+commas == 1 && len(fraction) == 3 && n.exponent == 0 &&
			1 <= len(whole) && len(whole) <= 3 && whole[0] != '0'
	}
	return n, len(whole)+len(fraction) > 0 && allDigits(fraction) && (allDigits(whole) || grouped(whole, n.mark))
}

// cutSign also knows the typographic minus and the accountants' (5) and 5-.
func cutSign(text []byte) (rest []byte, negative bool) {
	if len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')' {
		return text[1 : len(text)-1], true
	}
	for _, minus := range [...]string{"-", "−"} {
		if rest, ok := bytes.CutPrefix(text, []byte(minus)); ok {
			return rest, true
		}
	}
	if rest, ok := bytes.CutPrefix(text, []byte{'+'}); ok {
		return rest, false
	}
	return bytes.CutSuffix(text, []byte{'-'})
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func countDigits(text []byte) (n int) {
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return n
}

func allDigits(text []byte) bool { return countDigits(text) == len(text) }

// grouped reports whether whole is digits in thousands, or in India's lakhs.
func grouped(whole []byte, mark Mark) bool {
	first := countDigits(whole)
	if first < 1 || first > 3 || whole[0] == '0' {
		return false
	}
	separator, _ := utf8.DecodeRune(whole[first:])
	if separator == rune(mark) || !bytes.ContainsRune([]byte(".,'’ \u00a0\u2009\u202f"), separator) {
		return false
	}
	for rest := whole[first:]; ; {
		r, size := utf8.DecodeRune(rest)
		digits := countDigits(rest[size:])
		rest = rest[size+digits:]
		if r != separator || digits != 3 && (digits != 2 || r != ',' || len(rest) == 0) {
			return false
		}
		if len(rest) == 0 {
			return true
		}
	}
}

func (n spelling) assume(mark Mark) Mark {
	switch {
	case mark != LikelyPoint:
		return mark
	case n.either && n.mark == Comma:
		return UnknownMark
	}
	return Point
}

// appendPlain appends the number as strconv reads it, given its column's mark.
func (n spelling) appendPlain(dst []byte, mark Mark) ([]byte, error) {
	mark = n.assume(mark)
	switch {
	case n.either && mark == UnknownMark && n.mark == Comma:
		return nil, errCommaAmbiguous
	case n.either && mark == UnknownMark:
		return nil, errPointAmbiguous
	case n.either || n.mark == UnknownMark || n.mark == mark:
	case mark == UnknownMark:
		mark = n.mark
	case n.mark == Comma:
		return nil, errHasComma
	default:
		return nil, errHasPoint
	}
	if n.negative {
		dst = append(dst, '-')
	}
	for _, c := range n.body {
		if isDigit(c) {
			dst = append(dst, c)
		} else if Mark(c) == mark {
			dst = append(dst, '.')
		}
	}
	if n.exponent != 0 {
		dst = strconv.AppendInt(append(dst, 'e'), int64(n.exponent), 10)
	}
	return dst, nil
}

// AppendFloat appends the shortest text that reads back as x, without an
// exponent unless x is very large or small.
func AppendFloat(dst []byte, x float64, bits int) []byte {
	// No two decimals of up to 15 digits are one float64, so one that reads back as x is its shortest.
	if size := math.Abs(x); bits == 64 && size >= 1e-6 && size < 1e9 {
		if millionths := uint64(size*1e6 + 0.5); float64(millionths)/1e6 == size {
			return appendMillionths(dst, millionths, x < 0)
		}
	}
	format := byte('f')
	if size := math.Abs(x); size != 0 && (size < 1e-6 || size >= 1e21) {
		format = 'e'
	}
	return strconv.AppendFloat(dst, x, format, -1, bits)
}

func appendMillionths(dst []byte, n uint64, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	dst = strconv.AppendUint(dst, n/1e6, 10)
	fraction := uint32(n % 1e6)
	if fraction > 0 {
		dst = append(dst, '.')
	}
	for ; fraction > 0; fraction = fraction % 1e5 * 10 {
		dst = append(dst, '0'+byte(fraction/1e5))
	}
	return dst
}
