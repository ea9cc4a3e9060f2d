package codec

import (
	"encoding"
	"reflect"
	"strings"
	"sync"
	"time"
	"unsafe"

	"github.com/renoir-go/renoir/internal/common/gotype"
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
	case owner == "" && holdsAddress(t):
		p.kind, p.what = kindRefused, describeOpaque(t)
	case owner == "":
		return false
	case plainPackages[owner] || owner == "bytes" && t.Name() == "Buffer" ||
		owner == "strings" && t.Name() != "Builder" && t.Name() != "Reader":
		p.layout = layoutOf(t)
		return false
	case pointer.Implements(reflect.TypeFor[error]()) && strings.HasSuffix(t.Name(), "Error"):
		p.layout = layoutOf(t) // what a library's error holds is judged field by field
		return false
	case owner == "time" && t.ConvertibleTo(timeType):
		p.kind, p.inert = kindTime, true
	case gotype.IsStandard(t.PkgPath()) && (pointer.Implements(reflect.TypeFor[binaryMarshalled]()) ||
		pointer.Implements(reflect.TypeFor[textMarshalled]())):
		p.kind, p.inert = kindMarshalled, true
	default:
		p.kind, p.what = kindRefused, describeOpaque(t)
	}
	return true
}

// holdsAddress reports whether a package's struct keeps a handle, such as one on C's memory, that no other process has.
func holdsAddress(t reflect.Type) bool {
	for f := range t.Fields() {
		if f.Type.Kind() == reflect.Uintptr && f.PkgPath != "" && f.PkgPath != "main" {
			return true
		}
	}
	return false
}

// isDispensable reports whether a field arrives as good when it is zero: an array of
// no elements, such as those that forbid comparisons, or the caches in a protobuf message.
func isDispensable(f reflect.StructField) bool {
	isCache := f.Name == "sizeCache" && f.Type.Kind() == reflect.Int32 && f.PkgPath != "main" ||
		f.Type.Name() == "MessageState" && strings.HasPrefix(f.Type.PkgPath(), "google.golang.org/protobuf/")
	return isCache || f.Type.Kind() == reflect.Array && f.Type.Len() == 0
}

// fieldType returns the type that a field travels as. A strings.Replacer is
// plain data but for the sync.Once that says whether its tables are built.
func fieldType(holder reflect.Type, f reflect.StructField) reflect.Type {
	if holder == reflect.TypeFor[strings.Replacer]() && f.Type == reflect.TypeFor[sync.Once]() {
		return reflect.ArrayOf(int(f.Type.Size()), reflect.TypeFor[byte]())
	}
	return f.Type
}

// replacerTables returns the private types that a strings.Replacer may hold, one for each of its algorithms.
func replacerTables() (types []reflect.Type) {
	for _, pairs := range [][]string{{"a", "b"}, {"a", "bb"}, {"aa", "b"}, {"aa", "b", "c", "d"}} {
		replacer := strings.NewReplacer(pairs...)
		replacer.Replace("")
		for _, field := range reflect.ValueOf(replacer).Elem().Fields() {
			if field.Kind() == reflect.Interface && !field.IsNil() {
				types = append(types, field.Elem().Type())
			}
		}
	}
	return types
}

// privateOwner returns the standard package that owns private fields of the
// struct t, if any. Asking the fields, not the type, also catches users' types
// that are defined as a library's.
func privateOwner(t reflect.Type) string {
	for i := range t.NumField() {
		if f := t.Field(i); f.Name != "_" && gotype.IsStandard(f.PkgPath) {
			return f.PkgPath
		}
	}
	return ""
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
	return gotype.WithArticle(gotype.Name(t))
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
