package state

import "container/heap"

// A Queue has its least item first.
type Queue[T any] struct {
	Items  []T
	Before func(a, b T) bool
}

// Add puts an item in its place.
func (q *Queue[T]) Add(item T) { heap.Push(q, item) }

// DropFirst removes the least item.
func (q *Queue[T]) DropFirst() { heap.Pop(q) }

// The rest is for package heap.

func (q *Queue[T]) Len() int           { return len(q.Items) }
func (q *Queue[T]) Less(i, j int) bool { return q.Before(q.Items[i], q.Items[j]) }
func (q *Queue[T]) Swap(i, j int)      { q.Items[i], q.Items[j] = q.Items[j], q.Items[i] }
func (q *Queue[T]) Push(item any)      { q.Items = append(q.Items, item.(T)) }

func (q *Queue[T]) Pop() any {
	last := len(q.Items) - 1
	item := q.Items[last]
	clear(q.Items[last:])
	q.Items = q.Items[:last]
	return item
}
