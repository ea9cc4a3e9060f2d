// Package unique is the standard package of that name, for the interpreter.
package unique

// A Handle holds the value itself, which compares just as a pointer to its one copy would.
type Handle[T comparable] struct {
	value T
	made  bool // tells it from the zero Handle
}

func Make[T comparable](value T) Handle[T] { return Handle[T]{value, true} }

func (h Handle[T]) Value() T { return h.value }
