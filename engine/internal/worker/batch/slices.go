package batch

// Resize returns a slice of n values, whatever they are, in the memory of reuse if that is enough.
func Resize[T any](reuse []T, n int) []T {
	if n > cap(reuse) {
		return make([]T, n, max(n, 2*cap(reuse)))
	}
	return reuse[:n]
}

// Reserve makes room for n values in all. It doubles where append adds a quarter, and so touches less memory.
func Reserve[T any](values []T, n int) []T {
	if n <= cap(values) {
		return values
	}
	return append(make([]T, 0, max(n, 2*cap(values))), values...)
}

// Zeros is make for a table that is read before it is written. The system would
// map each of its pages twice, and interrupt every core for the second time.
func Zeros[T any](n int) []T {
	values := make([]T, n)
	clear(values)
	return values
}
