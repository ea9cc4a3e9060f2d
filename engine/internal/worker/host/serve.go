package host

import (
	"bufio"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/engine/internal/worker/codec"
	"github.com/renoir-go/renoir/engine/internal/worker/files/relay"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
	"github.com/renoir-go/renoir/engine/internal/worker/wire"
)

// Options says how a host gets its closures, and how it hears what they print.
type Options struct {
	Load Loader
	// Enter, if not nil, is the first call on each goroutine that runs closures, which are to print to stdout.
	Enter func(ctx context.Context, stdout io.Writer)
	// Capture, if not nil, diverts whatever else is printed during the job, until its result is called.
	Capture func(print func(lines []byte)) (drain func(), err error)
}

// StopTimeout is how long the end of a job waits for closures that do not return.
const StopTimeout = 200 * time.Millisecond

// Serve runs one job. It returns nil when the session has stopped that, and has had the last report.
// The caller closes the stream.
func Serve(stream io.ReadWriter, options Options) error {
	s := &server{options: options, out: wire.NewWriter(stream), drain: func() {}, altered: codec.Watch(nil)}
	defer s.out.Close()
	defer s.stop()
	in := bufio.NewReaderSize(stream, 64<<10)
	var assembler wire.Assembler
	for {
		frame, err := wire.ReadFrame(in)
		if err != nil {
			return err
		}
		message, whole, err := assembler.Add(frame)
		switch {
		case err != nil:
			return err
		case !whole || s.failed && message.Kind != wire.Stop:
		case message.Kind == wire.Stop:
			s.number.Store(int32(message.To))
			return nil
		default:
			if err := s.receive(message); err != nil {
				s.failed = true
				s.report(flow.Report{Failure: &flow.Failure{Node: flow.None, Message: err.Error()}})
			}
		}
	}
}

type server struct {
	options Options
	out     *wire.Writer
	number  atomic.Int32
	job     *flow.Job
	early   []wire.Frame // from hosts that were deployed sooner
	failed  bool
	asking  questions
	drain   func()
	altered func() []int

	reporting sync.Mutex
	encoded   []byte // reports with a loop's elements are large, and many
}

func (s *server) receive(message wire.Frame) error {
	switch {
	case message.Kind == wire.Deploy && s.job != nil:
		return errors.New("a host was given a second job")
	case message.Kind == wire.Deploy:
		s.number.Store(int32(message.To))
		return s.deploy(message.Payload)
	case message.Kind == wire.Answer:
		return s.asking.answer(message.Payload)
	case s.job == nil:
		s.early = append(s.early, message)
		return nil
	}
	return s.job.Receive(message)
}

func (s *server) deploy(payload []byte) error {
	deployment, err := flow.Decode[Deployment](payload)
	if err != nil {
		return err
	}
	program, altered, err := deployment.program(s.options.Load)
	if err != nil {
		return err
	}
	s.altered = altered
	if s.options.Capture != nil {
		drain, err := s.options.Capture(s.print)
		if err != nil {
			return err
		}
		s.drain = drain
	}
	h := flow.Host{
		Number: int(s.number.Load()), Send: s.out.Send, Report: s.report, Enter: Entering(s.options.Enter, s.print),
	}
	h.Files = relay.Beside{Access: s.ask}
	if deployment.OnPeer {
		h.Files = relay.Access(s.ask)
	}
	s.job, err = flow.NewJob(&deployment.Spec, program, h)
	if err != nil {
		return err
	}
	s.job.Start(context.Background())
	for _, message := range s.early {
		err = errors.Join(err, s.job.Receive(message))
	}
	s.early = nil
	return err
}

func (s *server) stop() {
	if s.job != nil {
		s.job.Stop(StopTimeout)
	} else {
		s.report(flow.Report{Last: true})
	}
}

func (s *server) ask(question relay.Question) <-chan relay.Answer {
	return s.asking.ask(question, func(payload []byte) { s.send(wire.Ask, payload) })
}

func (s *server) print(lines []byte) { s.send(wire.Print, lines) }

func (s *server) report(report flow.Report) {
	if report.Last {
		s.drain()
		report.Altered = s.altered()
		report.Notes = append(report.Notes, strayFiles()...)
	}
	s.reporting.Lock()
	defer s.reporting.Unlock()
	s.encoded = flow.Append(s.encoded[:0], report)
	s.send(wire.Report, s.encoded)
}

// send drops its error, since Serve meets a broken stream when it reads.
func (s *server) send(kind wire.Kind, payload []byte) {
	_ = s.out.Send(wire.Frame{Kind: kind, From: int(s.number.Load()), To: wire.Session, Payload: payload})
}
