package codec

import (
	"errors"
	"reflect"
	"runtime"
	"strings"

	"github.com/renoir-go/renoir/internal/common/reflection"
)

// AppendCause encodes the error that has failed a job, for errors.Is and errors.As in the session.
// One that cannot travel is left out, and those that it wraps take its place.
func AppendCause(dst []byte, cause error, types Types, objects *Objects) []byte {
	return appendCause(dst, cause, types, objects, maxInlineDepth)
}

// appendCause's depth ends an error that wraps itself.
func appendCause(dst []byte, cause error, types Types, objects *Objects, depth int) []byte {
	if depth == 0 {
		return dst
	}
	if fault, ok := cause.(runtime.Error); ok { //nolint:errorlint // this level alone
		cause = runtimeError(fault.Error())
	}
	t := TypeOf(reflect.TypeFor[error]()).Among(objects)
	out, err := t.Append(dst, reflect.ValueOf(&cause).UnsafePointer(), 1, WithinJob{withLinked{types}})
	if err == nil {
		return out
	}
	for _, inner := range wrapped(cause) {
		dst = appendCause(dst, inner, types, objects, depth-1)
	}
	return dst
}

// DecodeCause reads what AppendCause wrote, as far as this program has its types. The result may be nil.
func DecodeCause(src []byte, types Types, objects *Objects) error {
	var causes []error
	t := TypeOf(reflect.TypeFor[error]()).Among(objects)
	for len(src) > 0 {
		var cause, err error
		src, err = t.Decode(src, WithinJob{withLinked{types}}, single(&cause))
		if err != nil {
			break
		}
		causes = append(causes, cause)
	}
	if len(causes) == 1 {
		return causes[0]
	}
	return errors.Join(causes...)
}

// A runtimeError stands in for the runtime's own, which may point into the program that made them.
type runtimeError string

func (e runtimeError) Error() string { return string(e) }

func (runtimeError) RuntimeError() {}

// withLinked also names the libraries' types, which a job's table lacks unless its elements can hold them.
type withLinked struct{ table Types }

const linkedPrefix = "linked "

func (w withLinked) NameOf(t reflect.Type) (string, bool) {
	if name, ok := w.table.NameOf(t); ok {
		return name, true
	}
	isLinked := t.PkgPath() != "main" && reflection.Linked(t.PkgPath(), t.Name()) == t
	return linkedPrefix + t.PkgPath() + " " + t.Name(), isLinked
}

func (w withLinked) TypeOf(name string) (reflect.Type, bool) {
	linked, ok := strings.CutPrefix(name, linkedPrefix)
	if !ok {
		return w.table.TypeOf(name)
	}
	path, name, _ := strings.Cut(linked, " ")
	t := reflection.Linked(path, name)
	return t, t != nil
}
