package flow

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/renoir-go/renoir/internal/common/reflection"
)

// A Failure ends a job.
type Failure struct {
	// Node is the operator at fault, if there is one.
	Node    int
	Message string
	// Panic says that Message is what a closure panicked with.
	Panic bool
	// Cause is the error behind Message, if there is one. Other hosts than the session send EncodedCause instead.
	Cause        error
	EncodedCause []byte
	// Element and Key show what the operator was working on, if that is known.
	Element, Key string
	// Rounds has the round of each loop around the operator, from the outermost.
	Rounds []int

	// File, Line and Column say where an interpreted closure panicked.
	File         string
	Line, Column int
	// BundleLines holds the lines of the bundle's source that a compiled one's stack passes, innermost first.
	BundleLines []int
	// Stack holds the FILE:LINE of a panic's calls, innermost first. The session looks for the user's packages there.
	Stack []string
}

// bundleFile is the name of the file from which a job's closures are compiled.
const bundleFile = "bundle.go"

// failure describes a failure of the operator at its current element.
func (c *Context) failure(message string) Failure {
	f := Failure{Node: c.id, Message: message, Rounds: append([]int(nil), c.replica.rounds[:c.replica.entered]...)}
	if b := c.input; b != nil && c.At >= 0 && c.At < b.Len() {
		f.Element = c.job.showRead(b.Values.Reflect().Index(c.At))
		if b.Keys.Type() != nil && b.Keys.Type().Real.Size() > 0 {
			f.Key = Show(b.Keys.Reflect().Index(c.At))
		}
	}
	return f
}

// withPanic must be called by the deferred function that has recovered value,
// while the stack still holds the frames that panicked.
func (f Failure) withPanic(value any) Failure {
	f.Message, f.Panic = fmt.Sprint(value), true
	var positioned interface{ Where() (string, int, int) }
	if err, ok := value.(error); ok && errors.As(err, &positioned) {
		f.File, f.Line, f.Column = positioned.Where()
	}
	f.Cause = causeOf(value)
	f.Stack = reflection.Stack()
	if interpreted, ok := value.(interface{ PackagePlace() string }); ok {
		f.Stack = []string{interpreted.PackagePlace()}
	}
	var stack [128]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(0, stack[:])])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if path.Base(frame.File) == bundleFile {
			f.BundleLines = append(f.BundleLines, frame.Line)
		}
	}
	return f
}

// causeOf returns the error that a closure has panicked with, if it is one, without the interpreter's wrapping.
func causeOf(value any) error {
	interpreted, ok := value.(interface {
		Fatal() bool
		Unwrap() error
	})
	switch {
	case !ok:
		err, _ := value.(error)
		return err
	case interpreted.Fatal():
		return nil
	}
	return interpreted.Unwrap()
}

// showRead is Show without the fields that were not read, whose zeros would mislead.
func (j *Job) showRead(v reflect.Value) string {
	unread := j.spec.Unread[slices.Index(j.program.Types, v.Type())]
	if len(unread) == 0 {
		return Show(v)
	}
	var text strings.Builder
	for i := range v.NumField() {
		if field := v.Type().Field(i); !slices.Contains(unread, i) {
			value := reflect.NewAt(field.Type, v.Field(i).Addr().UnsafePointer()).Elem() // also if it is private
			fmt.Fprintf(&text, "%s:%s ", field.Name, Show(value))
		}
	}
	return "{" + text.String() + "...}"
}

// Show returns a short text for an element in a message.
func Show(v reflect.Value) string {
	const longest = 200
	for v.Kind() == reflect.Interface && !v.IsNil() {
		v = v.Elem()
	}
	var text string
	switch {
	case containsItself(reflect.Indirect(v), map[reference]bool{}):
		text = "(a value that contains itself)"
	case v.Kind() == reflect.String:
		text = fmt.Sprintf("%q", v.Interface())
	case v.Kind() == reflect.Pointer && !v.IsNil() && v.Type().NumMethod() == 0:
		text = fmt.Sprintf("&%+v", v.Elem().Interface())
	default:
		text = fmt.Sprintf("%+v", v.Interface())
	}
	if len(text) <= longest {
		return text
	}
	cut := longest
	for cut > 0 && !utf8.RuneStart(text[cut]) {
		cut--
	}
	return text[:cut] + "..."
}

// A reference identifies a map or a slice.
type reference struct {
	start  unsafe.Pointer
	length int
	typ    reflect.Type
}

// containsItself reports whether fmt would overflow the stack on v, which is inside the given maps and slices.
func containsItself(v reflect.Value, inside map[reference]bool) bool {
	kind := v.Kind()
	if (kind == reflect.Map || kind == reflect.Slice) && v.Len() > 0 {
		self := reference{v.UnsafePointer(), v.Len(), v.Type()}
		if inside[self] {
			return true
		}
		inside[self] = true
		defer delete(inside, self)
	}
	switch kind {
	case reflect.Interface:
		return containsItself(v.Elem(), inside)
	case reflect.Struct:
		for i := range v.NumField() {
			if containsItself(v.Field(i), inside) {
				return true
			}
		}
	case reflect.Map, reflect.Slice, reflect.Array:
		for _, part := range v.Seq2() {
			if containsItself(part, inside) {
				return true
			}
		}
	}
	return false
}
