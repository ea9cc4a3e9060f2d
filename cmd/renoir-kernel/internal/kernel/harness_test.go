package kernel

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/kerneltest"
	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/protocol"
	"github.com/renoir-go/renoir/cmd/renoir-kernel/internal/session"
	"github.com/renoir-go/renoir/internal/supervise"
	"github.com/renoir-go/renoir/internal/view"
	"github.com/renoir-go/renoir/interp"
)

// TestMain lets the test binary be the session's process too.
func TestMain(m *testing.M) {
	link, err := supervise.Attach()
	if err != nil {
		panic(err)
	}
	if link == nil {
		// The race detector would otherwise wait a second at each session's exit.
		_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
		os.Exit(m.Run())
	}
	session.Serve(link, func(out view.Output) (supervise.Session, error) {
		switch os.Args[1] {
		case "refuses":
			return nil, errors.New("no such peer")
		case "hangs":
			time.Sleep(time.Hour)
		case "greets":
			out.Note("a peer joined")
		}
		return &puppet{out: out}, nil
	})
}

// puppet is a session whose cells are lists of orders, one to a line.
type puppet struct {
	out        view.Output
	live       view.Live
	remembered []string
}

type text string

func (t text) Text(view.Style) string { return string(t) }
func (text) HTML() string             { return "" }

func (p *puppet) Run(ctx context.Context, cell interp.Cell) error {
	for line := range strings.SplitSeq(cell.Text, "\n") {
		order, argument, _ := strings.Cut(line, " ")
		n, _ := strconv.Atoi(argument)
		switch order {
		case "print":
			fmt.Println(argument)
		case "complain":
			fmt.Fprintln(os.Stderr, argument)
		case "later":
			time.AfterFunc(200*time.Millisecond, func() { fmt.Println(argument) })
		case "count":
			for i := range n {
				fmt.Println(i)
				p.out.Show(text(strconv.Itoa(i)))
			}
		case "show":
			p.out.Show(text(argument))
		case "big":
			p.out.Show(text(strings.Repeat("x", n)))
		case "result":
			p.out.(view.ResultOutput).Result(text(argument))
		case "live":
			p.live = p.out.Live(text(argument))
		case "finish":
			p.live.Finish(text(argument))
		case "read":
			for lines := bufio.NewScanner(os.Stdin); n > 0 && lines.Scan(); n-- {
				fmt.Printf("got %q\n", lines.Text())
			}
		case "sleep":
			time.Sleep(time.Duration(n) * time.Millisecond)
		case "wait":
			<-ctx.Done()
		case "remembered":
			fmt.Println(p.remembered)
		case "crash":
			runtime.GC() // which must not close the real standard error
			time.Sleep(50 * time.Millisecond)
			new(sync.Mutex).Unlock()
		case "fail":
			return fmt.Errorf("%s: %s\n\t^", cell.File, argument)
		}
		if ctx.Err() != nil {
			return interp.ErrInterrupted
		}
	}
	p.remembered = append(p.remembered, cell.Text)
	return nil
}

// Complete offers the word before the cursor, in capitals.
func (*puppet) Complete(text string, cursor int) interp.Completion {
	start := strings.LastIndex(text[:cursor], " ") + 1
	if start == cursor {
		return interp.Completion{}
	}
	word := strings.ToUpper(text[start:cursor])
	return interp.Completion{Start: start, End: cursor, Candidates: []interp.Candidate{{Text: word}}}
}

func (*puppet) Inspect(text string, cursor int) string { return text[:cursor] }
func (p *puppet) Cells() []string                      { return p.remembered }
func (p *puppet) Resume(context.Context) error         { return nil }

func (p *puppet) Remember(cells []string) { p.remembered = cells }
func (*puppet) Close() error              { return nil }

// fixture is a kernel with one client.
type fixture struct {
	*kerneltest.Client
	t         *testing.T
	addresses kerneltest.Addresses
	log       *lockedText
	stopped   chan struct{}
}

type lockedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *lockedText) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func start(t *testing.T) *fixture { return startSessionThat(t, "opens") }

func startSessionThat(t *testing.T, opening string) *fixture {
	t.Helper()
	t.Parallel()
	listeners, err := protocol.Connection{Transport: "tcp", IP: "127.0.0.1"}.Listen()
	must(t, err)
	codec, err := protocol.NewCodec("hmac-sha256", kerneltest.Key)
	must(t, err)
	f := &fixture{t: t, log: &lockedText{}, stopped: make(chan struct{}), addresses: addressesOf(listeners)}
	k, err := New(t.Context(), Config{
		Listeners:   listeners,
		Codec:       codec,
		SessionArgs: []string{"session", opening},
		Log:         f.log,
	})
	must(t, err)
	go func() {
		defer close(f.stopped)
		k.Serve()
	}()
	t.Cleanup(func() { <-f.stopped })
	f.Client = kerneltest.Connect(t, f.addresses)
	return f
}

func addressesOf(l protocol.Listeners) kerneltest.Addresses {
	return kerneltest.Addresses{
		Shell: l.Shell.Addr(), Control: l.Control.Addr(), Stdin: l.Stdin.Addr(),
		IOPub: l.IOPub.Addr(), Heartbeat: l.Heartbeat.Addr(),
	}
}

func (f *fixture) expectPage(e kerneltest.Execution, status, page string) {
	f.t.Helper()
	if e.Status() != status || e.Page() != page {
		f.t.Errorf("got %s with\n%s\nwant %s with\n%s", e.Status(), e.Page(), status, page)
	}
}

// expectContent compares with JSON whose keys are sorted, as the kernel writes it.
func (f *fixture) expectContent(m kerneltest.Message, want string) {
	f.t.Helper()
	if string(m.Content) != want {
		f.t.Errorf("%s is\n%s\nwant\n%s", m.Type, m.Content, want)
	}
}

func (f *fixture) expectLogged(text string) {
	f.t.Helper()
	kerneltest.Eventually(f.t, "the log says "+text, func() bool { return strings.Contains(f.log.String(), text) })
}

func (f *fixture) expectTypes(e kerneltest.Execution, want ...string) {
	f.t.Helper()
	var got []string
	for _, m := range e.Outputs {
		got = append(got, m.Type)
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("the outputs are %v, want %v", got, want)
	}
}

func (f *fixture) dialRaw(address net.Addr) net.Conn {
	conn, err := net.Dial(address.Network(), address.String())
	must(f.t, err)
	f.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
