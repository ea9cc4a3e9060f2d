package jsonl

import (
	"errors"
	"io"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/files/textfile"
)

// A line of JSON may lack a key, and its field is then zero. But a field whose
// key is on no line at all is a mistake, unless its type or its tag says that
// it is optional. A keySearch reads until it has met the keys of all the other
// fields, which is nearly always on the first line.
type keySearch struct {
	survey  *files.Survey
	missing []rowtype.Field // required fields that have had no key yet
	all     []rowtype.Field // nil once any field has had one
	keys    []string        // as the files spell them, in the order met
	seen    map[string]bool
}

func newKeySearch(survey *files.Survey) *keySearch {
	s := &keySearch{survey: survey, seen: map[string]bool{}}
	rowType := survey.Row
	if !rowtype.IsStruct(rowType) || scalar.Has[Unmarshaler](rowtype.Target(rowType)) {
		return s
	}
	s.all = rowtype.Fields(rowType, "json")
	for _, f := range s.all {
		canBeNil := slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface}, f.Type.Kind())
		if !canBeNil && !f.Optional() {
			s.missing = append(s.missing, f)
		}
	}
	return s
}

func (s *keySearch) done() bool { return len(s.missing) == 0 && len(s.all) == 0 }

func (s *keySearch) meet(key string, _ []byte) {
	if s.seen[key] {
		return
	}
	if len(s.keys) < 1000 {
		s.seen[key], s.keys = true, append(s.keys, key)
	}
	takes := func(f rowtype.Field) bool { return rowtype.Fold(f.Name) == rowtype.Fold(key) }
	s.missing = slices.DeleteFunc(s.missing, takes)
	if slices.ContainsFunc(s.all, takes) {
		s.all = nil
	}
}

func (s *keySearch) read(f files.Share) error {
	if s.done() {
		return nil
	}
	reader, err := textfile.NewReader(f)
	for err == nil && !s.done() {
		var block, line []byte
		if block, err = reader.Next(); err == nil {
			err = s.survey.Context.Err()
		}
		for rest := block; len(rest) > 0 && !s.done(); {
			before := block[:len(block)-len(rest)]
			line, rest = textfile.CutLine(rest)
			// A line that is no JSON explains a missing key better than the key would.
			if fault := Members(line, s.meet); fault != nil && !s.survey.SkipBadRows {
				return reader.ErrorAt(reader.Place(before), "", fault)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (s *keySearch) check() error {
	if s.done() || len(s.keys) == 0 {
		return nil
	}
	return rowtype.NoColumn(s.survey.Pattern, s.survey.Row, append(s.missing, s.all...)[0], "json", s.keys)
}
