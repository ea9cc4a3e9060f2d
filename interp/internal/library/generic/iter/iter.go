// Package iter is the standard package of that name, for the interpreter.
package iter

type Seq[V any] func(yield func(V) bool)

type Seq2[K, V any] func(yield func(K, V) bool)

// step is what a pulled sequence hands over: a pair, its end, or its panic.
type step[K, V any] struct {
	key      K
	value    V
	ok       bool
	panicked any
}

func Pull[V any](seq Seq[V]) (next func() (V, bool), stop func()) {
	nextPair, stop := Pull2(func(yield func(V, bool) bool) {
		seq(func(v V) bool { return yield(v, true) })
	})
	return func() (V, bool) {
		v, _, ok := nextPair()
		return v, ok
	}, stop
}

func Pull2[K, V any](seq Seq2[K, V]) (next func() (K, V, bool), stop func()) {
	resume, steps := make(chan bool), make(chan step[K, V])
	ended := false
	go func() {
		defer func() { steps <- step[K, V]{panicked: recover()} }()
		wanted := <-resume
		if !wanted {
			return
		}
		seq(func(k K, v V) bool {
			if wanted {
				steps <- step[K, V]{key: k, value: v, ok: true}
				wanted = <-resume
			}
			return wanted
		})
	}()
	advance := func(wanted bool) (s step[K, V]) {
		if !ended {
			resume <- wanted
			s = <-steps
			ended = !s.ok
		}
		if s.panicked != nil {
			panic(s.panicked)
		}
		return s
	}
	next = func() (K, V, bool) {
		s := advance(true)
		return s.key, s.value, s.ok
	}
	return next, func() { advance(false) }
}
