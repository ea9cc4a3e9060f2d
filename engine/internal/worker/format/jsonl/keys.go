package jsonl

import (
	"errors"
	"io"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
)

// A value may lack a key. But a field whose key is in no value at all is a mistake,
// unless its type or its tag says that it is optional. A keySearch reads until it has
// met the keys of all the other fields, which is nearly always in the first value. It
// also lets a decoder learn from the first values which keys only look like a field's.
type keySearch struct {
	*files.Survey
	open    openFunc
	learner *Decoder
	unread  int // bytes that it may still learn from

	fields  []rowtype.Field
	missing []rowtype.Field // required fields that have had no key yet
	hasAny  bool            // some field has had one
	keys    []string        // as the files spell them, in the order met
	seen    map[string]bool
}

// learntBytes is how much of an input shows which keys it has.
const learntBytes = 512 << 10

func examine(survey *files.Survey, open openFunc) error {
	s := &keySearch{Survey: survey, open: open, unread: learntBytes, seen: map[string]bool{}}
	s.learner = newDecoder(s.Row, s.Input, new(scalar.Arena), true)
	if len(s.learner.objects) == 0 {
		return nil
	}
	if rowtype.IsStruct(s.Row) && !scalar.Has[Unmarshaler](rowtype.Target(s.Row)) {
		s.fields = slices.DeleteFunc(rowtype.Fields(s.Row, "json"), func(f rowtype.Field) bool { return f.IsPath() })
	}
	for _, f := range s.fields {
		if !f.CanBeNil() && !f.Optional() {
			s.missing = append(s.missing, f)
		}
	}
	if err := s.Each(s.read); err != nil {
		return err
	}
	s.learner.addUnderscoreRivals()
	if s.hasAll() || len(s.keys) == 0 {
		return nil
	}
	return rowtype.NoColumn(s.Pattern, s.Row, append(s.missing, s.fields...)[0], "json", s.keys)
}

func (s *keySearch) hasAll() bool { return len(s.missing) == 0 && (s.hasAny || len(s.fields) == 0) }

func takes(key string) func(rowtype.Field) bool {
	return func(f rowtype.Field) bool { return distanceFrom(&f, key) != unrelated }
}

func (s *keySearch) meet(key string, _ []byte) {
	if s.seen[key] {
		return
	}
	if len(s.keys) < 1000 {
		s.seen[key], s.keys = true, append(s.keys, key)
	}
	s.missing = slices.DeleteFunc(s.missing, takes(key))
	s.hasAny = s.hasAny || slices.ContainsFunc(s.fields, takes(key))
}

func (s *keySearch) read(f files.Share) error {
	needsFirst := len(f.Partition) > 0
	if s.hasAll() && s.unread <= 0 && !needsFirst {
		return nil
	}
	values, err := s.open(f, s.Row)
	for scratch := reflect.New(s.Row); err == nil && (!s.hasAll() || s.unread > 0 || needsFirst); needsFirst = false {
		var value []byte
		value, err = values.next()
		if err != nil {
			break
		}
		if needsFirst {
			s.takeFromFolders(f.File, value)
		}
		if s.unread > 0 {
			s.unread -= len(value)
			scratch.Elem().SetZero()
			_ = s.learner.Decode(scratch.UnsafePointer(), value) // a fault shows again when the rows are read
		}
		if s.hasAll() {
			continue
		}
		// Text that is no JSON explains a missing key better than the key would.
		if fault := Members(value, s.meet); fault != nil && !s.SkipBadRows {
			return values.errorAt(0, fault)
		}
	}
	// With all keys met, the rows before a fault can still be read.
	if errors.Is(err, io.EOF) || s.hasAll() {
		return s.Context.Err()
	}
	return err
}

// takeFromFolders lets folders such as year=2021 fill the fields that a file's first value has no keys for.
func (s *keySearch) takeFromFolders(f *files.File, first []byte) {
	lacking := slices.Clone(s.fields)
	_ = Members(first, func(key string, _ []byte) { lacking = slices.DeleteFunc(lacking, takes(key)) })
	for _, field := range lacking {
		if f.Spares(field) && s.Lacks(f, field, nil) == nil && f.HasConstant(field) {
			s.meet(field.Name, nil)
		}
	}
}
