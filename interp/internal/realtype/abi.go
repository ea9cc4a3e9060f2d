// Package realtype builds Go types at run time that reflect cannot: named, recursive, with lower-case
// and embedded fields, and with methods. To fmt, encoding/json and type assertions they are compiled types.
//
// It is the only package that depends on the runtime's private layouts, which this file mirrors.
// Verify checks them against the running toolchain.
package realtype

import (
	"encoding/binary"
	"go/token"
	"reflect"
	"unsafe"
)

// header starts every type descriptor.
type header struct {
	size       uintptr
	ptrBytes   uintptr
	hash       uint32
	flags      uint8
	align      uint8
	fieldAlign uint8
	kind       uint8
	equal      func(unsafe.Pointer, unsafe.Pointer) bool
	gcData     *byte
	str        offset
	ptrToThis  offset
}

const (
	flagUncommon    = 1 << 0
	flagExtraStar   = 1 << 1
	flagNamed       = 1 << 2
	flagDirectIface = 1 << 5
)

// An offset refers to a name, a type or code.
// For a descriptor built at run time it is a key in a table of the runtime's.
type offset int32

// unreachable is the offset of what the linker has dropped.
const unreachable offset = -1

//nolint:unused // the fields mirror the runtime's
type (
	elemType struct { // pointers and slices
		header
		elem *header
	}
	arrayType struct {
		header
		elem, slice *header
		length      uintptr
	}
	chanType struct {
		header
		elem *header
		dir  int
	}
	funcType struct {
		header
		inCount, outCount uint16
	}
	mapType struct {
		header
		key, elem, group *header
		hasher           func(unsafe.Pointer, uintptr) uintptr
		_                [mapLayoutWords]uintptr // sizes, offsets and flags
	}
	structType struct {
		header
		pkgPath *byte
		fields  []structField
	}
	structField struct {
		name *byte
		typ  *header
		_    uintptr // offset
	}
	interfaceType struct {
		header
		pkgPath *byte
		methods []interfaceMethod
	}
	interfaceMethod struct{ name, typ offset }
)

// uncommon follows the descriptor of a type that has a name or methods.
type uncommon struct {
	pkgPath         offset
	count, exported uint16
	methodsAt       uint32 // from the start of uncommon
	_               uint32
}

type method struct {
	name, typ offset
	// viaInterface takes an interface's data word as its receiver; direct takes the value.
	viaInterface, direct offset
}

type itab struct {
	_    *interfaceType
	_    *header
	_    uint32     // hash
	code [1]uintptr // one for each method
}

// words is an interface value.
type words struct{ typ, data unsafe.Pointer }

//go:linkname register reflect.addReflectOff
func register(unsafe.Pointer) offset

//go:linkname resolveName reflect.resolveNameOff
func resolveName(base unsafe.Pointer, off offset) unsafe.Pointer

//go:linkname resolveType reflect.resolveTypeOff
func resolveType(base unsafe.Pointer, off offset) unsafe.Pointer

//go:linkname resolveCode reflect.resolveTextOff
func resolveCode(base unsafe.Pointer, off offset) unsafe.Pointer

func headerOf(t reflect.Type) *header { return (*header)((*words)(unsafe.Pointer(&t)).data) }

func (h *header) reflectType() reflect.Type {
	var value any
	(*words)(unsafe.Pointer(&value)).typ = unsafe.Pointer(h)
	return reflect.TypeOf(value)
}

func (h *header) uncommon() *uncommon {
	if h.flags&flagUncommon == 0 {
		return nil
	}
	return (*uncommon)(unsafe.Add(unsafe.Pointer(h), kindPart(reflect.Kind(h.kind)).Size()))
}

func (u *uncommon) methods() []method {
	if u == nil || u.count == 0 {
		return nil
	}
	return unsafe.Slice((*method)(unsafe.Add(unsafe.Pointer(u), u.methodsAt)), u.count)
}

const (
	nameExported = 1 << 0
	nameTagged   = 1 << 1
	nameHasPath  = 1 << 2
	nameEmbedded = 1 << 3
)

// encodeName returns a name as the runtime stores it: flags, then each string after its length.
func encodeName(flags byte, name, tag string) []byte {
	encoded := append(binary.AppendUvarint([]byte{flags}, uint64(len(name))), name...)
	if tag != "" {
		encoded[0] |= nameTagged
		encoded = append(binary.AppendUvarint(encoded, uint64(len(tag))), tag...)
	}
	return encoded
}

func newText(text string) *byte { return &encodeName(0, text, "")[0] }

func registerText(text string) offset { return register(unsafe.Pointer(newText(text))) }

func registerType(t reflect.Type) offset { return register(unsafe.Pointer(headerOf(t))) }

// registerMethodName records the package of a lower-case name, which is part of its identity.
func registerMethodName(name, pkgPath string) offset {
	if token.IsExported(name) {
		return register(unsafe.Pointer(&encodeName(nameExported, name, "")[0]))
	}
	encoded := binary.NativeEndian.AppendUint32(encodeName(nameHasPath, name, ""), uint32(registerText(pkgPath)))
	return register(unsafe.Pointer(&encoded[0]))
}

func decodeName(encoded unsafe.Pointer) string {
	length, at := 0, 1
	for shift := 0; ; shift += 7 {
		b := *(*byte)(unsafe.Add(encoded, at))
		at++
		length |= int(b&0x7f) << shift
		if b < 0x80 {
			return unsafe.String((*byte)(unsafe.Add(encoded, at)), length)
		}
	}
}
