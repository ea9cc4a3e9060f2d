package prepare

import (
	"errors"
	"io"
	"reflect"
	"slices"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/jsonl"
	"github.com/renoir-go/renoir/engine/internal/worker/files/record"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/engine/internal/worker/files/text"
)

// A line of JSON may lack a key, and its field is then zero. But a field whose
// key is on no line at all is a mistake, unless its type or its tag says that
// it is optional. A keySearch reads until it has met the keys of all the other
// fields, which is nearly always on the first line.
type keySearch struct {
	started bool
	missing []record.Field // required fields that have had no key yet
	all     []record.Field // nil once any field has had one
	keys    []string       // as the files spell them, in the order met
	seen    map[string]bool
}

func (s *keySearch) start(rowType reflect.Type) {
	s.started, s.seen = true, map[string]bool{}
	if !record.IsStruct(rowType) || scalar.Has[jsonl.Unmarshaler](record.Target(rowType)) {
		return
	}
	s.all = record.Fields(rowType, "json")
	for _, f := range s.all {
		canBeNil := slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface}, f.Type.Kind())
		if !canBeNil && !f.Optional() {
			s.missing = append(s.missing, f)
		}
	}
}

func (s *keySearch) done() bool { return len(s.missing) == 0 && len(s.all) == 0 }

func (s *keySearch) meet(key string, _ []byte) {
	if s.seen[key] {
		return
	}
	if len(s.keys) < 1000 {
		s.seen[key], s.keys = true, append(s.keys, key)
	}
	takes := func(f record.Field) bool { return record.Fold(f.Name) == record.Fold(key) }
	s.missing = slices.DeleteFunc(s.missing, takes)
	if slices.ContainsFunc(s.all, takes) {
		s.all = nil
	}
}

func (p *preparer) searchKeys(f files.Share) error {
	if !p.keys.started {
		p.keys.start(p.rowType)
	}
	if p.keys.done() {
		return nil
	}
	reader, err := text.NewReader(f)
	for err == nil && !p.keys.done() {
		var block, line []byte
		if block, err = reader.Next(); err == nil {
			err = p.ctx.Err()
		}
		for rest := block; len(rest) > 0 && !p.keys.done(); {
			before := block[:len(block)-len(rest)]
			line, rest = text.CutLine(rest)
			// A line that is no JSON explains a missing key better than the key would.
			if fault := jsonl.Members(line, p.keys.meet); fault != nil && !p.in.SkipBadRows {
				return reader.ErrorAt(reader.Place(before), "", fault)
			}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (p *preparer) checkKeys() error {
	if p.keys.done() || len(p.keys.keys) == 0 {
		return nil
	}
	return record.NoColumn(p.in.Pattern, p.rowType, append(p.keys.missing, p.keys.all...)[0], "json", p.keys.keys)
}
