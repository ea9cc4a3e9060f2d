package jsonl

import (
	"reflect"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
)

// An object matches the keys of JSON objects to the fields of one struct.
type object struct {
	fields   []rowtype.Field
	decoders []*decodeFunc
	byFolded map[string]int
	byKey    map[string]int // keys as the file spells them; -1 for one that no field takes
	// recent holds the keys of the latest object in order. The next one nearly always has the same.
	recent []match
}

type match struct {
	key   string
	field int
}

// maxKeys bounds what is remembered of a file whose keys are really data.
const maxKeys = 4096

func (d *Decoder) structDecoder(t reflect.Type) decodeFunc {
	o := &object{fields: rowtype.Fields(t, "json"), byFolded: map[string]int{}, byKey: map[string]int{}}
	for i, f := range o.fields {
		o.decoders = append(o.decoders, d.compile(f.Type))
		o.byKey[f.Name] = i
		if _, taken := o.byFolded[rowtype.Fold(f.Name)]; !taken {
			o.byFolded[rowtype.Fold(f.Name)] = i
		}
	}
	return func(dst unsafe.Pointer) error {
		var filled, exact uint64 // bits for the first 64 fields
		position := 0
		return d.eachMember(func(key []byte) error {
			m := o.match(position, key)
			position++
			// Of "id" and "_id", a field takes the one that is closer to its name.
			bit, isExact := uint64(1)<<uint(m.field), m.field >= 0 && len(m.key) == len(o.fields[m.field].Name)
			if m.field < 0 || exact&bit != 0 && !isExact {
				_, err := d.skip()
				return err
			}
			f := &o.fields[m.field]
			if filled&bit != 0 {
				reflect.NewAt(f.Type, f.Make(dst)).Elem().SetZero()
			}
			if filled |= bit; isExact {
				exact |= bit
			}
			if err := (*o.decoders[m.field])(f.Make(dst)); err != nil {
				return within("."+m.key, err)
			}
			return nil
		})
	}
}

func (o *object) match(position int, key []byte) match {
	if position < len(o.recent) && o.recent[position].key == string(key) {
		return o.recent[position]
	}
	m := match{key: string(key)}
	field, known := o.byKey[m.key]
	if !known {
		if field, known = o.byFolded[rowtype.Fold(m.key)]; !known {
			field = -1
		}
		if len(o.byKey) < maxKeys {
			o.byKey[m.key] = field
		}
	}
	m.field = field
	if position < len(o.recent) {
		o.recent[position] = m
	} else if position == len(o.recent) && position < maxKeys {
		o.recent = append(o.recent, m)
	}
	return m
}
