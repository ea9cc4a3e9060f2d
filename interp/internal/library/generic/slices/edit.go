package slices

import "math"

func Clip[S ~[]E, E any](s S) S { return s[0:len(s):len(s)] }

func Clone[S ~[]E, E any](s S) (clone S) {
	if s != nil {
		clone = append(make(S, 0), s...)
	}
	return clone
}

func Grow[S ~[]E, E any](s S, n int) S {
	if n < 0 {
		panic("cannot be negative")
	}
	if lacking := len(s) + n - cap(s); lacking > 0 {
		return append(s[:cap(s)], make(S, lacking)...)[:len(s)]
	}
	return s
}

func Concat[S ~[]E, E any](slices ...S) (joined S) {
	total := 0
	for _, part := range slices {
		total += len(part)
	}
	joined = Grow(joined, total)
	for _, part := range slices {
		joined = append(joined, part...)
	}
	return joined
}

func Repeat[S ~[]E, E any](x S, count int) S {
	switch {
	case count < 0:
		panic("cannot be negative")
	case len(x) > 0 && count > math.MaxInt/len(x):
		panic("the result of (len(x) * count) overflows")
	}
	repeated := make(S, len(x)*count)
	for filled := copy(repeated, x); filled < len(repeated); {
		filled += copy(repeated[filled:], repeated[:filled])
	}
	return repeated
}

func Reverse[S ~[]E, E any](s S) {
	for front := range len(s) / 2 {
		back := len(s) - 1 - front
		s[front], s[back] = s[back], s[front]
	}
}

func Insert[S ~[]E, E any](s S, i int, v ...E) S {
	_ = s[i:]
	return Replace(s, i, i, v...)
}

func Delete[S ~[]E, E any](s S, i, j int) S {
	_ = s[i:j:len(s)]
	return Replace(s, i, j)
}

func Replace[S ~[]E, E any](s S, i, j int, v ...E) S {
	_ = s[i:j]
	size := i + len(v) + len(s[j:])
	var edited S
	if size > cap(s) {
		edited = append(s[:i], make(S, size-i)...)
	} else {
		edited, v = s[:size], Clone(v) // v may lie in what is about to move
	}
	copy(edited[i+len(v):], s[j:])
	copy(edited[i:], v)
	if size < len(s) {
		clear(s[size:])
	}
	return edited
}

func DeleteFunc[S ~[]E, E any](s S, del func(E) bool) S {
	kept := 0
	for _, element := range s {
		if !del(element) {
			s[kept] = element
			kept++
		}
	}
	clear(s[kept:])
	return s[:kept]
}

func Compact[S ~[]E, E comparable](s S) S {
	return CompactFunc(s, func(a, b E) bool { return a == b })
}

func CompactFunc[S ~[]E, E any](s S, eq func(E, E) bool) S {
	var previous E
	started := false
	return DeleteFunc(s, func(element E) bool {
		repeats := started && eq(element, previous)
		previous, started = element, true
		return repeats
	})
}
