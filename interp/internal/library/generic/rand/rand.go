// Package rand holds the generic members of math/rand/v2, for the interpreter.
package rand

import "math/rand/v2"

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

func N[Int integer](n Int) Int {
	if n > 0 {
		return Int(rand.Uint64N(uint64(n)))
	}
	panic("invalid argument to N")
}
