package capture

import (
	"fmt"
	"reflect"

	"github.com/renoir-go/renoir/internal/linkage"
)

// stateParameter is where a loop's body takes the state.
var stateParameter = linkage.Slot{Factory: linkage.Parameter, Index: 1}

// CheckBody refuses, with an *Error, a loop body that itself uses its state,
// its second parameter, or the states of the loops around it.
func CheckBody(code linkage.Code, body reflect.Value, enclosing []reflect.Value) error {
	if code == nil {
		return nil
	}
	g := newGraph(code, enclosing)
	r := g.analyze([]reflect.Value{body}, true)[0]
	if r.behaviour == nil {
		return nil
	}
	var worst *linkage.Access
	for i, access := range r.behaviour.Accesses {
		// Reading a field takes its address first, so the kinds are ranked.
		if (worst == nil || access.Kind < worst.Kind) && (access.Slot == stateParameter || g.meansState(r, access)) {
			worst = &r.behaviour.Accesses[i]
		}
	}
	if worst == nil {
		return nil
	}
	return refuse(r, *worst, bodyMessages[worst.Kind])
}

var bodyMessages = map[linkage.AccessKind]string{
	linkage.Write: "the loop's body writes to its state%s; only the global fold and the condition may change the state",
	linkage.Read: "the loop's body reads its state%s, but it runs only once, to build the loop, " +
		"and would always see the initial value; " +
		"read the state inside an operator's closure",
	linkage.Point: "the loop's body keeps a pointer into its state%s, which would go stale after a round; " +
		"go through the state inside an operator's closure",
	linkage.Keep: "the loop's body keeps a pointer to its state%s in a variable that outlives it; " +
		"let the operators' closures capture the state instead",
}

// checkState refuses an operator's closure that does more than read the state.
func (g *graph) checkState(r root) error {
	for _, v := range r.variables {
		if v.pointsIntoState {
			return &Error{At: r.At, Message: fmt.Sprintf(
				"%s points into a loop's state, and would go stale after a round; "+
					"go through the state inside the closure", v.Name)}
		}
	}
	if r.behaviour == nil {
		return nil
	}
	for _, access := range r.behaviour.Accesses {
		switch {
		case !g.meansState(r, access):
		case access.Through == linkage.Append:
			return refuse(r, access, "this closure may write to the loop's state%s, "+
				"since all replicas share a slice's spare capacity; "+
				"write append(slices.Clip(xs), x), which copies")
		default:
			return refuse(r, access, "this closure writes to the loop's state%s, which all replicas share; "+
				"work on a copy, or change the state in the global fold or the condition")
		}
	}
	return nil
}

// meansState reports whether an access to captured memory leads into a loop's state.
func (g *graph) meansState(r root, access linkage.Access) bool {
	for _, v := range g.variablesAt(r, access.Slot) {
		if len(v.states) > 0 && g.locate(v, access, func(region) {}) {
			return true
		}
	}
	return false
}

func refuse(r root, access linkage.Access, format string) error {
	through := ""
	if access.Through != "" {
		through = fmt.Sprintf(" (through %s)", access.Through)
	}
	if access.At.Line == 0 {
		access.At = r.At
	}
	return &Error{Message: fmt.Sprintf(format, through), At: access.At}
}
