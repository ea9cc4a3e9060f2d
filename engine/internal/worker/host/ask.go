package host

import (
	"sync"

	"github.com/renoir-go/renoir/engine/internal/worker/files/relay"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// A Numbered is the payload of a wire.Ask or of its wire.Answer, which has the same number.
type Numbered[T relay.Question | relay.Answer] struct {
	Number  int
	Content T
}

// questions are those that the session has yet to answer. If it never does, it ends the process.
type questions struct {
	mu    sync.Mutex
	asked int
	open  map[int]chan<- relay.Answer
}

func (q *questions) ask(question relay.Question, send func(payload []byte)) <-chan relay.Answer {
	answer := make(chan relay.Answer, 1)
	q.mu.Lock()
	if q.open == nil {
		q.open = map[int]chan<- relay.Answer{}
	}
	q.asked++
	number := q.asked
	q.open[number] = answer
	q.mu.Unlock()
	send(flow.Encode(Numbered[relay.Question]{number, question}))
	return answer
}

func (q *questions) answer(payload []byte) error {
	answer, err := flow.Decode[Numbered[relay.Answer]](payload)
	q.mu.Lock()
	defer q.mu.Unlock()
	if asker, ok := q.open[answer.Number]; ok && err == nil {
		asker <- answer.Content
		delete(q.open, answer.Number)
	}
	return err
}
