// Package handle lets a type that users see carry a value that they cannot reach.
// A type declared as handle.To[T] has no exported field and none of its methods.
package handle

// To holds a T.
type To[T any] struct{ value T }

// New returns a handle to value.
func New[T any](value T) *To[T] { return &To[T]{value} }

// Value returns what h holds.
func (h *To[T]) Value() *T { return &h.value }
