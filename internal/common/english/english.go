// Package english writes counts for messages and captions.
package english

import "strconv"

// Count writes n with separators: 1,234,567.
func Count[N int | int64](n N) string {
	s := strconv.FormatInt(int64(n), 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Plural counts a regular noun: "1 row", "2,000 rows".
func Plural[N int | int64](n N, noun string) string { return Count(n) + " " + inflect(n, noun) }

// PlainPlural is Plural without separators, as in the engine's errors and notes: "2000 rows".
func PlainPlural(n int, noun string) string { return strconv.Itoa(n) + " " + inflect(n, noun) }

func inflect[N int | int64](n N, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}
