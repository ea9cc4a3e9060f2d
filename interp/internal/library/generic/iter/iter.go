// Package iter is the standard package of that name, for the interpreter.
package iter

type Seq[V any] func(yield func(V) bool)

type Seq2[K, V any] func(yield func(K, V) bool)

// step is what a pulled sequence hands over: a pair, or its end.
type step[K, V any] struct {
	key   K
	value V
	ok    bool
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
	// The goroutine ends with the cell that called Pull if that fails, so nothing here may wait for it alone.
	resume, steps := make(chan bool, 1), make(chan step[K, V])
	var failure any = "iter.Pull: the sequence was stopped before its end"
	go func() {
		defer close(steps)
		defer func() {
			if panicked := recover(); panicked != nil {
				failure = panicked
			}
		}()
		if wanted := <-resume; wanted {
			seq(func(k K, v V) bool {
				if wanted {
					steps <- step[K, V]{k, v, true}
					wanted = <-resume
				}
				return wanted
			})
		}
		failure = nil
	}()
	ended := false
	advance := func(wanted bool) (s step[K, V]) {
		if ended {
			return s
		}
		resume <- wanted
		s = <-steps
		ended = !s.ok
		if ended && failure != nil {
			panic(failure)
		}
		return s
	}
	next = func() (K, V, bool) {
		s := advance(true)
		return s.key, s.value, s.ok
	}
	return next, func() { advance(false) }
}
