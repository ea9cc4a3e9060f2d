package flow

import (
	"bytes"
	"path"
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/renoir-go/renoir/internal/common/gotype"
)

// GoroutineID tells the calling goroutine from all others. It takes a microsecond or more.
func GoroutineID() string {
	var trace [40]byte // which starts like "goroutine 7 [running]"
	id, _, _ := bytes.Cut(trace[:runtime.Stack(trace[:], false)], []byte(" ["))
	return string(id)
}

// checkEmitters refuses a closure that may emit from another goroutine, unless it is a source's.
// Waiting for it to do so would let the outcome depend on timing.
func (c *Context) checkEmitters() {
	for _, fn := range c.node.Funcs {
		if fn.EmitsFromGoroutines && len(c.node.Inputs) > 0 {
			c.Refuse("its function calls emit from a goroutine that it starts, which only Generate allows; " +
				"gather the goroutines' results, and emit those before it returns")
		}
	}
}

const mustWait = "; it must wait for the goroutines that it starts"

// guarded wraps a source's closure, whose last parameter is an emit that its goroutines call.
// The job fails if they outlast the call, since what they emitted then would be lost.
func (c *Context) guarded(fn reflect.Value) reflect.Value {
	return reflect.MakeFunc(fn.Type(), func(args []reflect.Value) []reflect.Value {
		var returned atomic.Bool
		emit := args[len(args)-1]
		args[len(args)-1] = reflect.MakeFunc(emit.Type(), func(emitted []reflect.Value) []reflect.Value {
			if returned.Load() {
				c.Refuse("its function called emit after it had returned" + mustWait)
			}
			return emit.Call(emitted)
		})
		results := fn.Call(args)
		returned.Store(true)
		c.awaitChildren()
		return results
	})
}

// exitTimeout is how long a goroutine may take to end, once it has told its parent that it is done.
const exitTimeout = 3 * time.Second

func (c *Context) awaitChildren() {
	parent, deadline := GoroutineID(), time.Now().Add(exitTimeout)
	for pause := 50 * time.Microsecond; hasChildren(parent); pause *= 2 {
		if time.Now().After(deadline) {
			c.Refuse("its function returned while a goroutine that may call emit was still running" + mustWait)
		}
		select {
		case <-time.After(pause):
		case <-c.job.ctx.Done():
			runtime.Goexit()
		}
	}
}

// hasChildren reports whether a goroutine that the parent has started for users' code is still there.
func hasChildren(parent string) bool {
	stacks := make([]byte, 64<<10)
	size := runtime.Stack(stacks, true)
	for size == len(stacks) {
		stacks = make([]byte, 4*size)
		size = runtime.Stack(stacks, true)
	}
	for line := range strings.Lines(string(stacks[:size])) {
		creation, isChild := strings.CutSuffix(line, " in "+parent+"\n")
		if isChild && startsUsersCode(strings.TrimPrefix(creation, "created by ")) {
			return true
		}
	}
	return false
}

// startsUsersCode is false for the functions by which the engine and the standard library start their own workers.
func startsUsersCode(function string) bool {
	folder, name := path.Split(function)
	name, _, _ = strings.Cut(name, ".")
	pkg := folder + name
	return pkg == "sync" || !gotype.IsStandard(pkg) && pkg != reflect.TypeFor[Job]().PkgPath()
}
