// Package sync holds the generic members of the standard package of that name, for the interpreter.
package sync

import "sync"

func OnceValue[T any](f func() T) func() T {
	var result T
	compute := sync.OnceFunc(func() { result = f() })
	return func() T {
		compute()
		return result
	}
}

func OnceValues[T1, T2 any](f func() (T1, T2)) func() (T1, T2) {
	var first T1
	var second T2
	compute := sync.OnceFunc(func() { first, second = f() })
	return func() (T1, T2) {
		compute()
		return first, second
	}
}
