package jsonl

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unsafe"

	"github.com/renoir-go/renoir/engine/internal/worker/files"
	"github.com/renoir-go/renoir/engine/internal/worker/files/rowtype"
	"github.com/renoir-go/renoir/engine/internal/worker/files/scalar"
	"github.com/renoir-go/renoir/internal/common/gotype"
)

// An object matches the keys of JSON objects to the fields of one struct.
type object struct {
	typeName string
	fields   []rowtype.Field
	decoders []*decodeFunc
	required []int // fields that may not be left zero
	keys     map[string]*key
	// recent holds the keys of the latest object in order. The next one nearly always has the same.
	recent []lead
}

// A lead is all that lies between two values of an object, such as `, "id": `, and the key in it.
type lead struct {
	text string
	key  *key
}

// A key is a key as the file spells it.
type key struct {
	text     string
	fields   []int // those that it fills
	distance distance
	lead     string // its latest, kept so that it is not copied each time
}

// A distance says how far a key's spelling is from a field's name.
type distance uint8

const (
	sameSpelling distance = iota
	otherCase
	otherPunctuation
	otherUnderscore          // as in _id for ID
	unqualified              // added for the Plain name
	unrelated       distance = 255
)

func distanceBetween(name, key string) distance {
	switch {
	case name == key:
		return sameSpelling
	case strings.EqualFold(name, key):
		return otherCase
	case rowtype.Fold(name) != rowtype.Fold(key):
		return unrelated
	case strings.HasPrefix(name, "_") != strings.HasPrefix(key, "_"):
		return otherUnderscore
	}
	return otherPunctuation
}

func distanceFrom(f *rowtype.Field, key string) distance {
	if f.IsPath() {
		return unrelated
	}
	d := distanceBetween(f.Name, key)
	if d == unrelated && f.Plain != f.Name {
		if plain := distanceBetween(f.Plain, key); plain != unrelated {
			return unqualified + plain
		}
	}
	return d
}

// maxKeys bounds what is remembered of a file whose keys are really data.
const maxKeys = 4096

func (d *Decoder) structDecoder(t reflect.Type) decodeFunc {
	o := &object{typeName: t.Name(), fields: rowtype.Fields(t, "json"), keys: map[string]*key{}}
	d.objects[t] = o
	for i, f := range o.fields {
		o.decoders = append(o.decoders, d.compile(f.Type))
		if !f.Omittable() && !f.Shadowed && !f.IsPath() && !d.learning && needsValue(f.Type, "json") {
			o.required = append(o.required, i)
		}
	}
	return func(dst unsafe.Pointer) error {
		start, base := d.at, len(d.chosen)
		d.chosen = append(d.chosen, make([]*key, len(o.fields))...)
		err := d.members(o, base, dst)
		for _, i := range o.required {
			// The fields behind an embedded pointer may be absent all together.
			if f := &o.fields[i]; d.chosen[base+i] == nil && err == nil && f.In(dst) != nil {
				err = d.misfit(start, absent(f))
			}
		}
		d.chosen = d.chosen[:base]
		return err
	}
}

func absent(f *rowtype.Field) error {
	return fmt.Errorf("has no key %q, and the field %s cannot hold a missing value; make it a pointer, *%s, "+
		"to get nil, or tag it `json:\",omitempty\"` to get zero",
		f.Name, f.GoName, gotype.Name(f.Type))
}

// members reads an object, whose opening bracket is next.
func (d *Decoder) members(o *object, base int, dst unsafe.Pointer) (err error) {
	if d.depth >= maxDepth {
		return errDeep
	}
	text := unsafe.String(unsafe.SliceData(d.text), len(d.text))
	for position := 0; err == nil; position++ {
		var k *key
		if position < len(o.recent) && strings.HasPrefix(text[d.at:], o.recent[position].text) {
			k = o.recent[position].key
			d.at += len(o.recent[position].text)
			if position == 0 {
				d.depth++
			}
		} else {
			k, err = d.nextKey(o, position)
		}
		if k == nil {
			break
		}
		switch {
		case len(k.fields) == 0:
			err = d.skipInto(nil)
		case len(k.fields) == 1 && d.chosen[base+k.fields[0]] == nil:
			i := k.fields[0]
			d.chosen[base+i] = k
			if err := (*o.decoders[i])(o.fields[i].Make(dst)); err != nil {
				return within("."+k.text, err)
			}
		default:
			err = d.member(o, k, base, dst)
		}
	}
	return err
}

// member reads a key's value. Of two keys for one field, such as "id" and "_id", the closer counts.
func (d *Decoder) member(o *object, k *key, base int, dst unsafe.Pointer) error {
	start := d.at
	for _, i := range k.fields {
		f := &o.fields[i]
		if earlier := d.chosen[base+i]; earlier != nil {
			takes, err := d.outranks(o, f, k, earlier)
			if err != nil {
				return err
			} else if !takes {
				continue
			}
			reflect.NewAt(f.Type, f.Make(dst)).Elem().SetZero()
		}
		d.at, d.chosen[base+i] = start, k
		if err := (*o.decoders[i])(f.Make(dst)); err != nil {
			return within("."+k.text, err)
		}
	}
	if d.at == start {
		return d.skipInto(nil)
	}
	return nil
}

// outranks reports whether a key takes a field from an earlier one of the same object.
func (d *Decoder) outranks(o *object, f *rowtype.Field, k, earlier *key) (bool, error) {
	switch {
	case k.text == earlier.text:
		return true, nil
	case k.distance == earlier.distance:
		return false, scalar.Ambiguity(fmt.Sprintf("there are several keys for the field %s; "+
			"choose one with the tag `json:%q` or `json:%q`",
			f.GoName, earlier.text, k.text))
	case d.learning && k.distance < earlier.distance:
		d.addRival(o, f, earlier)
	case d.learning:
		d.addRival(o, f, k)
	}
	return k.distance < earlier.distance, nil
}

func (o *object) rival(f *rowtype.Field, key string) string {
	return o.typeName + "." + f.Name + " " + key
}

// addRival keeps a key from filling a field, even in objects that lack the field's own.
func (d *Decoder) addRival(o *object, f *rowtype.Field, k *key) {
	if rival := o.rival(f, k.text); len(d.input.Rivals) < maxKeys && !slices.Contains(d.input.Rivals, rival) {
		d.input.Rivals = append(d.input.Rivals, rival)
	}
}

// addUnderscoreRivals takes "_id" and "id" for two things, although no object has had both.
func (d *Decoder) addUnderscoreRivals() {
	for _, o := range d.objects {
		hasCloser := make([]bool, len(o.fields))
		for _, k := range o.keys {
			for _, i := range k.fields {
				hasCloser[i] = hasCloser[i] || k.distance < otherUnderscore
			}
		}
		for _, k := range o.keys {
			for _, i := range k.fields {
				if hasCloser[i] && k.distance == otherUnderscore {
					d.addRival(o, &o.fields[i], k)
				}
			}
		}
	}
	slices.Sort(d.input.Rivals)
}

// nextKey reads up to an object's next value, and remembers what it has passed. It returns nil after the last.
func (d *Decoder) nextKey(o *object, position int) (*key, error) {
	start := d.at
	if more, err := d.more(position == 0, '}'); !more {
		return nil, err
	}
	text, err := d.key()
	if err != nil {
		return nil, err
	}
	d.peek()
	k := o.keys[string(text)]
	if k == nil {
		k = o.newKey(string(text), d.input)
		if len(o.keys) < maxKeys {
			o.keys[k.text] = k
		}
	}
	if passed := d.text[start:d.at]; k.lead != string(passed) {
		k.lead = string(passed)
	}
	if position < len(o.recent) {
		o.recent[position] = lead{k.lead, k}
	} else if position == len(o.recent) && position < maxKeys {
		o.recent = append(o.recent, lead{k.lead, k})
	}
	return k, nil
}

// newKey gives a key to the field whose name is closest, and to any with that field's Plain name.
func (o *object) newKey(text string, in *files.Input) *key {
	k := &key{text: text, distance: unrelated}
	for i := range o.fields {
		f := &o.fields[i]
		distance := distanceFrom(f, text)
		switch {
		case distance == unrelated || slices.Contains(in.Rivals, o.rival(f, text)):
		case distance >= unqualified && len(k.fields) > 0 && o.fields[k.fields[0]].Plain == f.Plain:
			k.fields = append(k.fields, i)
		case distance < k.distance:
			k.fields, k.distance = []int{i}, distance
		}
	}
	return k
}
