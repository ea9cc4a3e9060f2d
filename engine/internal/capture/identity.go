package capture

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/internal/common/keyorder"
	"github.com/renoir-go/renoir/internal/common/reflection"
	"github.com/renoir-go/renoir/internal/linkage"
	"github.com/renoir-go/renoir/internal/required"
)

// Unlike fingerprints, these digests are stored.
// They hold no address and no seed, and must not change between releases.

// Identity has a digest for each function, type, constant and variable that the closures use, and one for
// their own code. It fails for closures whose results depend on more than those can tell.
func (b *Bundle) Identity() (map[string]string, error) {
	if b.graph == nil && len(b.request.Funcs) > 0 {
		return nil, errors.New("the code of compiled closures cannot be read")
	}
	parts := map[string][]string{}
	for _, r := range b.roots {
		if r.behaviour == nil {
			return nil, fmt.Errorf("the code of a func cannot be read (%w)", r.obstacle)
		}
		for _, access := range r.behaviour.Accesses {
			if written := b.graph.variablesAt(r, access.Slot); len(written) > 0 {
				return nil, fmt.Errorf("a closure writes to %s, which would not be kept", written[0].Name)
			}
		}
		parts["code"] = append(parts["code"], r.Text)
		for _, declaration := range slices.Concat(r.behaviour.Declarations, r.behaviour.Types) {
			parts[declaration.Name] = append(parts[declaration.Name], declaration.Text)
		}
	}
	if b.usesTime() && len(localPeriods()) > 0 {
		parts[zonePart] = localPeriods()
	}
	digests := map[*variable]string{}
	for _, r := range b.roots {
		for _, v := range r.variables {
			if v.uncopyable != "" {
				return nil, fmt.Errorf("%s holds %s, which cannot be compared with an earlier session's",
					v.Name, v.uncopyable)
			}
			if digests[v] == "" {
				digests[v] = stableDigester{graph: b.graph}.digest(v.Address.Elem())
			}
			parts["variable "+v.Name] = append(parts["variable "+v.Name], digests[v])
		}
	}
	identity := map[string]string{}
	for name, texts := range parts {
		identity[name] = StableDigest(reflect.ValueOf(texts))
	}
	return identity, nil
}

// ParserIdentity is the stable counterpart of ParserFingerprint.
func ParserIdentity(code linkage.Code, t reflect.Type) (digests []string) {
	declarations, variables := parsersOf(code, t)
	for _, declaration := range declarations {
		digests = append(digests, StableDigest(reflect.ValueOf(declaration.Text)))
	}
	for _, v := range variables {
		digests = append(digests, StableDigest(v.Address.Elem()))
	}
	return digests
}

// StableDigest is equal for equal values of the same shape, in any session.
func StableDigest(v reflect.Value) string { return stableDigester{graph: &graph{}}.digest(v) }

// SettingsDigest is StableDigest that leaves out the libraries' objects that a value points to, such as a connection.
func SettingsDigest(v reflect.Value) string {
	return v.Type().String() + stableDigester{graph: &graph{}, shallow: true}.digest(reflect.Indirect(v))
}

func (d stableDigester) digest(v reflect.Value) string {
	h := sha256.New()
	d.out, d.seen = bufio.NewWriter(h), map[variableKey]int{}
	if !d.shallow {
		d.text(TypeShape(v.Type()))
	}
	d.value(reflection.Copy(v))
	_ = d.out.Flush() // a hash takes everything
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// TypeShape spells a type with all that it is made of.
func TypeShape(t reflect.Type) string {
	var shape strings.Builder
	for _, part := range linkage.Parts(t) {
		fmt.Fprint(&shape, part, " ", part.Kind(), ";")
		if p := required.Lookup(part.PkgPath()); p != nil { // its fields, and the methods that parse or summarize it
			shape.WriteString(p.Digest)
		}
		if part.Kind() == reflect.Struct && part.PkgPath() == "main" {
			for field := range part.Fields() {
				fmt.Fprint(&shape, field.Name, " ", field.Type, " ", field.Tag, ";")
			}
		}
	}
	return shape.String()
}

type stableDigester struct {
	*graph
	shallow bool
	out     *bufio.Writer
	seen    map[variableKey]int // numbers what has been visited
}

func (d *stableDigester) number(n int) {
	_, _ = d.out.Write(binary.AppendVarint(d.out.AvailableBuffer(), int64(n)))
}

func (d *stableDigester) text(s string) {
	d.number(len(s))
	_, _ = d.out.WriteString(s)
}

// isNew writes a pointer's or a map's number, and reports whether its content should follow.
func (d *stableDigester) isNew(v reflect.Value) bool {
	if v.IsNil() {
		d.number(0)
		return false
	}
	key := variableKey{v.UnsafePointer(), v.Type()}
	known := d.seen[key]
	if known == 0 {
		d.seen[key] = len(d.seen) + 1
	}
	d.number(d.seen[key])
	return known == 0
}

// value takes an addressable value.
func (d *stableDigester) value(v reflect.Value) {
	t, address := v.Type(), v.Addr().UnsafePointer()
	v = reflection.Exposed(v)
	switch t.Kind() {
	case reflect.String:
		d.text(v.String())
	case reflect.Struct:
		d.fields(v)
	case reflect.Array, reflect.Slice:
		d.elements(v)
	case reflect.Map:
		d.entries(v)
	case reflect.Pointer:
		_, isState := d.stateOf(v)
		foreign := t.Elem().PkgPath() != "" && t.Elem().PkgPath() != "main"
		if !isState && (!d.shallow || !foreign) && d.isNew(v) {
			d.value(v.Elem())
		}
	case reflect.Interface:
		if v.IsNil() {
			d.text("")
			return
		}
		d.text(v.Elem().Type().String())
		d.value(reflection.Copy(v.Elem()))
	case reflect.Func:
		d.closure(v)
	default:
		_, _ = d.out.Write(unsafe.Slice((*byte)(address), t.Size()))
	}
}

func (d *stableDigester) fields(v reflect.Value) {
	switch library := v.Addr().Interface().(type) {
	case *time.Time:
		d.text(library.Format(time.RFC3339Nano) + library.Location().String())
	case *time.Location:
		d.text(library.String() + time.Unix(0, 0).In(library).Format("Z07:00:00")) // a fixed zone's name is arbitrary
	case *regexp.Regexp:
		d.text(library.String())
	default:
		for i := range v.NumField() {
			d.value(v.Field(i))
		}
	}
}

// isDense reports whether every byte of a value is a part of a number.
func isDense(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isDense(t.Elem())
	case reflect.Struct:
		size := uintptr(0)
		for field := range t.Fields() {
			if isDense(field.Type) {
				size += field.Type.Size()
			}
		}
		return size == t.Size()
	}
	return t.Kind() <= reflect.Complex128
}

func (d *stableDigester) elements(v reflect.Value) {
	d.number(v.Len())
	element := v.Type().Elem()
	if v.Len() > 0 && isDense(element) {
		_, _ = d.out.Write(unsafe.Slice((*byte)(v.Index(0).Addr().UnsafePointer()), uintptr(v.Len())*element.Size()))
		return
	}
	for i := range v.Len() {
		d.value(v.Index(i))
	}
}

func (d *stableDigester) entries(m reflect.Value) {
	if !d.isNew(m) {
		return
	}
	if !hasPart(m.Type().Key(), isNumbered) && !hasPart(m.Type().Elem(), isNumbered) {
		d.unorderedEntries(m)
		return
	}
	var entries [][2]reflect.Value
	for key, value := range m.Seq2() {
		entries = append(entries, [2]reflect.Value{reflection.Copy(key), reflection.Copy(value)})
	}
	slices.SortFunc(entries, func(a, b [2]reflect.Value) int { return keyorder.Compare(a[0], b[0]) })
	d.number(len(entries))
	for _, entry := range entries {
		d.value(entry[0])
		d.value(entry[1])
	}
}

// isNumbered reports whether the digest of a type's values depends on what has been visited before.
func isNumbered(t reflect.Type) bool {
	return slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Map, reflect.Func, reflect.Interface}, t.Kind())
}

// unorderedEntries combines the entries' own digests, which is much quicker than sorting them.
func (d *stableDigester) unorderedEntries(m reflect.Value) {
	var entry bytes.Buffer
	var all [sha256.Size]byte
	one := stableDigester{graph: d.graph, out: bufio.NewWriter(&entry)}
	key, value := reflect.New(m.Type().Key()).Elem(), reflect.New(m.Type().Elem()).Elem()
	for entries := m.MapRange(); entries.Next(); entry.Reset() {
		key.SetIterKey(entries)
		value.SetIterValue(entries)
		one.value(key)
		one.value(value)
		_ = one.out.Flush() // a buffer takes everything
		digest := sha256.Sum256(entry.Bytes())
		subtle.XORBytes(all[:], all[:], digest[:])
	}
	d.number(m.Len())
	d.text(string(all[:]))
}

func (d *stableDigester) closure(fn reflect.Value) {
	key := variableKey{identity(fn), fn.Type()}
	c, known := d.closures[key.address], d.seen[key]
	d.number(known)
	if c == nil || known > 0 {
		return
	}
	d.seen[key] = len(d.seen) + 1
	d.text(c.Text)
	for _, v := range c.captured {
		d.value(v.Address.Elem())
	}
}
