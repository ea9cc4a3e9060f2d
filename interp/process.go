package interp

import (
	"context"
	"io"
	"os"
	"sync"

	"github.com/renoir-go/renoir/cluster"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/bundle"
	"github.com/renoir-go/renoir/interp/internal/program"
	"github.com/renoir-go/renoir/interp/internal/realtype"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

func init() { engine.SetDeclarations(realtype.Original) }

// RunChildRole must be the first call in main. It returns at once, unless a session or a peer started
// this process as a local peer or to interpret a job: then it does that, and exits.
func RunChildRole() {
	cluster.RunChildRole()
	engine.RunChildRole(func() (linkage.Code, engine.Cells, error) {
		easeCollector()
		return bundle.New(program.New(program.Options{})), cells{}, nil
	})
}

// cells ties the engine's goroutines to the interpreter's tasks.
type cells struct{}

func (cells) Context() context.Context { return vm.Context() }

func (cells) Enter(ctx context.Context, stdout io.Writer) { vm.Enter(ctx, stdout) }

func (cells) ReadsFile(path string) { vm.ReadsFile(path) }

func (cells) ReadsLive() { vm.ReadsLive() }

func (cells) WouldRepeat(path string) bool { return vm.WouldRepeat(path) }

func (cells) Caller() (at linkage.Position) {
	at.File, at.Line, at.Column = vm.Caller().Where()
	return at
}

// ballast is never touched, so it takes no memory itself.
var ballast []byte

// easeCollector keeps the collector from running all the time: interpreted code makes much garbage on a
// small heap. A higher GOGC would do so too, but would also multiply a large heap.
var easeCollector = sync.OnceFunc(func() {
	if os.Getenv("GOGC") == "" {
		ballast = make([]byte, 32<<20)
		_ = ballast
	}
})
