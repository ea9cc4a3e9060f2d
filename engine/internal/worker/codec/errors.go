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
	"slices"
	"strconv"
	"sync"
	"unicode"
	"unsafe"
	"weak"

	"github.com/renoir-go/renoir/internal/common/gotype"
)

// Errors made by errors.New, errors.Join and fmt.Errorf are compared by
// address, so a plain copy would break err == ErrMine and errors.Is. Each one
// therefore travels with a name. The commonest variables of the standard
// library, such as io.EOF, have the same name everywhere. Any other error gets a
// random name when it is first encoded, and each process remembers, for as long
// as the error lives there, which pointer has which name. An error that comes
// home is thus the very one that left.
//
// A required package's errors get their names from ShareSingletons, in each process.
// That leaves the variables of other standard packages, which only the session can list.
// It recognises one that arrives by its text, and Walk keeps a closure that has
// captured one in the session.
//
// An error of any other pointer type is plain data, which may change, unless NameError has been called for it.

func isErrorPointer(t reflect.Type) bool {
	if t.Kind() != reflect.Pointer || t.Name() != "" {
		return false
	}
	pkg := t.Elem().PkgPath()
	return (pkg == "errors" || pkg == "fmt") && t.Implements(reflect.TypeFor[error]())
}

// A privateError stands in for a library's error whose type no other program can name, such as netip.ParseAddr's.
// It has all that users can get from such an error.
type privateError struct {
	typ, text string
	cause     error
}

func newPrivateError(err error) privateError {
	return privateError{reflect.TypeOf(err).String(), err.Error(), errors.Unwrap(err)}
}

func (e privateError) Error() string { return e.text }

func (e privateError) Unwrap() error { return e.cause }

func (e privateError) Is(target error) bool {
	return reflect.TypeOf(target).String() == e.typ && target.Error() == e.text
}

// isPrivateError reports whether a privateError has all of t's methods, and t is a standard package's secret.
func isPrivateError(t reflect.Type) bool {
	named, methods := t, 1
	if t.Kind() == reflect.Pointer {
		named = t.Elem()
	}
	if t.Implements(reflect.TypeFor[interface{ Unwrap() error }]()) {
		methods++
	}
	isSecret := gotype.IsStandard(named.PkgPath()) && unicode.IsLower(rune(named.Name()[0])) && !isErrorPointer(t)
	return isSecret && t.Implements(reflect.TypeFor[error]()) && t.NumMethod() == methods
}

type namedError struct {
	pointer weak.Pointer[byte]
	typ     reflect.Type
}

type errorRegistry struct {
	sync.Mutex
	// byName may have several errors of one name, since a job's interpreter declares the cells' types anew.
	byName map[string][]namedError
	names  map[weak.Pointer[byte]]string
	// common holds the variables that every process knows, by name, and
	// sentinels those that were added, by text.
	common      map[string]error
	commonNames map[unsafe.Pointer]string
	sentinels   map[string]error
}

var errorNames = sync.OnceValue(func() *errorRegistry {
	r := &errorRegistry{
		byName: map[string][]namedError{}, names: map[weak.Pointer[byte]]string{},
		common: map[string]error{}, commonNames: map[unsafe.Pointer]string{}, sentinels: map[string]error{},
	}
	for _, err := range []error{
		io.EOF, io.ErrUnexpectedEOF, io.ErrShortWrite, io.ErrShortBuffer, io.ErrNoProgress, io.ErrClosedPipe,
		fs.ErrInvalid, fs.ErrPermission, fs.ErrExist, fs.ErrNotExist, fs.ErrClosed, fs.SkipDir, fs.SkipAll,
		os.ErrProcessDone, strconv.ErrRange, strconv.ErrSyntax, context.Canceled, errors.ErrUnsupported,
		bufio.ErrTooLong, bufio.ErrBufferFull,
	} {
		r.common[err.Error()], r.commonNames[addressOf(err)] = err, err.Error()
	}
	return r
})

func addressOf(err error) unsafe.Pointer { return reflect.ValueOf(err).UnsafePointer() }

// AddSentinel makes known a library's variable that holds an errors.New value.
func AddSentinel(err error) {
	r := errorNames()
	r.Lock()
	defer r.Unlock()
	if reflect.TypeOf(err) == reflect.TypeOf(io.EOF) && r.common[err.Error()] == nil {
		r.sentinels[err.Error()] = err
	}
}

// share gives an error the name that other processes give to theirs.
func (r *errorRegistry) share(name string, err reflect.Value) {
	r.Lock()
	defer r.Unlock()
	pointer := weak.Make((*byte)(err.UnsafePointer()))
	if _, isNamed := r.names[pointer]; isNamed {
		r.byName[name] = []namedError{{pointer, err.Type()}}
		return
	}
	r.remember(name, planOf(err.Type()), err.UnsafePointer())
}

// NameError makes an error that is a pointer keep its identity in jobs, caches and records, as one
// from errors.New does. Nothing may write to it from then on.
func NameError(err error) {
	if p := planOf(reflect.TypeOf(err)); p.kind == kindPointer && p.elem.size > 0 && addressOf(err) != nil {
		errorNames().nameOf(p, addressOf(err))
		p.named.Store(true) // it may have got its name before its type gained a method
	}
}

// hasName reports whether a pointer is such an error, or a singleton.
func (p *plan) hasName(ptr unsafe.Pointer) bool {
	if p.isSingleton(ptr) {
		return true
	}
	if !p.named.Load() {
		return false
	}
	r := errorNames()
	r.Lock()
	defer r.Unlock()
	name, named := r.names[weak.Make((*byte)(ptr))]
	return named && r.find(name, p, ptr) == ptr
}

// find returns the living error of that name which is fit to take the place of the one at ptr, or nil.
func (r *errorRegistry) find(name string, p *plan, ptr unsafe.Pointer) unsafe.Pointer {
	errorAt := func(ptr unsafe.Pointer) error { return p.box(unsafe.Pointer(&ptr)).(error) }
	for _, known := range r.byName[name] {
		alive := unsafe.Pointer(known.pointer.Value())
		if alive == nil || !known.typ.ConvertibleTo(p.typ) {
			continue
		}
		if p.kind != kindError || wrapAlike(errorAt(alive), errorAt(ptr)) {
			return alive
		}
	}
	return nil
}

// sentinelLike returns the address of the added variable with the same text as the error at ptr, or nil.
func (r *errorRegistry) sentinelLike(p *plan, ptr unsafe.Pointer) unsafe.Pointer {
	if p.typ != reflect.TypeOf(io.EOF) {
		return nil
	}
	if sentinel := r.sentinels[p.box(unsafe.Pointer(&ptr)).(error).Error()]; sentinel != nil {
		return addressOf(sentinel)
	}
	return nil
}

func (r *errorRegistry) isSentinel(p *plan, ptr unsafe.Pointer) bool {
	r.Lock()
	defer r.Unlock()
	return r.sentinelLike(p, ptr) == ptr
}

func (r *errorRegistry) nameOf(p *plan, ptr unsafe.Pointer) string {
	if s := singletonAt(p, ptr); s != nil && !s.hasChanged() {
		return s.name
	}
	r.Lock()
	defer r.Unlock()
	if name, ok := r.commonNames[ptr]; ok {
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
	if s := singletons.byName[name]; s != nil && s.size == p.elem.size {
		return s.start
	}
	r.Lock()
	defer r.Unlock()
	if err := r.common[name]; reflect.TypeOf(err) == p.typ {
		return addressOf(err)
	}
	if known := r.find(name, p, ptr); known != nil {
		p.named.Store(true)
		return known
	}
	if sentinel := r.sentinelLike(p, ptr); sentinel != nil {
		return sentinel
	}
	r.remember(name, p, ptr)
	return ptr
}

func (r *errorRegistry) remember(name string, p *plan, ptr unsafe.Pointer) {
	pointer := weak.Make((*byte)(ptr))
	p.named.Store(true)
	r.names[pointer], r.byName[name] = name, append(r.byName[name], namedError{pointer, p.typ})
	runtime.AddCleanup((*byte)(ptr), r.forget, pointer)
}

func (r *errorRegistry) forget(pointer weak.Pointer[byte]) {
	r.Lock()
	defer r.Unlock()
	name := r.names[pointer]
	r.byName[name] = slices.DeleteFunc(r.byName[name], func(known namedError) bool { return known.pointer == pointer })
	if len(r.byName[name]) == 0 {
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
	e.errorDepth++
	if e.errorDepth > maxInlineDepth {
		fail("an error wraps itself, or more than %d others", maxInlineDepth)
	}
	inner := encoder{out: e.out, hooks: e.hooks, sortMaps: e.sortMaps, errorDepth: e.errorDepth, objects: e.objects}
	inner.shared.Pointer, inner.shared.exact, inner.shared.given = e.shared.Pointer, e.shared.exact, e.shared.given
	inner.inSingleton = e.inSingleton || p.isSingleton(ptr)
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
	inner := decoder{in: d.in, hooks: d.hooks, unclaimed: d.unclaimed, errorDepth: d.errorDepth + 1, objects: d.objects}
	inner.element(p.elem, ptr)
	d.in, d.unclaimed = inner.in, inner.unclaimed
	return errorNames().intern(name, p, ptr)
}
