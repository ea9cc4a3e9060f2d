package codec

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"reflect"
	"runtime"
	"strconv"
	"sync"
	"unsafe"
	"weak"
)

// Errors made by errors.New, errors.Join and fmt.Errorf are compared by
// address, so a plain copy would break err == ErrMine and errors.Is. Each one
// therefore travels with a name. A library's variable has the name that it was
// registered under. Any other gets a random name when it is first encoded, and
// each process remembers, for as long as the error lives there, which pointer
// has which name. An error that comes home is thus the very one that left.

func isErrorPointer(t reflect.Type) bool {
	if t.Kind() != reflect.Pointer || t.Name() != "" {
		return false
	}
	pkg := t.Elem().PkgPath()
	return (pkg == "errors" || pkg == "fmt") && t.Implements(reflect.TypeFor[error]())
}

type namedError struct {
	pointer weak.Pointer[byte]
	typ     reflect.Type
}

type errorRegistry struct {
	sync.Mutex
	byName map[string]namedError
	names  map[weak.Pointer[byte]]string
	// Sentinels may lie outside the heap, where weak pointers cannot point.
	sentinels     map[string]error
	sentinelNames map[unsafe.Pointer]string
}

var errorNames = sync.OnceValue(func() *errorRegistry {
	r := &errorRegistry{
		byName: map[string]namedError{}, names: map[weak.Pointer[byte]]string{},
		sentinels: map[string]error{}, sentinelNames: map[unsafe.Pointer]string{},
	}
	for _, err := range []error{
		io.EOF, io.ErrUnexpectedEOF, io.ErrShortWrite, io.ErrShortBuffer, io.ErrNoProgress, io.ErrClosedPipe,
		fs.ErrInvalid, fs.ErrPermission, fs.ErrExist, fs.ErrNotExist, fs.ErrClosed, fs.SkipDir, fs.SkipAll,
		os.ErrProcessDone, strconv.ErrRange, strconv.ErrSyntax, context.Canceled, errors.ErrUnsupported,
		bufio.ErrTooLong, bufio.ErrBufferFull,
	} {
		r.addSentinel(err.Error(), err)
	}
	return r
})

// RegisterSentinel makes a library's error variable arrive as the variable that
// was registered under the same name in the receiving process.
func RegisterSentinel(name string, err error) {
	if err != nil && isErrorPointer(reflect.TypeOf(err)) {
		errorNames().addSentinel(name, err)
	}
}

func (r *errorRegistry) addSentinel(name string, err error) {
	r.Lock()
	defer r.Unlock()
	r.sentinels[name] = err
	if ptr := reflect.ValueOf(err).UnsafePointer(); r.sentinelNames[ptr] == "" {
		r.sentinelNames[ptr] = name
	}
}

func (r *errorRegistry) nameOf(p *plan, ptr unsafe.Pointer) string {
	r.Lock()
	defer r.Unlock()
	if name, ok := r.sentinelNames[ptr]; ok {
		return name
	}
	name, ok := r.names[weak.Make((*byte)(ptr))]
	if !ok {
		name = strconv.FormatUint(rand.Uint64(), 36) + strconv.FormatUint(rand.Uint64(), 36)
		r.remember(name, p, ptr)
	}
	return name
}

// intern returns the error that already has this name, or else gives the name to ptr.
func (r *errorRegistry) intern(name string, p *plan, ptr unsafe.Pointer) unsafe.Pointer {
	r.Lock()
	defer r.Unlock()
	if err := r.sentinels[name]; reflect.TypeOf(err) == p.typ {
		return reflect.ValueOf(err).UnsafePointer()
	}
	known := r.byName[name]
	if alive := known.pointer.Value(); alive != nil && known.typ == p.typ {
		return unsafe.Pointer(alive)
	}
	r.remember(name, p, ptr)
	return ptr
}

func (r *errorRegistry) remember(name string, p *plan, ptr unsafe.Pointer) {
	pointer := weak.Make((*byte)(ptr))
	r.names[pointer], r.byName[name] = name, namedError{pointer, p.typ}
	runtime.AddCleanup((*byte)(ptr), r.forget, pointer)
}

func (r *errorRegistry) forget(pointer weak.Pointer[byte]) {
	r.Lock()
	defer r.Unlock()
	if name := r.names[pointer]; r.byName[name].pointer == pointer {
		delete(r.byName, name)
	}
	delete(r.names, pointer)
}

func (e *encoder) errorValue(p *plan, ptr unsafe.Pointer) {
	if ptr == nil {
		e.string("")
		return
	}
	e.string(errorNames().nameOf(p, ptr))
	// The survey of the value stopped at this error, so what it wraps is a
	// message of its own. Its depth goes on, which ends a cycle through it.
	if e.errorDepth++; e.errorDepth > maxInlineDepth {
		fail("an error wraps itself, or more than %d others", maxInlineDepth)
	}
	inner := encoder{out: e.out, hooks: e.hooks, sortMaps: e.sortMaps, errorDepth: e.errorDepth}
	inner.shared.Pointer = e.shared.Pointer
	inner.element(p.elem, ptr)
	e.out = inner.out
	e.errorDepth--
}

func (d *decoder) errorValue(p *plan) unsafe.Pointer {
	name := d.string()
	if name == "" {
		return nil
	}
	if d.errorDepth >= maxInlineDepth {
		damaged()
	}
	ptr := d.alloc(p.elem, 1).start
	inner := decoder{in: d.in, hooks: d.hooks, unclaimed: d.unclaimed, errorDepth: d.errorDepth + 1}
	inner.element(p.elem, ptr)
	d.in, d.unclaimed = inner.in, inner.unclaimed
	return errorNames().intern(name, p, ptr)
}
