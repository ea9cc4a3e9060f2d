package codec

import (
	"encoding"
	"reflect"
	"strings"
	"time"
	"unsafe"
)

// plainPackages are the standard packages whose private fields are plain data.
// Their types travel by field because their text forms lose something: a
// regexp's mode, a big.Float's precision, an error's chain.
var plainPackages = map[string]bool{
	"container/ring": true,
	"errors":         true,
	"fmt":            true,
	"math/big":       true,
	"net/url":        true,
	"regexp":         true,
	"regexp/syntax":  true,
}

var (
	timeType     = reflect.TypeFor[time.Time]()
	locationType = reflect.TypeFor[*time.Location]()
)

type binaryMarshalled interface {
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

type textMarshalled interface {
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

// planLibraryType fills in p and reports true if its type does not simply
// travel by its parts.
func planLibraryType(p *plan) bool {
	t := p.typ
	switch {
	case t == locationType:
		p.kind, p.inert = kindLocation, true
		return true
	case isErrorPointer(t):
		p.kind = kindError
		return true
	case t.Kind() != reflect.Struct:
		return false
	}
	owner := privateOwner(t)
	switch pointer := reflect.PointerTo(t); {
	case owner == "":
		return false
	case plainPackages[owner] || owner == "bytes" && t.Name() == "Buffer":
		p.layout = layoutOf(t)
		return false
	case owner == "time" && t.ConvertibleTo(timeType):
		p.kind, p.inert = kindTime, true
	case isStandard(t.PkgPath()) && (pointer.Implements(reflect.TypeFor[binaryMarshalled]()) ||
		pointer.Implements(reflect.TypeFor[textMarshalled]())):
		p.kind, p.inert = kindMarshalled, true
	default:
		p.kind, p.what = kindRefused, describeOpaque(t)
	}
	return true
}

// privateOwner returns the standard package that owns private fields of the
// struct t, if any. Asking the fields, not the type, also catches users' types
// that are defined as a library's.
func privateOwner(t reflect.Type) string {
	for i := range t.NumField() {
		if f := t.Field(i); f.Name != "_" && isStandard(f.PkgPath) {
			return f.PkgPath
		}
	}
	return ""
}

func isStandard(pkgPath string) bool {
	first, _, _ := strings.Cut(pkgPath, "/")
	return first != "" && first != "main" && first != "command-line-arguments" && !strings.Contains(first, ".")
}

func describeOpaque(t reflect.Type) string {
	switch t.PkgPath() + "." + t.Name() {
	case "os.File":
		return "a file"
	case "sync.Mutex", "sync.RWMutex":
		return "a mutex"
	case "math/rand.Rand", "math/rand/v2.Rand":
		return "a *rand.Rand"
	}
	name := typeName(t)
	if strings.ContainsRune("aeioAEIO", rune(name[0])) {
		return "an " + name
	}
	return "a " + name
}

// layoutOf summarises a struct's fields, so that a job built by a Go release
// that has changed them refuses the value and does not misread it.
func layoutOf(t reflect.Type) uint64 {
	var h uint64
	for i := range t.NumField() {
		f := t.Field(i)
		h = hashString(hashString(h, f.Name), f.Type.String())
	}
	return h>>50 | 1
}

func (p *plan) marshal(ptr unsafe.Pointer) ([]byte, error) {
	value := reflect.NewAt(p.typ, ptr).Interface()
	if m, ok := value.(binaryMarshalled); ok {
		return m.MarshalBinary()
	}
	return value.(textMarshalled).MarshalText()
}

func (p *plan) unmarshal(ptr unsafe.Pointer, data []byte) error {
	value := reflect.NewAt(p.typ, ptr).Interface()
	if m, ok := value.(binaryMarshalled); ok {
		return m.UnmarshalBinary(data)
	}
	return value.(textMarshalled).UnmarshalText(data)
}
