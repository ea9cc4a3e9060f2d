// Package caught remembers the errors that renoir.Try has returned, so that a script may show one and go on.
// Wrapping them would do too, but would break == and type switches on them.
package caught

import (
	"reflect"
	"slices"
	"sync"
)

// most bounds the memory of a loop that tries for ever.
const most = 1024

var (
	mu     sync.Mutex
	latest []error
)

// Add remembers an error.
func Add(err error) {
	mu.Lock()
	defer mu.Unlock()
	latest = append(latest[max(0, len(latest)+1-most):], err)
}

// Has reports whether this very error is among the latest.
func Has(err error) bool {
	mu.Lock()
	defer mu.Unlock()
	if reflect.ValueOf(err).Comparable() {
		return slices.Contains(latest, err)
	}
	return slices.ContainsFunc(latest, func(other error) bool { return reflect.DeepEqual(err, other) })
}
