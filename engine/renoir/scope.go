package renoir

import (
	"sync"

	"github.com/renoir-go/renoir/engine/internal/plan"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// A scope holds the calls of Execute and of loop bodies that a goroutine is in.
// The API passes no context through them, and other goroutines must not be affected.
type scope struct {
	// sinks is not nil inside Execute or Start, which gatherer then names.
	sinks    *[]plan.Sink
	gatherer string
	bodies   []*plan.Loop
}

var scopes = struct {
	sync.Mutex
	byGoroutine map[string]scope
}{byGoroutine: map[string]scope{}}

func currentScope() scope {
	scopes.Lock()
	defer scopes.Unlock()
	if len(scopes.byGoroutine) == 0 {
		return scope{}
	}
	return scopes.byGoroutine[flow.GoroutineID()]
}

// run calls f in the scope.
func (s scope) run(f func()) {
	id := flow.GoroutineID()
	scopes.Lock()
	outer, nested := scopes.byGoroutine[id]
	scopes.byGoroutine[id] = s
	scopes.Unlock()
	defer func() {
		scopes.Lock()
		defer scopes.Unlock()
		if nested {
			scopes.byGoroutine[id] = outer
		} else {
			delete(scopes.byGoroutine, id)
		}
	}()
	f()
}
