package source

import (
	"fmt"
	"reflect"
	"time"

	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/renoir"
	"github.com/renoir-go/renoir/engine/sketch"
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

// Lookup finds a field by its name or, for a loop that has no such field, a metric.
func (s *Source) Lookup(name string) (value.Field, error) {
	field, missing := s.Schema.Lookup(name)
	if missing == nil || s.KeyName != value.Round {
		return field, missing
	}
	if s.loop == nil { // only the record has the metrics
		h, err := s.stream.History()
		if err != nil {
			return field, err
		}
		s.stream, s.loop = nil, &h
	}
	var names []string
	for i, metric := range s.loop.Metrics {
		if value.SameName(name, metric.Name) {
			path := sketch.Path{InMetrics: true, Steps: []sketch.Step{{Index: i}}}
			return value.Field{Name: name, Type: reflect.TypeFor[float64](), Path: path}, nil
		}
		names = append(names, metric.Name)
	}
	if len(names) > 0 {
		return field, fmt.Errorf("%w; the metrics are %s", missing, value.List(names))
	}
	return field, missing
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
