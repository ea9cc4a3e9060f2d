package source

import (
	"reflect"
	"time"

	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/renoir"
)

func ofLoop(loop *renoir.Loop) (*Source, error) {
	h, err := engine.HistoryOf(loop)
	if err != nil {
		return nil, err
	}
	none, err := h.States(1, 0)
	if err != nil {
		return nil, err
	}
	return &Source{Schema: value.Rounds(none.Type().Elem()), loop: &h}, nil
}

// ScanStates visits the rounds that a loop has finished, until visit fails. The states are visit's to keep.
func ScanStates(h engine.History, visit func(value.Row) error) error {
	const longestRead = 4096
	// Small states are read many at a time and large ones singly. How long a read takes tells which they are.
	for done, size := 0, 1; done < len(h.Times); {
		start := time.Now()
		states, err := h.States(done+1, min(done+size, len(h.Times)))
		if err != nil {
			return err
		}
		if time.Since(start) < time.Millisecond {
			size = min(2*size, longestRead)
		} else {
			size = max(size/2, 1)
		}
		for i := range states.Len() {
			done++
			if err := visit(value.Row{Key: reflect.ValueOf(done), Value: states.Index(i)}); err != nil {
				return err
			}
		}
	}
	return nil
}
