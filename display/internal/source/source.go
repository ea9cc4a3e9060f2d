// Package source reads streams, keyed streams, loops, slices and maps as rows, so that
// charts and summaries need not tell them apart.
package source

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/display/internal/value"
	"github.com/renoir-go/renoir/engine"
	"github.com/renoir-go/renoir/engine/renoir"
	"github.com/renoir-go/renoir/engine/sketch"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// A Source is data that can be read any number of times.
type Source struct {
	value.Schema
	// One of these holds the rows.
	stream     *engine.View
	loop       *engine.History
	collection reflect.Value
}

// Of returns data as a source.
func Of(data any) (*Source, error) {
	if stream := engine.ViewOf(data); stream != nil {
		return OfStream(stream), nil
	}
	if loop, ok := data.(*renoir.Loop); ok {
		return ofLoop(loop)
	}
	switch v := value.Indirect(reflect.ValueOf(data)); v.Kind() {
	case reflect.Slice, reflect.Array:
		return &Source{Schema: value.Indexed(v.Type().Elem()), collection: v}, nil
	case reflect.Map:
		schema := value.Schema{KeyName: value.Key, Key: v.Type().Key(), Value: v.Type().Elem()}
		return &Source{Schema: schema, collection: v}, nil
	case reflect.Invalid:
		return nil, fmt.Errorf("the data must be a stream, a slice or a map; this is nil")
	}
	given := gotype.Name(reflect.TypeOf(data))
	return nil, fmt.Errorf("the data must be a stream, a slice or a map; this is of type %s", given)
}

// OfStream returns a stream as a source.
func OfStream(stream *engine.View) *Source {
	schema := value.Indexed(stream.Element())
	switch {
	case stream.IsStates():
		schema = value.Rounds(stream.Element())
	case stream.Key() != nil:
		schema.KeyName, schema.Key = value.Key, stream.Key()
	}
	schema.Order = stream.CompareColumns
	return &Source{Schema: schema, stream: stream}
}

// errEnough ends a scan that has no need of further rows.
var errEnough = errors.New("enough rows")

// Sketch reduces all the rows, to a request for some fields. A stream's replicas do that,
// unless it takes the rows' positions.
func (s *Source) Sketch(request sketch.Request, fields []value.Field) (*sketch.Sketch, error) {
	positional := s.KeyName != value.Key && slices.ContainsFunc(fields, func(f value.Field) bool { return f.InKey })
	if s.stream != nil && !positional {
		kept := make([]reflect.Type, len(fields))
		for i, f := range fields {
			kept[i] = value.Pointee(f.Type)
		}
		return s.stream.Sketch(request, kept)
	}
	var found *sketch.Sketch
	err := s.Scan(All, func(row value.Row) error {
		if found == nil {
			if s.stream != nil { // its job has looked at its files by now
				request.Notations = s.stream.Notations()
			}
			found = sketch.New(request, 0)
		}
		found.Add(row)
		if found.Failed() {
			return errEnough
		}
		return nil
	})
	switch {
	case err != nil && !errors.Is(err, errEnough):
		return nil, err
	case found == nil:
		return sketch.New(request, 0), nil
	}
	return found, nil
}

// All is the limit that reads every row.
const All = -1

// Scan visits up to limit rows, until visit fails. A row is valid only during the call: see reflection.Copy.
func (s *Source) Scan(limit int, visit func(value.Row) error) error {
	if s.loop != nil {
		h := *s.loop
		if limit != All {
			h.Times = h.Times[:min(len(h.Times), limit)]
		}
		return ScanStates(h, func(row value.Row) error {
			for _, metric := range h.Metrics {
				row.Metrics = append(row.Metrics, metric.Values[row.Key.Int()-1])
			}
			return visit(row)
		})
	}
	var failure error
	position := 0
	if s.KeyName == value.Round {
		position = 1
	}
	counter := reflect.ValueOf(&position).Elem()
	batch := func(keys, elements reflect.Value) bool {
		for i := 0; i < elements.Len() && failure == nil; i++ {
			row := value.Row{Key: counter, Value: elements.Index(i)}
			if s.KeyName == value.Key {
				row.Key = keys.Index(i)
			}
			failure = visit(row)
			position++
		}
		return failure == nil
	}
	if s.stream != nil {
		if err := s.stream.Scan(limit, batch); failure == nil {
			return err
		}
		return failure
	}
	return s.scanCollection(limit, visit)
}

func (s *Source) scanCollection(limit int, visit func(value.Row) error) error {
	const checkEvery = 1 << 14
	n := s.collection.Len()
	if limit != All {
		n = min(n, limit)
	}
	row := value.Row{Key: reflect.New(s.Key).Elem(), Value: reflect.New(s.Value).Elem()}
	var entries *reflect.MapIter
	if s.KeyName == value.Key {
		entries = s.collection.MapRange()
	}
	cell := engine.Context()
	for i := range n {
		if i%checkEvery == checkEvery-1 && cell.Err() != nil {
			return engine.ErrInterrupted
		}
		switch {
		case entries == nil:
			row.Key.SetInt(int64(i))
			row.Value = s.collection.Index(i)
		case entries.Next():
			row.Key.SetIterKey(entries)
			row.Value.SetIterValue(entries)
		default:
			return nil
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}
