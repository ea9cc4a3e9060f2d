package supervise

import (
	"context"
	"fmt"
	"net/rpc"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/renoir-go/renoir/internal/scratch"
	"github.com/renoir-go/renoir/interp"
)

// A Session is what a child runs: an *interp.Session, except in tests.
type Session interface {
	Run(context.Context, interp.Cell) error
	Resume(context.Context) error
	Complete(text string, cursor int) interp.Completion
	Inspect(text string, cursor int) string
	Cells() []string
	Remember(cells []string)
	Close() error
}

// A Link is the child's end of the pipes to its supervisor, and its session.
type Link struct {
	// Past is what earlier sessions left.
	Past Past
	// Files are the supervisor's Config.Files.
	Files []*os.File
	// Inherited is set if this process takes over a session. The front end must then first Run the Unfinished cell.
	Inherited  *Handover
	Unfinished *interp.Cell
	// Place, if set, tells a successor how far the front end has got.
	Place func() Place

	client   *rpc.Client
	folder   string
	standard []*os.File      // descriptors 0 and 2, which the garbage collector must not close once they are replaced
	alive    context.Context // cancelled when the supervisor is gone or says to stop

	using   sync.Mutex // guards the next two; never released once the session is closed
	session Session
	kept    []string // the session's cells, as the supervisor has them

	mu          sync.Mutex
	started     int                // the number of the latest cell
	interrupted int                // and of the latest that was to stop
	cancel      context.CancelFunc // of the running cell, or nil
	onLoss      func()
}

// Attach returns the link to the supervisor that started this process, or nil
// if none did. It replaces os.Stderr.
func Attach() (*Link, error) {
	list := os.Getenv(filesVariable)
	if list == "" {
		return nil, nil
	}
	_ = os.Unsetenv(filesVariable) // the processes that this one starts are not sessions
	files := inheritFiles(list)
	if len(files) < firstExtraFile {
		return nil, fmt.Errorf("%s is for Renoir's own use; unset it", filesVariable)
	}
	// Catching differs from ignoring in that it is not inherited.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGHUP)

	crashReports := *os.Stderr
	l := &Link{Files: files[firstExtraFile:], standard: []*os.File{os.Stdin, &crashReports}, onLoss: func() {}}
	l.client = rpc.NewClient(duplex{files[repliesFile], files[callsFile]})
	*os.Stderr = *files[stderrFile] // in place, since a package may have kept the pointer, as a logger does
	var greeting Greeting
	if err := l.client.Call(supervisorService+".Greet", Nothing{}, &greeting); err != nil {
		return nil, fmt.Errorf("the supervisor is gone: %w", err)
	}
	l.Past, l.folder = greeting.Past, greeting.Folder
	l.Inherited, l.Unfinished = greeting.Inherited, greeting.Running
	l.started, l.kept = l.Past.Started, l.Past.Kept

	var lose context.CancelFunc
	l.alive, lose = context.WithCancel(context.Background())
	go func() {
		l.takeInterrupts()
		lose()
		l.shutDown()
	}()
	return l, nil
}

func inheritFiles(list string) []*os.File {
	var files []*os.File
	for field := range strings.SplitSeq(list, ",") {
		descriptor, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			return nil
		}
		if len(files) == repliesFile { // a read of it is always under way
			makePollable(uintptr(descriptor))
		}
		files = append(files, inherit(uintptr(descriptor), "/dev/stderr"))
	}
	return files
}

// Call calls a method of what the supervisor gave to Child.Serve.
// It fails if the supervisor has gone, and then this process is about to end.
func (l *Link) Call(method string, argument, reply any) error {
	return l.client.Call(frontEndService+"."+method, argument, reply)
}

// report fails only without a supervisor, which takeInterrupts notices too.
func (l *Link) report(method string, argument any) {
	_ = l.client.Call(supervisorService+"."+method, argument, &Nothing{})
}

func (l *Link) takeInterrupts() {
	var number int
	for l.client.Call(supervisorService+".AwaitInterrupt", Nothing{}, &number) == nil {
		l.mu.Lock()
		l.interrupted = max(l.interrupted, number)
		if l.cancel != nil && l.started == number {
			l.cancel()
		}
		l.mu.Unlock()
	}
}

// Open starts the session.
func (l *Link) Open(open func() (Session, error)) error {
	l.using.Lock()
	defer l.using.Unlock()
	session, err := open()
	if err != nil && l.Inherited != nil { // the session goes on where it is
		l.report("Refuse", err.Error())
		os.Exit(1)
	}
	if err != nil {
		return err
	}
	if l.Inherited == nil {
		session.Remember(l.kept)
	}
	l.session = session
	if l.client.Call(supervisorService+".Ready", Nothing{}, &Nothing{}) != nil && l.Inherited != nil {
		os.Exit(1)
	}
	return nil
}

// Run runs a cell, which the supervisor may interrupt.
func (l *Link) Run(cell interp.Cell) error {
	l.using.Lock()
	defer l.using.Unlock()
	var err error
	if l.Unfinished != nil {
		l.Unfinished = nil
		err = l.session.Resume(l.begin(0))
	} else {
		ctx := l.begin(1)
		l.report("Begin", cell)
		err = l.session.Run(ctx, cell)
	}
	l.end()

	kept, same := l.session.Cells(), 0
	for same < min(len(kept), len(l.kept)) && kept[same] == l.kept[same] {
		same++
	}
	l.report("End", Change{Unchanged: same, Added: kept[same:]})
	l.kept = kept
	return err
}

// begin returns the context of the latest cell, after counting so many new ones.
func (l *Link) begin(count int) (ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx, l.cancel = context.WithCancel(l.alive)
	l.started += count
	if l.interrupted == l.started {
		l.cancel()
	}
	return ctx
}

// end leaves the cell's context as it is, for the goroutines that outlive the cell.
func (l *Link) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cancel = nil
}

// Complete is the session's.
func (l *Link) Complete(text string, cursor int) interp.Completion {
	l.using.Lock()
	defer l.using.Unlock()
	return l.session.Complete(text, cursor)
}

// Inspect is the session's.
func (l *Link) Inspect(text string, cursor int) string {
	l.using.Lock()
	defer l.using.Unlock()
	return l.session.Inspect(text, cursor)
}

// Close closes the session, and tells the supervisor that the coming Exit is no death.
func (l *Link) Close() error {
	l.report("Leave", Nothing{})
	l.using.Lock()
	if l.session == nil {
		return nil
	}
	return l.session.Close()
}

// Exit ends the process.
func (l *Link) Exit(status int) {
	if l.folder != "" {
		scratch.Remove(filepath.Dir(l.folder)) // the supervisor's whole folder, for it may have died unnoticed
	}
	os.Exit(status)
}

// OnLoss says what to do first, on another goroutine, if the process must end for want of a supervisor.
// It is also the last thing that a process does which has handed over.
func (l *Link) OnLoss(tidy func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.onLoss = tidy
}

func (l *Link) tidy() {
	l.mu.Lock()
	tidy := l.onLoss
	l.mu.Unlock()
	tidy()
}

func (l *Link) shutDown() {
	time.AfterFunc(stopTimeout, func() { l.Exit(1) })
	l.tidy()
	_ = l.Close() // nobody is left to tell
	l.Exit(1)
}
