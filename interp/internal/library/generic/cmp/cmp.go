// Package cmp is the standard package of that name, for the interpreter.
package cmp

type Ordered interface {
	~string | ~float32 | ~float64 | ~int | ~int8 | ~int16 | ~int32 | ~int64 |
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

func Compare[T Ordered](x, y T) int {
	switch {
	case x < y:
		return -1
	case x > y:
		return 1
	case x == y:
		return 0
	case isNumber(x): // a NaN comes before every number
		return 1
	case isNumber(y):
		return -1
	}
	return 0
}

func isNumber[T Ordered](x T) bool {
	same := x
	return x == same
}

func Less[T Ordered](x, y T) bool { return Compare(x, y) < 0 }

func Or[T comparable](vals ...T) (first T) {
	for _, v := range vals {
		if v != first {
			return v
		}
	}
	return first
}
