package operator

// A closingQueue has the pane that is due soonest first. Ties go by the order in which they opened.
// It has its own copy of what it compares, since following pointers would take most of the windows' time.
type closingQueue struct {
	// Most panes are due after all those before them, and simply join the line. The others go into the heap.
	line, heap []closing
}

type closing struct {
	due    int64
	serial int
	pane   *pane
}

func (c *closing) before(other *closing) bool {
	return c.due < other.due || c.due == other.due && c.serial < other.serial
}

// first returns nil if the queue is empty.
func (q *closingQueue) first() *closing {
	switch {
	case len(q.heap) > 0 && (len(q.line) == 0 || q.heap[0].before(&q.line[0])):
		return &q.heap[0]
	case len(q.line) > 0:
		return &q.line[0]
	}
	return nil
}

func (q *closingQueue) add(p *pane, due int64) {
	added := closing{due, p.serial, p}
	if len(q.line) == 0 || q.line[len(q.line)-1].before(&added) {
		q.line = append(q.line, added)
		return
	}
	heap, at := append(q.heap, added), len(q.heap)
	for at > 0 && added.before(&heap[(at-1)/2]) {
		heap[at], at = heap[(at-1)/2], (at-1)/2
	}
	heap[at], q.heap = added, heap
}

func (q *closingQueue) dropFirst() {
	if len(q.line) > 0 && q.first() == &q.line[0] {
		q.line[0], q.line = closing{}, q.line[1:]
		return
	}
	heap, last, at := q.heap, len(q.heap)-1, 0
	for child := 1; child < last; at, child = child, 2*child+1 {
		if child+1 < last && heap[child+1].before(&heap[child]) {
			child++
		}
		if !heap[child].before(&heap[last]) {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = heap[last]
	heap[last], q.heap = closing{}, heap[:last]
}
