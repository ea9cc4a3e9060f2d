package operator

import "container/heap"

// A priorityQueue has its least item first.
type priorityQueue[T any] struct {
	items []T
	less  func(a, b T) bool
}

func (q *priorityQueue[T]) add(item T) { heap.Push(q, item) }

func (q *priorityQueue[T]) dropFirst() { heap.Pop(q) }

// fixFirst follows a change to the first item.
func (q *priorityQueue[T]) fixFirst() { heap.Fix(q, 0) }

// The rest is for package heap.

func (q *priorityQueue[T]) Len() int           { return len(q.items) }
func (q *priorityQueue[T]) Less(i, j int) bool { return q.less(q.items[i], q.items[j]) }
func (q *priorityQueue[T]) Swap(i, j int)      { q.items[i], q.items[j] = q.items[j], q.items[i] }
func (q *priorityQueue[T]) Push(item any)      { q.items = append(q.items, item.(T)) }

func (q *priorityQueue[T]) Pop() any {
	last := len(q.items) - 1
	item := q.items[last]
	clear(q.items[last:])
	q.items = q.items[:last]
	return item
}
