package host

import (
	"sync"
	"sync/atomic"

	"github.com/renoir-go/renoir/engine/internal/worker/files/relay"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// A Numbered is the payload of a wire.Ask or of its wire.Answer, which has the same number.
type Numbered[T relay.Question | relay.Answer] struct {
	Number  int64
	Content T
}

// questions are those that the session has yet to answer. If it never does, it ends the process.
type questions struct {
	asked atomic.Int64
	open  sync.Map // a chan relay.Answer by number
}

func (q *questions) ask(question relay.Question, send func(payload []byte)) <-chan relay.Answer {
	answer := make(chan relay.Answer, 1)
	number := q.asked.Add(1)
	q.open.Store(number, answer)
	send(flow.Encode(Numbered[relay.Question]{number, question}))
	return answer
}

func (q *questions) answer(payload []byte) error {
	answer, err := flow.Decode[Numbered[relay.Answer]](payload)
	if err != nil {
		return err
	}
	if asker, ok := q.open.LoadAndDelete(answer.Number); ok {
		asker.(chan relay.Answer) <- answer.Content
	}
	return nil
}
