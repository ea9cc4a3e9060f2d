package operator

// A closingQueue is a heap of panes, with the one that is due first at 0. Ties go by the order in which they opened.
// It has its own copy of what it compares, since following pointers would take most of the windows' time.
type closingQueue []closing

type closing struct {
	due    int64
	serial int
	pane   *pane
}

func (c *closing) before(other *closing) bool {
	return c.due < other.due || c.due == other.due && c.serial < other.serial
}

func (q *closingQueue) add(p *pane, due int64) {
	added := closing{due, p.serial, p}
	heap, at := append(*q, added), len(*q)
	for at > 0 && added.before(&heap[(at-1)/2]) {
		heap[at], at = heap[(at-1)/2], (at-1)/2
	}
	heap[at], *q = added, heap
}

func (q *closingQueue) dropFirst() {
	heap, last := *q, len(*q)-1
	moved := heap[last]
	heap[last], *q = closing{}, heap[:last]
	if last > 0 {
		q.replaceFirst(moved)
	}
}

func (q *closingQueue) replaceFirst(c closing) {
	heap, at := *q, 0
	for child := 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].before(&heap[child]) {
			child++
		}
		if !heap[child].before(&c) {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = c
}
