package record

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"weak"

	"github.com/renoir-go/renoir/engine/internal/worker/batch"
	"github.com/renoir-go/renoir/engine/internal/worker/flow"
)

// The loops of a sweep mostly take the same input. It is told by its content, so
// it does not matter how it was made, or how the replicas happened to cut it into batches.

type inputKey struct {
	element reflect.Type
	content string
}

// NewInput is NewElements for a loop's input, which has values of one type and no keys or stamps.
func (a *Archive) NewInput(element reflect.Type) *Elements {
	e := a.NewElements()
	e.input = element
	return e
}

func (e *Elements) digest(c flow.Chunk) {
	if e.input == nil {
		return
	}
	for len(e.digests) < c.Replicas {
		e.digests = append(e.digests, sha256.New())
	}
	for rest := c.Data; len(rest) > 0; {
		var encoded []byte
		var err error
		encoded, rest, err = flow.CutBatch(rest)
		if err != nil { // reading them will say so
			e.input = nil
			return
		}
		e.digests[c.Replica].Write(batch.ValueBytes(encoded))
	}
}

// Shared takes complete elements that nothing reads yet.
// If they are an input that another record has too, it frees them and returns that.
func (e *Elements) Shared() *Elements {
	if e.input == nil || e.length == 0 {
		return e
	}
	key := inputKey{e.input, fmt.Sprint(slices.Sorted(slices.Values(e.types)))}
	for replica, digest := range e.digests {
		count := int64(0)
		for _, p := range e.parts[replica] {
			count += p.elements
		}
		key.content += fmt.Sprintf(" %d %x", count, digest.Sum(nil))
	}
	a := e.log.archive
	a.mu.Lock()
	defer a.mu.Unlock()
	if earlier := a.inputs[key].Value(); earlier != nil {
		e.Free()
		return earlier
	}
	maps.DeleteFunc(a.inputs, func(_ inputKey, p weak.Pointer[Elements]) bool { return p.Value() == nil })
	if a.inputs == nil {
		a.inputs = map[inputKey]weak.Pointer[Elements]{}
	}
	a.inputs[key] = weak.Make(e)
	return e
}
