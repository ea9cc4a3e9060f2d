package flow_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// A network does all that package wire allows: it keeps the order of the messages from one host
// to another, and delays them by chance, so that those of other pairs overtake them.
// It runs on the clock of package synctest, where delays cost nothing.
type network struct {
	links    map[[2]int]*link // by sender and receiver
	closed   chan struct{}
	carriers sync.WaitGroup
}

type link struct {
	mu      sync.Mutex
	random  *rand.Rand
	longest time.Duration
	queue   []parcel
	broken  bool
	filled  chan struct{}
}

type parcel struct {
	frame wire.Frame
	due   time.Time
}

// longestDelays lie on both sides of the engine's own timers.
var longestDelays = []time.Duration{time.Microsecond, time.Millisecond, 40 * time.Millisecond}

func newNetwork(random *rand.Rand, hosts int, deliver func(wire.Frame)) *network {
	n := &network{links: map[[2]int]*link{}, closed: make(chan struct{})}
	for from := range hosts {
		for to := range hosts {
			if from == to {
				continue
			}
			l := &link{
				random:  rand.New(rand.NewPCG(random.Uint64(), 0)),
				longest: pick(random, longestDelays...),
				filled:  make(chan struct{}, 1),
			}
			n.links[[2]int{from, to}] = l
			n.carriers.Go(func() { l.carry(deliver, n.closed) })
		}
	}
	return n
}

func (n *network) send(f wire.Frame) error {
	l := n.links[[2]int{f.From, f.To}]
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.broken {
		return errors.New("the connection is broken")
	}
	f.Payload = slices.Clone(f.Payload)
	delay := time.Duration(l.random.Int64N(int64(l.longest)))
	l.queue = append(l.queue, parcel{f, time.Now().Add(delay)})
	select {
	case l.filled <- struct{}{}:
	default:
	}
	return nil
}

// cut breaks all of a host's connections, and loses what is under way on them.
func (n *network) cut(host int) {
	for ends, l := range n.links {
		if slices.Contains(ends[:], host) {
			l.mu.Lock()
			l.broken, l.queue = true, nil
			l.mu.Unlock()
		}
	}
}

func (n *network) close() {
	close(n.closed)
	n.carriers.Wait()
}

func (l *link) carry(deliver func(wire.Frame), closed <-chan struct{}) {
	for {
		select {
		case <-l.filled:
		case <-closed:
			return
		}
		for p, ok := l.next(); ok; p, ok = l.next() {
			time.Sleep(time.Until(p.due))
			deliver(p.frame)
		}
	}
}

func (l *link) next() (p parcel, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.queue) == 0 {
		return p, false
	}
	p, l.queue = l.queue[0], l.queue[1:]
	return p, true
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }
