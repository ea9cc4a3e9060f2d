package journal

import (
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/interp/internal/catalog"
	"github.com/renoir-go/renoir/interp/internal/vm"
)

// Skip notes that a call has run elsewhere, unwatched.
// It has written nothing, and is taken to have read all that it could.
func (r *Recording) Skip(call *vm.Call) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	f, ok := functionOf(call.Code())
	if !ok || r.closed || r.spawned || r.running == nil {
		return
	}
	t, reached := r.running, r.journal.newReach()
	for ref := range f.refs() {
		reached.addRef(ref)
	}
	reached.addActs(slices.Concat(f.acts(false), f.acts(true)))
	if len(call.Code().SSA.FreeVars) > 0 || slices.ContainsFunc(call.Operands()[1:], mayHoldCode) {
		reached.addHeld(t.Statement)
	}
	for _, e := range reached.entities {
		if !t.declares(e) {
			r.use(e, 0)
		}
	}
	for _, act := range reached.acts {
		if act.Kind == catalog.Seek || act.Kind == catalog.Chance {
			t.acts = append(t.acts, act)
		}
		if act.Kind == catalog.Effect && (act.Name == "os.Open" || act.Name == "os.ReadFile") {
			t.unseenFiles = true
		}
	}
}

func mayHoldCode(v reflect.Value) bool {
	return slices.ContainsFunc(linkage.Parts(v.Type()), func(part reflect.Type) bool {
		return part.Kind() == reflect.Func || part.Kind() == reflect.Interface
	})
}
